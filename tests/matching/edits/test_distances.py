import json
import math

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rdkit import Chem

import gq_dist as gq
from tests.naive import edits as naive

KINDS = [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph]
SWAPS = {("a", "b"): 0.25, ("b", "a"): 3.0, ("a", "c"): 9.0}


def constant(cost):
    return lambda *rows: cost * (len(rows) == 1 or rows[0] != rows[1])


def apart(a, b):
    return math.dist(a["pos"], b["pos"])


def swap(a, b):
    pair = a["type"], b["type"]
    return SWAPS.get(pair, SWAPS.get(pair[::-1], float(pair[0] != pair[1])))


LOPSIDED = [
    lambda v: 1 + abs(v["pos"][0]),
    lambda v: 0.5,
    lambda a, b: 4 * apart(a, b) + 0.1,
    lambda e: e["size"],
    lambda e: 2 * e["size"],
    lambda a, b: 3 * abs(a["size"] - b["size"]) + (a["kind"] != b["kind"]),
]
# Each as gq takes it, and as six plain functions.
COSTS = {
    "unit": (gq.EditCosts(), [constant(1)] * 6),
    "constants": (gq.EditCosts(1, 2, 7, 3, 0.5, 9), list(map(constant, (1, 2, 7, 3, 0.5, 9)))),
    "free": (gq.EditCosts(0, 0, 1, 0, 0, 1), list(map(constant, (0, 0, 1, 0, 0, 1)))),
    "tables": (
        gq.EditCosts({"a": 2}, 1, SWAPS, edge_substitute=0),
        [lambda v: 1 + (v["type"] == "a"), constant(1), swap, *map(constant, (1, 1, 0))],
    ),
    "distance": (
        gq.EditCosts(vertex_substitute=gq.Distance("pos", 2, same="type", otherwise=1.5)),
        [
            *[constant(1)] * 2,
            lambda a, b: 2 * apart(a, b) if a["type"] == b["type"] else 1.5,
            *[constant(1)] * 3,
        ],
    ),
    "functions": (gq.EditCosts(*LOPSIDED), LOPSIDED),
}
SCHEMA = gq.Schema(
    (
        gq.Attribute("vertex", "type", "category"),
        gq.Attribute("vertex", "pos", "number", width=2, centre=(0, 0)),
        gq.Attribute("edge", "kind", "category"),
        gq.Attribute("edge", "size", "number", centre=(0,)),
    )
)


def random_graph(random, order, kind=nx.Graph):
    graph = kind()
    for vertex in range(order):
        pos = tuple(random.integers(3, size=2) / 2)
        graph.add_node(vertex, type=str(random.choice(list("abc"))), pos=pos)
    for ends in random.integers(order or 1, size=(random.integers(2 * order + 1), 2)).tolist():
        graph.add_edge(*ends, kind=str(random.choice(list("st"))), size=random.choice([0.5, 1.5]))
    return graph


def shuffled(graph, random):
    copy = type(graph)()
    nodes = list(graph.nodes(data=True))
    copy.add_nodes_from(nodes[at] for at in random.permutation(len(nodes)))
    copy.add_edges_from(list(graph.edges(data=True))[::-1])
    return copy


@pytest.mark.parametrize("name", COSTS)
def test_every_effort_against_all_mappings(name):
    costs, functions = COSTS[name]
    random = np.random.default_rng(0)
    graphs = [
        random_graph(random, random.integers(5), KINDS[random.integers(4)]) for _ in range(80)
    ]
    batch, xs, ys = gq.read(graphs, schema=SCHEMA), graphs[:40], graphs[40:]
    optima = [naive.edit_distance(x, y, functions) for x, y in zip(xs, ys, strict=True)]
    for effort in ("fast", "default", "best", "exact"):
        found = gq.align_pairs(batch[:40], batch[40:], effort, costs=costs)
        for x, y, optimum, one in zip(xs, ys, optima, found, strict=True):
            cost = naive.path_cost(x, y, one.mapping.tolist(), functions)
            assert one.distance == pytest.approx(cost)
            assert one.lower_bound - 1e-9 <= optimum <= one.distance + 1e-9
            assert one.kernel is None
            assert one.exact or effort != "exact"
            assert not one.exact or one.distance == pytest.approx(optimum)


@pytest.mark.parametrize("seed", range(6))
def test_exact_search_from_a_poor_start(seed):
    """Larger graphs than brute force can take, beside networkx's own exact search."""
    x, y = (nx.gnp_random_graph(6, 0.5, 2 * seed + side) for side in (0, 1))
    assert gq.align(x, y, "exact", costs=gq.EditCosts()).distance == nx.graph_edit_distance(x, y)


@given(st.integers(0, 2**32), st.sampled_from(["unit", "distance"]), st.sampled_from(KINDS))
def test_numbering_sides_and_company_do_not_matter(seed, name, kind):
    random, costs = np.random.default_rng(seed), COSTS[name][0]
    x, y, other = (random_graph(random, random.integers(14), kind) for _ in range(3))
    pair = gq.read([x, y], schema=SCHEMA)
    copies = gq.read([other, shuffled(x, random), shuffled(y, random)], schema=SCHEMA)
    distance = gq.align(*pair, "fast", costs=costs).distance
    matrix = gq.pairwise_distances(copies, pair, "fast", costs=costs)
    assert matrix[1:].tolist() == [[0, distance], [distance, 0]]


def test_a_matrix_is_not_mirrored_under_lopsided_costs():
    graphs, costs = [nx.path_graph(2), nx.path_graph(3)], gq.EditCosts(vertex_insert=5)
    assert gq.pairwise_distances(graphs, costs=costs).tolist() == [[0, 6], [2, 0]]


def test_molecules_matrices_and_names():
    ethanol, amine = map(Chem.MolFromSmiles, ("CCO", "NCC"))
    costs = gq.EditCosts(vertex_substitute={("N", "O"): 0.25})
    assert gq.align(ethanol, amine, costs=costs).distance == 0.25
    triangle, path = (nx.to_numpy_array(make(3)) for make in (nx.cycle_graph, nx.path_graph))
    assert gq.align(triangle, path, costs=gq.EditCosts()).distance == 1
    assert gq.align(*map(gq.Graph.from_dense, (triangle, path)), costs=gq.EditCosts()).distance == 1
    first, second = nx.path_graph("abc"), nx.path_graph("bac")
    assert gq.align(first, second, aligned=True, costs=gq.EditCosts()).distance == 2


def test_an_angle_is_measured_the_short_way():
    x, y = (nx.Graph([(0, 1, {"angle": angle})]) for angle in (1.5, -1.5))
    found = gq.align(x, y, costs=gq.EditCosts.preset("fingerprint"))
    assert found.distance == pytest.approx(0.25 * (math.pi - 3))


def test_proteins_compare_the_sequences_of_one_type():
    def protein(kind, sequence):
        graph = nx.empty_graph(1)
        graph.nodes[0].update(type=kind, sequence=sequence)
        return graph

    others = [protein(0, "SITTING"), protein(1, "KITTEN")]
    found = gq.pairwise_distances(
        [protein(0, "KITTEN")], others, costs=gq.EditCosts.preset("protein")
    )
    assert found.tolist() == [[0.75 * 3, 0.75 * 22]]


def test_a_stroke_that_only_one_side_has_costs_its_price():
    def symbol(**strokes):
        graph = nx.Graph([(0, 1, {"frequency": len(strokes), **strokes})])
        for vertex in graph:
            graph.nodes[vertex].update(x=vertex * 100, y=vertex, type="corner")
        return graph

    line, arc, both = symbol(type0="line"), symbol(type0="arc"), symbol(type0="arc", type1="line")
    found = gq.pairwise_distances([line], [line, arc, both], costs=gq.EditCosts.preset("GREC"))
    assert found.tolist() == [[0, 15, 7.5]]


@pytest.mark.parametrize(
    "costs",
    [
        *(COSTS[n][0] for n in ("tables", "distance")),
        *map(gq.EditCosts.preset, ["grec", "protein", "aids"]),
    ],
)
def test_costs_survive_json(costs):
    assert gq.EditCosts.from_dict(json.loads(json.dumps(costs.to_dict()))).prices == costs.prices


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"edge_insert": -1}, "edge_insert must be a number from 0"),
        ({"edge_insert": math.nan}, "edge_insert must be a number"),
        ({"edge_insert": "1"}, "edge_insert must be a number"),
        ({"vertex_substitute": {("a", "b"): -2}}, "cost of . to . must be"),
        ({"vertex_substitute": {"a": 2}}, "pairs of labels"),
        ({"vertex_substitute": lambda a, b: -0.5}, r"lambda.*'type'.*must be a number.*-0\.5"),
        ({"vertex_delete": lambda v: None}, "must be a number.*None"),
        ({"vertex_delete": lambda v: v["charge"]}, "failed.*KeyError: 'charge'"),
        ({"vertex_substitute": lambda v: 1}, "failed.*TypeError"),
        ({"vertex_substitute": gq.Distance("z")}, "need the vertex attribute 'z'"),
        ({"vertex_substitute": gq.Distance("type")}, "need a number"),
    ],
)
def test_bad_costs_name_the_cause(options, cause):
    random = np.random.default_rng(0)
    pair = gq.read([random_graph(random, 3), random_graph(random, 4)], schema=SCHEMA)
    with pytest.raises(gq.InputError, match=cause):
        gq.align(*pair, costs=gq.EditCosts(**options))


def test_dense_weighted_giants_are_refused_unless_aligned():
    x, y = (np.triu(each, 1) for each in np.random.default_rng(0).random((2, 100, 100)))
    with pytest.raises(gq.InputError, match="the limit is"):
        gq.align(x + x.T, y + y.T, costs=gq.EditCosts())
    assert gq.align(x + x.T, y + y.T, aligned=True, costs=gq.EditCosts()).distance == 4950


@pytest.mark.parametrize("name", ["unit", "distance"])
def test_the_default_effort_finds_nearly_all_optima_of_small_sparse_graphs(name, random):
    graphs = [
        nx.gnm_random_graph(n, n, seed=at) for at, n in enumerate(random.integers(7, 11, 400))
    ]
    for graph in graphs:
        for _, vertex in graph.nodes(data=True):
            vertex.update(type=str(random.choice(list("aaabc"))), pos=random.uniform(size=2) / 4)
    batch = gq.GraphBatch(graphs, gq.Schema(SCHEMA.attributes[:1]))
    found, least = (
        gq.align_pairs(batch[:200], batch[200:], effort, costs=COSTS[name][0]).distances
        for effort in ("default", "exact")
    )
    assert np.isclose(found, least).mean() >= 0.95
