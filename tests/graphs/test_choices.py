"""Options and schema files, which must mean the same in memory and in a corpus."""

import networkx as nx
import numpy as np
import pytest

import gq_dist as gq
from gq_dist.graphs.geometry import Geometry
from gq_dist.graphs.schema_file import to_text


def graphs():
    rng = np.random.default_rng(0)
    found = [nx.path_graph(4) for _ in range(8)]
    for graph in found:
        for v, values in graph.nodes.items():
            values.update(
                id=f"00{v}", kind="ab"[rng.integers(2)], age=int(rng.integers(3)), w=v / 2
            )
        nx.set_edge_attributes(graph, {edge: rng.random() for edge in graph.edges}, "w")
    return found


def kinds(schema):
    return " ".join(f"{a.domain[0]}:{a.name}={a.kind}" for a in schema.attributes)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, "v:kind=category v:age=number v:w=number e:w=weight"),
        ({"ignore": ["w", "kind"]}, "v:=presence v:age=number e:=presence"),
        ({"ignore": "vertex:w", "categories": "age"}, "v:age=category v:kind=category e:w=weight"),
        ({"count": "id", "ignore": "age"}, "v:id=category v:kind=category e:w=weight"),
        (
            {"numbers": ["id", "edge:w"], "ignore": ["age", "vertex:w"]},
            "v:kind=category v:id=number e:=presence e:w=number",
        ),
        (
            {"schema": {"attributes": [{"domain": "vertex", "name": "age"}]}, "count": "edge:w"},
            "v:=presence v:age=number e:w=weight",
        ),
    ],
)
def test_options_overrule_inference(options, expected, tmp_path):
    batch = gq.read(graphs(), **options)
    assert kinds(batch.schema) == expected
    assert gq.ingest(graphs(), tmp_path / "out", **options).schema == batch.schema


@pytest.mark.parametrize("name", ["schema.yaml", "schema.json"])
def test_a_written_schema_gives_other_graphs_the_same_features(name, tmp_path):
    geometry = Geometry({"age": 1e-7, "edge:w": 3}, {"kind": {"a": [1, 0.5], "b": [0, 2]}})
    schema = geometry.applied(gq.read(graphs()).schema)
    (tmp_path / name).write_text(to_text(schema, name.endswith("json")))
    again = gq.read(graphs()[:2], schema=tmp_path / name)
    assert again.schema.attributes == schema.attributes


def test_a_file_gives_what_it_names_and_the_rest_is_inferred(tmp_path):
    (tmp_path / "s.yaml").write_text(
        "attributes:\n"
        "- {domain: vertex, name: age, labels: [2, 9], baseline: 0}\n"
        "- {domain: vertex, name: w, scale: 1e-3, weight: 2}\n"
    )
    _, age, w, _ = gq.read(graphs(), schema=tmp_path / "s.yaml").schema.attributes
    assert (age.kind, age.labels, age.baseline) == ("category", ("2", "9", "0", "1"), "0")
    assert (w.centre, w.scale, w.weight) == ((0.75,), 0.001, 2)


def listing(**fields):
    return {"schema": {"attributes": [{"domain": "vertex", "name": "age", **fields}]}}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ignore": "agee"}, "no attribute 'agee'; they have edge:w, vertex:age"),
        ({"ignore": "age", "count": "age"}, "contradict"),
        ({"numbers": "kind"}, "'kind' must be a number, but holds '[ab]'"),
        ({"schema": "absent.yaml"}, "Cannot read absent.yaml"),
        ({"schema": {"vertex": []}}, "needs a list named 'attributes'"),
        (listing(name="agee"), "no attribute 'vertex:agee'"),
        (listing(scael=2), "attribute 1: 'scael' is none of"),
        (listing(scale=0), "scale must be above 0"),
        (listing(labels=[False]), "in quotes"),
        (listing(kind="category", scale=2), "only a number has scale"),
        (listing(centre=[1, 2]), "has 1 number"),
        (listing(kind="weight"), "cannot be of the kind 'weight'"),
        (listing(vectors={1: [1], 2: [1, 2]}), "vectors of one length"),
        ({"sheet": "one"}, "sheet is for files"),
    ],
)
def test_a_mistake_is_named(options, message):
    with pytest.raises(gq.InputError, match=message):
        gq.read(graphs(), **options)


def test_molecules_can_leave_an_attribute_out():
    chem = pytest.importorskip("rdkit.Chem")
    molecules = [chem.MolFromSmiles(text) for text in ("C=CO", "CC=O")]
    assert gq.align(*gq.read(molecules)).distance > 0
    assert gq.align(*gq.read(molecules, ignore="bond")).distance == 0
