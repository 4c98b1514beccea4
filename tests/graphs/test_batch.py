import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from rdkit import Chem

import gq_dist as gq
from tests.naive.tensors import batch, tensor_pairs


@given(tensor_pairs(most=6))
def test_tensors_come_back_as_they_went_in(pair):
    for x, graph in zip(pair, batch(pair), strict=True):
        np.testing.assert_array_equal(graph.to_dense(), x)
    np.testing.assert_allclose(batch(pair).prepared.squared_lengths, [(x**2).sum() for x in pair])


def test_a_neutral_molecule_has_its_atoms_plus_twice_its_bonds():
    aspirin = gq.read([Chem.MolFromSmiles("CC(=O)Oc1ccccc1C(=O)O")])[0]
    assert (aspirin.to_dense() ** 2).sum() == 13 + 2 * 13


def test_networkx_graphs_come_back_with_their_names_and_values():
    graph = nx.DiGraph()
    graph.add_node("a", kind="x")
    graph.add_node("b", kind="y")
    graph.add_edge("b", "a", weight=2.5)
    assert nx.utils.graphs_equal(gq.read([graph])[0].to_networkx(), graph)


def test_a_batch_slices_and_keeps_its_schema():
    graphs = gq.read([nx.path_graph(n) for n in range(1, 6)])
    assert [graph.order for graph in graphs[::2]] == [1, 3, 5]
    assert graphs[-1].order == 5
    assert graphs[1:3].ids.tolist() == ["1", "2"]
    assert gq.GraphBatch([graphs[4], graphs[0]]).schema == graphs.schema
    assert len(gq.GraphBatch([])) == 0


@pytest.mark.parametrize(
    ("tensor", "cause"),
    [
        ([[0, np.nan], [1, 0]], r"\(0, 1\) holds NaN"),
        ([[np.inf]], "finite"),
        (np.zeros((2, 3)), "shape"),
        ([["a"]], "real numbers"),
    ],
)
def test_bad_tensors_name_the_cause(tensor, cause):
    with pytest.raises(gq.InputError, match=cause):
        gq.Graph.from_dense(tensor)
