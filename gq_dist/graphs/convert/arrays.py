"""Adjacency matrices and dense tensors as tables."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gq_dist.errors import InputError
from gq_dist.graphs.convert.checks import (
    about_graph,
    as_ids,
    check_order,
    out_of_range,
    range_problem,
)
from gq_dist.graphs.graph import checked_tensor
from gq_dist.graphs.ragged import offsets_of, owners, ranges
from gq_dist.graphs.schema import TENSOR_COLUMN
from gq_dist.graphs.table import GraphTable

WEIGHT_COLUMN = "weight"


def stack_table(stack: NDArray[Any], first_id: int, tensors: bool = False) -> GraphTable:
    """Shape (graphs, n, n) holds adjacency matrices; (graphs, n, n, d) holds tensors.

    An array that is not symmetric is a directed graph; a matrix may differ by rounding.
    """
    tensors = tensors or stack.ndim == 4
    cells = _checked_stack(stack, first_id)
    count, order, _, width = cells.shape
    directed = (cells != cells.transpose(0, 2, 1, 3)).any(axis=(1, 2, 3))
    if not tensors and directed.any():
        cells, directed = _evened(cells, directed, stack.dtype)
    diagonal = np.eye(order, dtype=np.bool_)
    listed = cells.any(axis=3) & (directed[:, None, None] | ~np.tri(order, k=-1, dtype=np.bool_))
    if tensors:
        listed &= ~diagonal
    graphs, *ends = np.nonzero(listed)
    return GraphTable(
        np.arange(count + 1, dtype=np.int64) * order,
        offsets_of(np.bincount(graphs, minlength=count)),
        np.stack(ends, axis=1).astype(np.int32),
        directed,
        as_ids(range(first_id, first_id + count)),
        {TENSOR_COLUMN: cells[:, diagonal].reshape(count * order, width)} if tensors else {},
        {TENSOR_COLUMN if tensors else WEIGHT_COLUMN: cells[listed]},
        origin="tensor" if tensors else "network",
    )


def _evened(
    cells: NDArray[np.float64], directed: NDArray[np.bool_], dtype: np.dtype[Any]
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """`np.corrcoef` leaves the two triangles a last digit apart."""
    mirror = cells.transpose(0, 2, 1, 3)
    slack = 4 * np.finfo(np.float32 if dtype == np.float32 else np.float64).eps
    near = directed & (np.abs(cells - mirror) <= slack * np.abs(cells)).all(axis=(1, 2, 3))
    if near.any():
        cells = np.where(near[:, None, None, None], (cells + mirror) / 2, cells)
    return cells, directed & ~near


def _checked_stack(stack: NDArray[Any], first_id: int) -> NDArray[np.float64]:
    if stack.ndim not in (3, 4):
        raise InputError(
            "An array's first axis counts the graphs, so its shape must be (graphs, n, n) or "
            f"(graphs, n, n, d), not {stack.shape}. Put a single matrix in a list."
        )
    with about_graph(first_id):
        shape = checked_tensor(stack[0] if len(stack) else np.zeros(stack.shape[1:])).shape
    if not shape[2]:
        raise InputError(f"Graph {first_id}: A tensor needs at least one channel.")
    cells = np.asarray(stack, np.float64).reshape(len(stack), *shape)
    for bad in np.flatnonzero(out_of_range(cells).any(axis=(1, 2, 3)))[:1]:
        with about_graph(first_id + bad):
            checked_tensor(cells[bad])
    return cells


def sparse_table(matrix: Any, position: int, tensors: bool = False) -> GraphTable:
    """A SciPy sparse matrix, which means what the same dense matrix means."""
    with about_graph(position):
        if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
            raise InputError(f"A sparse matrix must be square, not {matrix.shape}.")
        if matrix.dtype.kind not in "biuf":
            raise InputError(f"A graph's matrix must hold real numbers, not {matrix.dtype}.")
        order = matrix.shape[0]
        check_order(order)
        cells = matrix.tocoo(copy=True).astype(np.float64)
        cells.sum_duplicates()
        cells.eliminate_zeros()
        for bad in np.flatnonzero(out_of_range(cells.data))[:1]:
            cause = range_problem(cells.data[bad])
            raise InputError(f"Cell ({cells.row[bad]}, {cells.col[bad]}) {cause}.")
    if tensors:
        return stack_table(cells.toarray()[None], position, tensors)
    directed = (cells != cells.T).nnz > 0
    listed = directed | (cells.row <= cells.col)
    return GraphTable(
        offsets_of([order]),
        offsets_of([listed.sum()]),
        np.stack([cells.row[listed], cells.col[listed]], axis=1).astype(np.int32),
        np.array([directed]),
        as_ids([position]),
        edge_columns={WEIGHT_COLUMN: cells.data[listed, None]},
    )


def without_padding(table: GraphTable) -> GraphTable:
    """Matrices without their last rows and columns, as far as those hold only zeros."""
    orders = np.zeros(len(table), np.int64)
    np.maximum.at(orders, owners(table.edge_offsets), table.edges.max(axis=1, initial=0) + 1)
    if table.origin == "tensor":
        rows = np.flatnonzero(np.asarray(table.vertex_columns[TENSOR_COLUMN]).any(axis=1))
        graphs = owners(table.vertex_offsets)[rows]
        np.maximum.at(orders, graphs, rows - table.vertex_offsets[graphs] + 1)
    offsets, kept = ranges(table.vertex_offsets[:-1], orders)
    return replace(
        table,
        vertex_offsets=offsets,
        vertex_columns={name: column[kept] for name, column in table.vertex_columns.items()},
        vertex_names=None if table.vertex_names is None else table.vertex_names[kept],
    )
