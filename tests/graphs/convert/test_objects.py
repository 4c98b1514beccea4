import networkx as nx
import numpy as np
import pytest
from scipy import sparse

import gq_dist as gq
from gq_dist.errors import InputError
from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.convert.objects import to_table
from gq_dist.graphs.limits import MAX_ORDER


@pytest.mark.parametrize("directed", [False, True])
def test_a_matrix_a_sparse_matrix_and_a_network_are_the_same_graph(directed):
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(6, 6)) * (rng.random((6, 6)) < 0.4)
    matrix = matrix if directed else matrix + matrix.T
    network = nx.from_numpy_array(matrix, create_using=nx.DiGraph if directed else nx.Graph)
    for form in (matrix, sparse.csr_array(matrix), network):
        batch = GraphBatch([form])
        assert batch.table.directed.tolist() == [directed]
        np.testing.assert_array_equal(batch[0].to_dense(), np.dstack([np.eye(6), matrix]))


def test_tensors_are_kept_as_they_are_and_narrower_ones_are_padded():
    rng = np.random.default_rng(1)
    wide, narrow = rng.normal(size=(3, 3, 2)), rng.normal(size=(4, 4, 1))
    batch = GraphBatch([wide, narrow])
    np.testing.assert_array_equal(batch[0].to_dense(), wide)
    np.testing.assert_array_equal(batch[1].to_dense(), np.dstack([narrow, np.zeros((4, 4))]))


def test_a_network_keeps_its_names_loops_and_parallel_edges():
    graph = nx.MultiGraph(name="0007")
    graph.add_node("b", kind="hub", pos=(1.0, 2.0))
    graph.add_edges_from([("b", "a"), ("b", "a"), ("a", "a")], weight=2.0)
    table = to_table([graph, nx.Graph()])
    assert table.ids.tolist() == ["0007", "1"]
    assert table.vertex_names.tolist() == ["b", "a"]
    assert table.edges.tolist() == [[0, 1], [0, 1], [1, 1]]
    assert table.vertex_columns["kind"].tolist() == ["hub", None]
    np.testing.assert_array_equal(table.vertex_columns["pos"], [[1, 2], [np.nan, np.nan]])


def test_a_mix_of_texts_and_numbers_is_a_category():
    graph = nx.Graph()
    graph.add_nodes_from([(0, {"a": 6}), (1, {"a": "C"}), (2, {"a": 6.0}), (3, {"a": True})])
    assert to_table([graph]).vertex_columns["a"].tolist() == ["6", "C", "6", "True"]


def with_values(*values):
    graph = nx.Graph()
    graph.add_nodes_from((i, {"a": value}) for i, value in enumerate(values))
    return graph


@pytest.mark.parametrize(
    ("graphs", "message"),
    [
        ([nx.Graph(), with_values(1.0, np.nan)], "Graph 1, vertex 1: attribute 'a' holds NaN"),
        ([with_values([1, 2], [1, 2, 3])], "has 3 number.*but 2"),
        ([with_values({"x": 1})], "not a text, a number or a vector"),
        ([np.eye(2), np.array([[0, np.inf], [0, 0]])], r"Graph 1: Cell \(0, 1\) holds inf"),
        ([sparse.csr_array([[np.nan]])], "NaN"),
        ([np.ones((2, 3))], r"not \(2, 3\)"),
        (np.eye(3), "Put a single matrix in a list"),
        (nx.path_graph(2), "not one Graph"),
        ([None], "what RDKit returns"),
        (["CCO"], "Cannot use the str"),
        ([nx.empty_graph(MAX_ORDER + 1)], "the limit is"),
        ([nx.path_graph(2), np.ones((2, 2, 2))], "Cannot mix"),
    ],
)
def test_bad_input_names_the_cause(graphs, message):
    with pytest.raises(InputError, match=message):
        to_table(graphs)


def test_padding_is_dropped_when_asked_as_it_is_for_a_file(tmp_path):
    stack = np.zeros((3, 4, 4))
    stack[0, 0, 2] = stack[1, 3, 3] = 1
    np.save(tmp_path / "stack.npy", stack)
    for source in (stack, list(map(sparse.csr_array, stack)), tmp_path / "stack.npy"):
        assert [graph.order for graph in gq.read(source)] == [4, 4, 4]
        assert [graph.order for graph in gq.read(source, padded=True)] == [3, 4, 0]
    assert gq.ingest(stack[..., None], tmp_path / "out", padded=True).orders().tolist() == [3, 4, 0]


def test_the_attributes_of_a_whole_graph_are_metadata(tmp_path):
    graphs = [nx.Graph(name="a", code="007", target=1.0, layout={}), nx.Graph(code="8")]
    batch = gq.read(graphs)
    assert batch.ids.tolist() == ["a", "1"]
    assert {k: list(v) for k, v in batch.metadata.items()} == {
        "code": ["007", "8"],
        "target": ["1", ""],
    }
    assert gq.read(graphs, id_field="code").ids.tolist() == ["007", "8"]
    assert gq.ingest(graphs, tmp_path / "out", id_field="code").ids.tolist() == ["007", "8"]
