"""What gq writes, gq and the format's own library must read back."""

import json
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

import gq_dist as gq
from gq_dist.api.writing import write
from gq_dist.formats.writing.molecules import smiles_of
from tests.corpus.samples import networks, plain

SMILES = ["C[C@H](N)C(=O)[O-].[Na+]", "O=C1C=CNC(=O)N1", "C1=CC=C2C(=C1)C=CN2", "C[N+](C)(C)C"]


@pytest.mark.parametrize("suffix", [".graphml", ".json", ".jsonl", ".graphml.gz", ".json.zip"])
def test_networks(suffix, tmp_path):
    table = networks(10)
    batch = gq.GraphBatch.from_table(table, gq.read([nx.Graph()]).schema)
    assert write(batch, tmp_path / f"out{suffix}").count == 10
    assert plain(gq.read(tmp_path / f"out{suffix}").table) == plain(table)


def test_networkx_reads_one_graph_with_awkward_text(tmp_path):
    graph = nx.MultiDiGraph(name="<a & b>")
    graph.add_node('"é"', kind="]]>\n<x/>", mass=0.1)
    graph.add_edges_from([('"é"', "b"), ('"é"', "b"), ("b", "b")], weight=-1e-300)
    write(graph, tmp_path / "g.graphml"), write(graph, tmp_path / "g.json")
    document = json.loads((tmp_path / "g.json").read_text())
    for found in (
        nx.read_graphml(tmp_path / "g.graphml"),
        nx.node_link_graph(document, edges="edges"),
    ):
        assert list(found.nodes(data=True)) == list(graph.nodes(data=True))
        assert list(found.edges(data="weight")) == list(graph.edges(data="weight"))
    assert gq.read(tmp_path / "g.graphml").ids.tolist() == ["<a & b>"]
    with pytest.raises(gq.InputError, match="XML cannot"):
        write(nx.Graph(name="\x01"), tmp_path / "bad.graphml")
    assert not (tmp_path / "bad.graphml").exists()


@pytest.fixture
def molecules(tmp_path):
    pytest.importorskip("rdkit")
    rows = "".join(f"00{n},{text},$$$$ {n}\n" for n, text in enumerate(SMILES))
    (tmp_path / "in.csv").write_text("id,smiles,note\n" + rows)
    return gq.read(tmp_path / "in.csv")


@pytest.mark.parametrize("suffix", [".sdf", ".smi", ".csv", ".sdf.gz", ".graphml", ".json"])
def test_molecules_keep_their_ids_distances_and_spelling(suffix, molecules, tmp_path):
    from rdkit import Chem

    write(molecules, tmp_path / f"out{suffix}")
    again = gq.read(tmp_path / f"out{suffix}")
    assert again.ids.tolist() == molecules.ids.tolist()
    np.testing.assert_array_equal(gq.pairwise_distances(again), gq.pairwise_distances(molecules))
    assert list(map(Chem.CanonSmiles, again.metadata["smiles"])) == list(
        map(Chem.CanonSmiles, SMILES)
    )
    if suffix != ".smi":
        assert again.metadata["note"].tolist() == molecules.metadata["note"].tolist()


def test_a_molecule_is_rebuilt_from_its_graph_alone(molecules):
    rebuilt = smiles_of(replace(molecules.table, metadata={}))
    assert rebuilt == ["CC(N)C(=O)O", "O=c1cc[nH]c(=O)[nH]1", "c1ccc2[nH]ccc2c1", "C[N+](C)(C)C"]


def test_graphs_that_are_no_molecule_are_listed(tmp_path):
    pytest.importorskip("rdkit")
    graphs = [nx.path_graph(3), nx.star_graph(5), nx.path_graph(2), nx.cycle_graph(1)]
    for graph, bond in zip(graphs, ["2", "single", "aromatic", "1"], strict=True):
        nx.set_node_attributes(graph, "C", "symbol"), nx.set_edge_attributes(graph, bond, "valence")
    with pytest.warns(UserWarning, match="3 graph"):
        written = write(graphs, tmp_path / "out.smi")
    assert (tmp_path / "out.smi").read_text() == "C=C=C\t0\n"
    assert [each.place for each in written.skipped] == ["graph 1", "graph 2", "graph 3"]
    with pytest.raises(gq.InputError, match="No graph forms a valid molecule"):
        write(graphs[1:], tmp_path / "none.sdf")


def test_a_spreadsheet_would_not_run_an_id(molecules, tmp_path):
    molecules.table.ids[0] = "=1+1"
    write(molecules, tmp_path / "out.csv")
    assert "\n'=1+1," in (tmp_path / "out.csv").read_text()


@pytest.mark.parametrize("suffix", [".npz", ".csv.zip"])
def test_the_mean_of_aligned_graphs_is_a_matrix_with_its_regions_names(suffix, tmp_path):
    rng = np.random.default_rng(0)
    stack, names = rng.normal(size=(6, 4, 4)) * (1 - np.eye(4)), ["V1", "A1", "M1", "S2"]
    graphs = []
    for matrix in stack:
        order = rng.permutation(4)
        shuffled, nodes = matrix[np.ix_(order, order)], [names[at] for at in order]
        graphs.append(nx.from_numpy_array(shuffled, create_using=nx.DiGraph, nodelist=nodes))
    model = gq.GraphKMeans(2, aligned=True, random_state=0).fit(graphs)
    write(model, tmp_path / f"codes{suffix}")
    again = gq.read(tmp_path / f"codes{suffix}")
    assert again.ids.tolist() == ["0", "1"]
    for label, code in enumerate(again):
        found = nx.to_numpy_array(code.to_networkx(), names)
        np.testing.assert_allclose(found, stack[model.labels_ == label].mean(axis=0), atol=1e-6)


@pytest.mark.parametrize("shape", [(3, 4, 4), (3, 4, 4, 1), (3, 4, 4, 2)])
def test_stacks(shape, tmp_path):
    stack = np.random.default_rng(0).normal(size=shape)
    stack[1] += stack[1].swapaxes(0, 1).copy()
    write(stack, tmp_path / "out.npy")
    np.testing.assert_array_equal(np.load(tmp_path / "out.npy"), stack)


def test_a_code_graph_is_discrete_or_has_shares(tmp_path):
    centre = gq.mean([nx.path_graph(2), nx.path_graph(2), nx.path_graph(2), nx.path_graph(3)])
    write(centre, tmp_path / "near.graphml"), write(centre, tmp_path / "all.graphml", expected=True)
    assert nx.is_isomorphic(nx.read_graphml(tmp_path / "near.graphml"), nx.path_graph(2))
    expected = nx.read_graphml(tmp_path / "all.graphml")
    assert sorted(share for _, share in expected.nodes(data="share")) == [0.25, 1, 1]
    assert sorted(share for *_, share in expected.edges(data="share")) == [0.25, 1]


@pytest.mark.parametrize(
    ("graphs", "name", "message"),
    [
        ([nx.path_graph(2), nx.path_graph(3)], "out.npy", "different vertices"),
        ([nx.path_graph(2)] * 2, "out.csv", r"\.csv\.zip"),
        ([nx.path_graph(2)], "out.png", "must end in"),
        ([], "out.json", "no graphs"),
    ],
)
def test_what_a_format_cannot_hold_is_refused(graphs, name, message, tmp_path):
    with pytest.raises(gq.InputError, match=message):
        write(graphs, tmp_path / name)
    assert not list(tmp_path.iterdir())
