from fractions import Fraction
from functools import reduce

import networkx as nx
import numpy as np
import pytest

from gq_dist.errors import InputError
from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.convert.objects import to_table
from gq_dist.graphs.infer import infer_schema, schema_of
from gq_dist.graphs.moments import Moments
from gq_dist.graphs.survey import Survey


def paths(vertex=lambda rng, i: {}, edge=lambda rng: {}, count=12):
    rng = np.random.default_rng(0)
    graphs = []
    for number in range(count):
        graph = nx.path_graph(5)
        for i in graph:
            graph.nodes[i].update(vertex(rng, 5 * number + i))
        for pair in graph.edges:
            graph.edges[pair].update(edge(rng))
        graphs.append(graph)
    return graphs


def kinds(graphs):
    return {(a.domain, a.name): a.kind for a in infer_schema(to_table(graphs)).attributes}


def mean_squares(graphs):
    """Of each channel, over the vertices."""
    batch = GraphBatch(graphs)
    cells = np.concatenate([graph.to_dense().diagonal().T for graph in batch])
    return dict(zip(batch.schema.channels, (cells**2).mean(axis=0), strict=True))


def test_bare_vertices_and_edges_have_length_one():
    assert (GraphBatch(paths())[0].to_dense() ** 2).sum() == 5 + 2 * 4


def test_a_lone_edge_number_is_a_weight_even_if_constant():
    assert kinds(paths(edge=lambda rng: {"w": 2.5}))["edge", "w"] == "weight"
    two = kinds(paths(edge=lambda rng: {"w": rng.random(), "v": rng.random()}))
    assert two["edge", "w"] == two["edge", "v"] == "number"


def test_whole_numbers_are_categories_only_under_a_name_that_says_so():
    found = kinds(paths(lambda rng, i: {"label": i % 3, "age": i % 4, "type": i / 7}))
    assert found["vertex", "label"] == "category"
    assert found["vertex", "age"] == found["vertex", "type"] == "number"


def test_each_number_has_mean_squared_length_one_and_coordinates_share_a_factor():
    def vertex(rng, i):
        return {"mass": 1e6 + 50 * rng.random(), "x": rng.random(), "y": 10 * rng.random()}

    squares = mean_squares(paths(vertex))
    assert squares["vertex:mass"] == pytest.approx(1)
    assert squares["vertex:x"] + squares["vertex:y"] == pytest.approx(1)
    assert squares["vertex:y"] > 50 * squares["vertex:x"]
    assert squares["vertex"] == 1


def test_what_is_left_out_says_why():
    graphs = paths(lambda rng, i: {"ID": i, "viz": "red", "one": 1.0, "label": f"city {i}"})
    assert infer_schema(to_table(graphs)).left_out == (
        ("vertex", "ID", "an identifier"),
        ("vertex", "label", "its values are names"),
        ("vertex", "one", "constant"),
        ("vertex", "viz", "a drawing hint"),
    )


def test_the_schema_does_not_depend_on_order_or_grouping():
    def vertex(rng, i):
        sometimes = {"kind": "ab"[i % 2]} if i > 20 else {}
        return {"size": rng.normal() * 10.0 ** rng.integers(-8, 8), **sometimes}

    graphs = paths(vertex)
    whole = infer_schema(to_table(graphs))
    surveys = [Survey.of(to_table([graph])) for graph in reversed(graphs)]
    assert schema_of(reduce(Survey.merged, surveys)) == whole
    assert whole.attributes[0].optional


def test_moments_are_exact():
    values = 1e9 + np.random.default_rng(1).random(50)
    exact = list(map(Fraction, values.tolist()))
    mean = sum(exact) / 50
    moments = Moments.of(values[:, None])
    assert moments.mean == (float(mean),)
    assert moments.variance == float(sum((value - mean) ** 2 for value in exact) / 50)


def left_out(graphs):
    return {name: why for _, name, why in infer_schema(to_table(graphs)).left_out}


@pytest.mark.parametrize(
    ("name", "value", "counts"),
    [
        ("label", lambda i: "abc"[i % 3], True),
        ("label", lambda i: i * i % 47, True),  # as sparse as words, but they repeat
        ("label", lambda i: i % 5, False),  # the vertex's own number
        ("label", lambda i: f"n{3 * i % 5}", False),  # one of each in every graph
        ("label", lambda i: 1000 + i, False),
        ("type", lambda i: f"rare {i}", True),
        ("city", lambda i: f"rare {i}", False),
        ("name", lambda i: "CCN"[i % 3], True),
        ("name", lambda i: "abcdefg"[i % 7], False),
        ("patient_id", lambda i: i % 3, False),
        ("type_id", lambda i: i % 3, True),
    ],
)
def test_what_identifies_a_vertex_does_not_count(name, value, counts):
    graphs = paths(lambda rng, i: {name: value(i)})
    assert kinds(graphs).get(("vertex", name)) == ("category" if counts else None)
    as_text = paths(lambda rng, i: {name: f" {value(i)} "})
    assert kinds(as_text) == kinds(graphs)


def test_numbers_stored_as_text_are_numbers():
    def vertex(spell):
        return lambda rng, i: {"mass": spell(rng.normal()), "pos": spell((i / 3, -i))}

    assert infer_schema(to_table(paths(vertex(str)))) == infer_schema(
        to_table(paths(vertex(lambda value: value)))
    )


def test_one_stray_text_among_measurements_is_refused():
    graphs = paths(edge=lambda rng: {"length": rng.random()})
    graphs[3].edges[0, 1]["length"] = "<0.01"
    with pytest.raises(InputError, match=r"'length' holds numbers, but also '<0\.01'"):
        kinds(graphs)


def test_a_column_that_only_recodes_another_is_dropped():
    def vertex(rng, i):
        code = int(rng.integers(3))
        return {"shape": "abc"[code], "a": 10 * code, "hot": np.eye(3)[code], "coarse": code > 0}

    graphs = paths(vertex)
    recodes = "it only recodes 'shape'"
    assert left_out(graphs) == {"a": recodes, "hot": recodes}
    surveys = [Survey.of(to_table([graph])) for graph in reversed(graphs)]
    assert schema_of(reduce(Survey.merged, surveys)) == infer_schema(to_table(graphs))
    for node in graphs[-1].nodes.values():  # it recodes in each graph, but not in one way
        node["a"] = 20 - node["a"]
    surveys[0] = Survey.of(to_table(graphs[-1:]))
    assert left_out(graphs) == {"hot": recodes}
    assert schema_of(reduce(Survey.merged, surveys)) == infer_schema(to_table(graphs))


def test_two_graphs_are_too_few_to_show_a_recoding():
    assert not left_out(paths(lambda rng, i: {"shape": "abcde"[i], "a": i / 2}, count=1))


def test_one_hot_vectors_are_the_category_that_they_stand_for():
    hot = GraphBatch(paths(lambda rng, i: {"f": np.eye(3)[i % 3]}))
    named = GraphBatch(paths(lambda rng, i: {"f": "abc"[i % 3]}))
    np.testing.assert_array_equal(hot[1].to_dense(), named[1].to_dense())


def test_a_layout_from_gephi_does_not_count():
    graphs = paths(lambda rng, i: {name: rng.random() for name in [*"rgbxy", "size", "age"]})
    assert left_out(graphs) == dict.fromkeys([*"rgbxy", "size"], "a drawing hint")


def test_a_remark_does_not_count():
    graphs = paths(edge=lambda rng: {"weight": rng.random(), "Remarks": "checked"})
    assert kinds(graphs) == {("vertex", ""): "presence", ("edge", "weight"): "weight"}


def test_long_sums_are_exact():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(40_000, 1)) * 10.0 ** rng.integers(-320, 90, (40_000, 1))
    parts = map(Moments.of, np.array_split(values, 400))
    assert Moments.of(values) == reduce(Moments.merged, parts)
