"""Matrices from any file as graphs, and flattened matrices as matrices."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gq_dist.errors import InputError
from gq_dist.formats.interface import Rejected, too_large
from gq_dist.formats.options import ReadOptions
from gq_dist.graphs.convert.arrays import stack_table, without_padding
from gq_dist.graphs.convert.checks import as_ids, out_of_range, range_problem
from gq_dist.graphs.limits import MAX_ORDER
from gq_dist.graphs.ragged import owners
from gq_dist.graphs.table import Categories, GraphTable, Numbers


def flat_order(count: int, layout: str) -> int | None:
    """The order of a matrix that flattens to so many numbers."""
    if layout == "full":
        return order if (order := math.isqrt(count)) ** 2 == count else None
    side = (math.isqrt(8 * count + 1) - 1) // 2
    return side + (not layout.endswith("diagonal")) if side * (side + 1) == 2 * count else None


def checked_flat_order(count: int, layout: str, label: str) -> int:
    if not count or (order := flat_order(count, layout)) is None:
        raise InputError(
            f"{label} has {count:,} numbers a row, which fill no matrix under --flat {layout}."
        )
    refuse_order(order, label)
    return order


def refuse_order(order: int, label: str) -> None:
    if order > MAX_ORDER:
        raise InputError(f"{label}: {too_large(order)}.")


def unflattened(rows: NDArray[Any], layout: str, order: int) -> Numbers:
    """Each layout lists its cells row by row."""
    if layout == "full":
        return rows.reshape(len(rows), order, order)
    gap = int(not layout.endswith("diagonal"))
    i, j = (
        np.triu_indices(order, gap) if layout.startswith("upper") else np.tril_indices(order, -gap)
    )
    stack = np.zeros((len(rows), order, order))
    stack[:, i, j] = stack[:, j, i] = rows
    return stack


def matrix_table(
    stack: NDArray[Any], options: ReadOptions, place: Callable[[int], str]
) -> tuple[GraphTable, dict[int, Rejected]]:
    """The graphs, and the faults of those that are to be left out."""
    cells, causes = stack, {}
    if stack.dtype.kind == "f" and out_of_range(stack.astype(np.float64, copy=False)).any():
        cells = stack.astype(np.float64)
        if cells.ndim == 3:  # correlations are often left undefined on the diagonal
            cells[~np.isfinite(cells) & np.eye(cells.shape[1], dtype=np.bool_)] = 0
        bad = out_of_range(cells)
        for graph in np.flatnonzero(bad.reshape(len(bad), -1).any(axis=1)).tolist():
            at = np.unravel_index(bad[graph].argmax(), bad.shape[1:])
            causes[graph] = f"cell ({at[0]}, {at[1]}) {range_problem(cells[graph][at])}"
            cells[graph] = 0
    if options.directed is False and cells.ndim == 3:
        cells, lopsided = mirrored(cells)
        cause = "it is neither symmetric nor a triangle, so it cannot be read as --undirected"
        causes |= dict.fromkeys(lopsided.tolist(), cause)
    table = stack_table(cells, 0)
    faults = {graph: Rejected(place(graph), cause) for graph, cause in causes.items()}
    return without_padding(table) if options.padded else table, faults


def mirrored(stack: NDArray[Any]) -> tuple[Numbers, NDArray[np.intp]]:
    """Symmetric matrices from triangles, and which ones were asymmetric beyond rounding."""
    upper, lower = np.triu(stack, 1), np.tril(stack, -1).transpose(0, 2, 1)
    has_upper, has_lower = upper.any(axis=(1, 2)), lower.any(axis=(1, 2))
    differ = ~np.isclose(upper, lower, atol=0).all(axis=(1, 2))
    half = np.where(np.reshape(has_upper, (-1, 1, 1)), upper, lower).astype(np.float64)
    whole = half + half.transpose(0, 2, 1) + stack * np.eye(stack.shape[1])
    return whole, np.flatnonzero(has_upper & has_lower & differ)


def named(table: GraphTable, ids: Sequence[str], names: Sequence[str] | None = None) -> GraphTable:
    """With these ids, and these names for the vertices of every graph."""
    table = replace(table, ids=as_ids(ids))
    if names is None or list(names) == list(map(str, range(len(names)))):
        return table
    offsets = table.vertex_offsets
    places = np.arange(offsets[-1]) - offsets[owners(offsets)]
    return replace(table, vertex_names=Categories.of(names)[places])
