from itertools import product

import networkx as nx
import numpy as np
import pytest
from rdkit import Chem

import gq_dist as gq
from gq_dist.graphs.decoding import decoded
from gq_dist.graphs.geometry import Geometry


def bare(graph):
    return gq.Graph(graph.features, graph.schema)


def mixed_graphs(kind):
    random = np.random.default_rng(0)
    for seed in range(4):
        graph = nx.gnp_random_graph(5, 0.5, seed, directed=kind == "directed")
        graph.add_edge(0, 0)
        for _, values in graph.nodes(data=True):
            values.update(type=str(random.choice(list("abc"))), pos=tuple(random.normal(9, 3, 2)))
        for *_, values in graph.edges(data=True):
            values.update(
                {"w": random.normal()} if kind == "weighted" else {"kind": f"k{seed % 2}"}
            )
        yield graph


@pytest.mark.parametrize("kind", ["plain", "directed", "weighted"])
@pytest.mark.parametrize(
    "geometry",
    [Geometry(), Geometry({"type": 3, "pos": 0.2}), Geometry(kernels={"type": {("a", "b"): 0.6}})],
)
def test_the_features_of_a_graph_decode_to_that_graph(kind, geometry):
    batch = gq.read(list(mixed_graphs(kind)))
    for graph in batch.under(geometry.applied(batch.schema)):
        original, found = graph.to_networkx(), decoded(bare(graph)).graph.to_networkx()
        assert nx.utils.edges_equal(original.edges, found.edges)
        assert type(original) is type(found)
        for vertex, values in original.nodes(data=True):
            assert found.nodes[vertex]["type"] == values["type"]
            assert found.nodes[vertex]["pos"] == pytest.approx(values["pos"])
        for *ends, values in original.edges(data=True):
            assert found.edges[ends] == pytest.approx(values)


def test_a_mean_of_molecules_decodes_to_what_most_have():
    texts = ["CC(=O)[O-]", "CC(=O)[O-]", "CCC(=O)[O-]", "CC(=O)O"]
    batch = gq.read([Chem.MolFromSmiles(text) for text in texts])
    mean = gq.mean(batch)
    assert gq.align(decoded(mean).graph, batch[0]).distance == 0
    assert decoded(mean).table.origin == "molecule"
    assert sorted(decoded(mean, discrete=False).vertex_shares) == [0.25, 1, 1, 1, 1]


def test_numbers_are_means_over_the_members_that_have_them():
    graphs = [nx.Graph() for _ in range(3)]
    for graph, x in zip(graphs, (10.0, 20.0, None), strict=True):
        graph.add_nodes_from([("p", {"x": -50.0}), *[("q", {"x": x})] * (x is not None)])
    found = decoded(gq.mean(graphs, aligned=True)).graph.to_networkx()
    assert dict(found.nodes(data="x")) == pytest.approx({"p": -50, "q": 15})


@pytest.mark.parametrize("seed", range(12))
def test_no_discrete_graph_is_nearer(seed):
    random = np.random.default_rng(seed)
    members = [nx.complete_graph("abcd").subgraph(random.choice(list("abcd"), 3)) for _ in range(5)]
    for member in (members := [nx.Graph(member) for member in members]):
        for _, values in member.nodes(data=True):
            values["type"] = str(random.choice(list("xyz")))
    mean = gq.mean(members, aligned=True)
    cells, found = mean.to_dense(), decoded(mean)
    ours = np.zeros_like(cells)
    ours[np.ix_(found.places, found.places)] = found.graph.to_dense()
    edge, least = mean.schema.channels.index("edge"), np.inf
    for labels in product([None, *set(range(cells.shape[2])) - {edge}], repeat=mean.order):
        other = np.zeros_like(cells)
        present = [i for i, label in enumerate(labels) if label is not None]
        for i in present:
            other[i, present, edge] = cells[i, present, edge] > 0.5
            other[i, i, labels[i]] = 1
        least = min(least, ((other - cells) ** 2).sum())
    assert ((ours - cells) ** 2).sum() == pytest.approx(least)


def test_a_tensor_decodes_to_itself():
    tensor = np.random.default_rng(0).normal(size=(4, 4, 2))
    np.testing.assert_array_equal(decoded(gq.Graph.from_dense(tensor)).graph.to_dense(), tensor)


def test_a_graph_without_vertices_decodes():
    assert decoded(bare(gq.read([nx.Graph(), nx.path_graph(2)])[0])).graph.order == 0
