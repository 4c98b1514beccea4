import networkx as nx
import numpy as np
import pytest
from rdkit import Chem

import gq_dist as gq
from tests.naive.tensors import batch, random_tensor


def molecules(*smiles):
    return [Chem.MolFromSmiles(text) for text in smiles]


def test_each_kind_of_object_aligns():
    assert gq.align(nx.path_graph(3), nx.cycle_graph(3)).distance ** 2 == pytest.approx(2)
    assert gq.align(*molecules("CCO", "CCN")).distance ** 2 == pytest.approx(2)
    assert gq.align(*molecules("OCC", "CCO")).mapping.tolist() == [2, 1, 0]
    path, triangle = (nx.to_numpy_array(g) for g in (nx.path_graph(3), nx.cycle_graph(3)))
    assert gq.align(path, triangle).distance ** 2 == pytest.approx(2)


def test_channels_meet_by_name_across_batches():
    first, second = gq.read(molecules("CCO", "CS")), gq.read(molecules("CCN", "CCO"))
    expected = gq.pairwise_distances(molecules("CCO", "CS", "CCN", "CCO"))[:2, 2:]
    np.testing.assert_array_equal(gq.pairwise_distances(first, second), expected)
    np.testing.assert_array_equal(gq.pairwise_distances(first, molecules("CCN", "CCO")), expected)
    np.testing.assert_array_equal(gq.pairwise_distances(list(first), list(second)), expected)


def test_graphs_scaled_differently_are_converted_or_refused():
    def sized(*sizes):
        graph = nx.path_graph(len(sizes))
        nx.set_node_attributes(graph, dict(enumerate(sizes)), "mass")
        return graph

    shared = sized(1.5, 2.5)
    first, second = gq.read([shared, sized(3.5, 4.5)]), gq.read([shared, sized(100.5, 7.5)])
    assert gq.pairwise_distances(first, second)[0, 0] == 0
    assert gq.align(first[0], second[0]).distance == 0
    with pytest.raises(gq.InputError, match="one schema"):
        gq.align(gq.mean(first), gq.mean(second))


def test_results_are_a_sequence_and_arrays(random):
    xs, ys = ([gq.Graph.from_dense(random_tensor(random, 5)) for _ in range(4)] for _ in range(2))
    found = gq.align_pairs(xs, ys)
    assert [each.distance for each in found] == found.distances.tolist()
    assert [each.lower_bound for each in found] == found.lower_bounds.tolist()
    assert [each.kernel for each in found[1:]] == found.kernels[1:].tolist()
    assert found[-1].mapping.tolist() == gq.align(xs[-1], ys[-1]).mapping.tolist()
    repeated = gq.align_pairs(gq.GraphBatch(xs), [ys[0]] * 4).distances
    np.testing.assert_array_equal(repeated, gq.pairwise_distances(xs, ys)[:, 0])
    assert len(gq.align_pairs([], [])) == 0
    assert gq.pairwise_distances([], ys).shape == (0, 4)


def test_aligned_vertices_correspond_by_name_else_by_position(random):
    x, y = random.normal(size=(2, 6, 6, 2))
    found = gq.align(gq.Graph.from_dense(x), gq.Graph.from_dense(y), aligned=True)
    assert found.mapping.tolist() == list(range(6))
    assert found.distance == pytest.approx(np.linalg.norm(x - y))
    assert found.exact
    first, second = nx.Graph([("a", "b"), ("b", "c")]), nx.Graph([("d", "b"), ("b", "a")])
    assert gq.align(first, second, aligned=True).mapping.tolist() == [2, 1, -1]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"effort": "quick"}, "fast, default, best, exact"),
        ({"order": 2}, "order is 2, but a graph has 3"),
        ({"order": 0}, "whole number"),
        ({"time_limit": 1}, "only to effort"),
        ({"effort": "exact", "time_limit": -1}, "at least 0"),
    ],
)
def test_bad_options_name_the_cause(options, cause):
    with pytest.raises(gq.InputError, match=cause):
        gq.align(nx.path_graph(3), nx.path_graph(2), **options)


def test_sides_must_pair_up(random):
    graphs = batch([random_tensor(random, 3) for _ in range(3)])
    with pytest.raises(gq.InputError, match="3 graphs and ys has 2"):
        gq.align_pairs(graphs, graphs[:2])
