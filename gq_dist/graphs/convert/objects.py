"""Any supported objects in memory as one table."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any, Literal

import numpy as np

from gq_dist.errors import InputError
from gq_dist.graphs.convert.arrays import sparse_table, stack_table
from gq_dist.graphs.convert.checks import about_graph
from gq_dist.graphs.convert.geometric import geometric_table, is_data, is_data_batch
from gq_dist.graphs.convert.molecules import molecule_table
from gq_dist.graphs.convert.networks import network_table
from gq_dist.graphs.graph import Graph, checked_tensor
from gq_dist.graphs.kinds import typed
from gq_dist.graphs.schema import TENSOR_COLUMN
from gq_dist.graphs.table import GraphTable

_Kind = Literal["graph", "network", "molecule", "sparse", "geometric"]


def is_graph(candidate: object) -> bool:
    """Whether this is one graph and not a collection. An array could be either, so is neither."""
    return _kind(candidate) is not None


def to_table(graphs: Iterable[Any], *, tensors: bool = False, first_id: int = 0) -> GraphTable:
    """The raw values of `graphs`. One without a name gets its position, from `first_id`, as id.

    With `tensors`, a matrix is a tensor of one channel and not an adjacency matrix.
    """
    return typed(as_given(graphs, tensors, first_id))


def as_given(
    graphs: Iterable[Any], tensors: bool = False, first_id: int = 0, smiles: bool = False
) -> GraphTable:
    """As `to_table`, but text stays text. With `smiles`, molecules keep theirs as metadata."""
    if isinstance(graphs, np.ndarray) and graphs.dtype != object:
        return stack_table(graphs, first_id, tensors)
    tables: list[GraphTable] = []
    for kind, group in groupby(each_graph(graphs), _kind):
        run = list(group)
        tables += _tables(kind, run, first_id, tensors, smiles)
        first_id += len(run)
    return joined(tables)


def each_graph(graphs: Any) -> Iterable[Any]:
    """The graphs of a collection. PyTorch Geometric's loaders hand them out in batches."""
    if is_data_batch(graphs):
        return graphs.to_data_list()
    if is_graph(graphs) or isinstance(graphs, str) or not isinstance(graphs, Iterable):
        raise InputError(f"Expected a list of graphs, not one {type(graphs).__name__}.")
    if isinstance(graphs, np.ndarray) or "torch_geometric" not in sys.modules:
        return graphs
    return (g for item in graphs for g in (item.to_data_list() if is_data_batch(item) else [item]))


def joined(tables: list[GraphTable]) -> GraphTable:
    return GraphTable.concatenate(_equally_wide(tables)) if tables else network_table([], 0)


def _kind(candidate: object) -> _Kind | None:
    # Nobody holds an object of a library that has not been imported.
    if isinstance(candidate, Graph):
        return "graph"
    if (networkx := sys.modules.get("networkx")) and isinstance(candidate, networkx.Graph):
        return "network"
    if (rdchem := sys.modules.get("rdkit.Chem.rdchem")) and isinstance(candidate, rdchem.Mol):
        return "molecule"
    if (sparse := sys.modules.get("scipy.sparse")) and sparse.issparse(candidate):
        return "sparse"
    return "geometric" if is_data(candidate) and not is_data_batch(candidate) else None


def _tables(
    kind: _Kind | None, run: Sequence[Any], first_id: int, tensors: bool, smiles: bool
) -> Iterator[GraphTable]:
    numbered = enumerate(run, first_id)
    match kind:
        case "network":
            yield network_table(run, first_id)
        case "molecule":
            yield molecule_table(run, first_id, smiles)
        case "geometric":
            yield geometric_table(run, first_id)
        case "sparse":
            yield from (sparse_table(matrix, position, tensors) for position, matrix in numbered)
        case "graph":
            yield from (_record(graph, position) for position, graph in numbered)
        case None:
            arrays = (_array(candidate, position) for position, candidate in numbered)
            for _, alike in groupby(arrays, np.shape):
                stack = np.stack(list(alike))
                yield stack_table(stack, first_id, tensors)
                first_id += len(stack)


def _record(graph: Graph, position: int) -> GraphTable:
    if graph.record is not None:
        return graph.record
    if not graph.schema.is_positional:
        raise InputError(
            f"Graph {position}: It has features but no raw attribute values, as a code graph or a "
            "mean has. Use it with graphs of its own schema, or pass its to_dense()."
        )
    return replace(stack_table(graph.to_dense()[None], position), vertex_names=graph.vertex_names)


def _array(candidate: Any, position: int) -> np.ndarray:
    with about_graph(position):
        if candidate is None:
            raise InputError("It is None, which is what RDKit returns for a record it cannot read.")
        if not (isinstance(candidate, list | tuple) or hasattr(candidate, "__array__")):
            raise InputError(
                f"Cannot use the {type(candidate).__name__} {candidate!r:.60}. A graph is a "
                "networkx graph, an RDKit molecule, an array, a sparse matrix, a PyTorch "
                "Geometric Data object or a gq.Graph."
            )
        cells = checked_tensor(candidate)
    return cells if np.ndim(candidate) == 3 else cells[..., 0]


def _equally_wide(tables: list[GraphTable]) -> list[GraphTable]:
    """Channels are named by position, so a narrower tensor is zero in the further ones."""
    if any(table.origin != "tensor" for table in tables):
        return tables
    diagonals: list[Any] = [table.vertex_columns[TENSOR_COLUMN] for table in tables]
    width = max(diagonal.shape[1] for diagonal in diagonals)

    def padded(columns: Any) -> Any:
        cells = columns[TENSOR_COLUMN]
        if cells.shape[1] == width:
            return columns
        return {TENSOR_COLUMN: np.pad(cells, [(0, 0), (0, width - cells.shape[1])])}

    return [
        replace(t, vertex_columns=padded(t.vertex_columns), edge_columns=padded(t.edge_columns))
        for t in tables
    ]
