"""A stand-in with the interface of PyTorch Geometric's `Data`, which needs no torch."""

import networkx as nx
import numpy as np
import pytest

import gq_dist as gq
from gq_dist.graphs.convert.objects import to_table


class Data:
    num_nodes = num_edges = None

    def __init__(self, order, arcs, **fields):
        self.num_nodes, self._fields = order, {"edge_index": np.array(arcs).T, **fields}

    def to_dict(self):
        return self._fields


def both_ways(edges):
    return [*edges, *(edge[::-1] for edge in edges)]


def test_it_is_the_graph_that_networkx_holds():
    graph = nx.path_graph(3)
    nx.set_node_attributes(graph, {0: 1, 1: 1, 2: 0}, "label")
    nx.set_edge_attributes(graph, {(0, 1): 0.5, (1, 2): 2}, "weight")
    arcs, weights = both_ways([(0, 1), (1, 2)]), np.array([0.5, 2, 0.5, 2])
    for x in (np.array([[1], [1], [0]]), np.eye(2)[[1, 1, 0]]):
        batch = gq.read([Data(3, arcs, x=x, edge_weight=weights)])
        assert not batch.table.directed[0]
        np.testing.assert_array_equal(batch[0].to_dense(), gq.read([graph])[0].to_dense())


def test_arcs_that_do_not_pair_up_are_directed():
    table = to_table(
        [
            Data(2, [(0, 1), (1, 0), (1, 1)]),
            Data(2, both_ways([(0, 1), (0, 1)])),
            Data(2, [(0, 1), (1, 0), (0, 1)]),
            Data(2, both_ways([(0, 1)]), edge_attr=np.array([1.0, 2.0])),
            Data(0, []),
        ]
    )
    assert table.directed.tolist() == [False, False, True, True, False]
    assert np.diff(table.edge_offsets).tolist() == [2, 2, 3, 2, 0]


def test_targets_and_splits_never_count():
    def data(order, y):
        mask, age = np.ones(order, bool), np.arange(order) / 2
        return Data(order, [], y=y, train_mask=mask, age=age, fold=np.array([3]), name=f"n{order}")

    batch = gq.read([data(1, np.array([1])), data(3, np.array([[0.5, 2]]))])
    assert list(batch.table.vertex_columns) == ["age"]
    assert batch.ids.tolist() == ["n1", "n3"]
    assert {k: v.tolist() for k, v in batch.metadata.items()} == {
        "y": ["1", "0.5,2"],
        "fold": ["3", "3"],
    }
    assert list(to_table([data(3, np.arange(3))]).vertex_columns) == ["age"]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (Data(2, [(0, 2)]), "not among its 2"),
        (Data(2, [(0.5, 1)]), "whole numbers"),
        (Data(2, [], x=np.ones((3, 1))), "'x' has 3 rows, not 2"),
        (Data(1, [], x=np.array([[np.nan]])), "NaN"),
    ],
)
def test_bad_data_names_the_cause(data, message):
    with pytest.raises(gq.InputError, match=f"Graph 1.*{message}"):
        to_table([Data(1, []), data])
