"""The true cost of a mapping, in double precision. Every reported distance comes from here."""

from typing import NamedTuple

import numpy as np
from numba import uint64

from gq_dist.graphs.prepared import Prepared
from gq_dist.graphs.sort_kernels import Array
from gq_dist.jit import inline
from gq_dist.matching.loops import span


class Rows(NamedTuple):
    """One prepared graph. `starts` and `edge_starts` index its own vertices."""

    starts: Array
    edge_starts: Array
    neighbours: Array
    channels: Array
    values: Array
    squared_length: float
    signed: bool
    certificate: np.uint64


class CellIndex(NamedTuple):
    """Where each cell's terms start, for the last graph indexed. Empty cells hold stale numbers."""

    certificate: Array
    first_terms: Array

    @classmethod
    def allocate(cls, order: int) -> "CellIndex":
        return cls(np.zeros(1, np.uint64), np.zeros(order * order + 1, np.int64))


class CostScratch(NamedTuple):
    inverse: Array
    x_cells: CellIndex
    y_cells: CellIndex

    @classmethod
    def allocate(cls, order: int) -> "CostScratch":
        return cls(np.empty(order, np.int32), CellIndex.allocate(order), CellIndex.allocate(order))


@inline
def rows_of(graphs: Prepared, graph: int) -> Rows:
    first, last = graphs.vertex_offsets[graph], graphs.vertex_offsets[graph + 1]
    return Rows(
        graphs.starts[first : last + 1],
        graphs.edge_starts[first:last],
        graphs.neighbours,
        graphs.channels,
        graphs.values,
        graphs.squared_lengths[graph],
        graphs.signed[graph],
        graphs.certificates[graph],
    )


@inline
def order_of(x: Rows) -> int:
    return len(x.edge_starts)


@inline
def term_count(x: Rows) -> int:
    return x.starts[len(x.edge_starts)] - x.starts[0]


@inline
def adjacent_pairs(x: Rows) -> int:
    """The number of non-zero cells off the diagonal."""
    cells = 0
    for i in span(0, order_of(x)):
        last = -1
        for term in span(x.edge_starts[i], x.starts[uint64(i + 1)]):
            cells += x.neighbours[term] != last
            last = x.neighbours[term]
    return cells


@inline
def spare_nulls(x: Rows, y: Rows, order: int) -> int:
    """How many of x's vertices may need to stay unmatched. `order` is 0 if none was given."""
    if order:
        return order - order_of(y)
    return order_of(x) if x.signed or y.signed else max(0, order_of(x) - order_of(y))


@inline
def mapping_cost(x: Rows, y: Rows, mapping: Array, scratch: CostScratch) -> tuple[float, float]:
    """The squared distance and the inner product of x and y under `mapping`.

    Quickest when y is the graph with more terms, and the same as last time.
    """
    inner, differences, _ = _compare(x, y, mapping, scratch.y_cells)
    lengths = x.squared_length + y.squared_length
    if lengths - 2 * inner > 1e-3 * lengths:
        return lengths - 2 * inner, inner
    # That form cancels near zero.
    invert(mapping[: order_of(x)], scratch.inverse[: order_of(y)])
    return differences + _compare(y, x, scratch.inverse, scratch.x_cells)[2], inner


@inline
def _index_cells(y: Rows, cells: CellIndex) -> None:
    m, first = order_of(y), y.starts[0]
    for a in span(0, m):
        last = y.starts[uint64(a + 1)] - 1
        for back in span(0, last + 1 - y.starts[a]):
            b = y.neighbours[uint64(last - back)]
            cells.first_terms[uint64(a * m + b)] = last - back - first
    cells.certificate[0] = y.certificate


@inline
def _compare(x: Rows, y: Rows, mapping: Array, cells: CellIndex) -> tuple[float, float, float]:
    """Sums over x's terms: of products, of squared differences, and of squares that y lacks."""
    if cells.certificate[0] != y.certificate:
        _index_cells(y, cells)
    inner = differences = lacking = 0.0
    for i in span(0, order_of(x)):
        a, b, at = mapping[i], -1, 0
        start, end = y.starts[uint64(max(a, 0))], y.starts[uint64(a + 1)]
        for term in span(x.starts[i], x.starts[uint64(i + 1)]):
            image = mapping[np.uint32(x.neighbours[term])]
            if image != b:  # within one cell, both graphs' channels rise
                b = image
                at = y.starts[0] + cells.first_terms[uint64(max(a, 0) * order_of(y) + max(b, 0))]
            value, other = x.values[term], 0.0
            while start <= at < end and y.neighbours[uint64(at)] == b:
                channel = y.channels[uint64(at)]
                if channel >= x.channels[term]:
                    other = y.values[uint64(at)] * (channel == x.channels[term])
                    break
                at += 1
            inner += value * other
            differences += (value - other) ** 2
            lacking += value * value * (other == 0)
    return inner, differences, lacking


@inline
def invert(mapping: Array, inverse: Array) -> None:
    for a in span(0, len(inverse)):
        inverse[a] = -1
    for i in span(0, len(mapping)):
        if mapping[i] >= 0:
            inverse[mapping[i]] = i


@inline
def carry(source: Array, target: Array, same_direction: bool) -> None:
    """Copy a mapping, or write its inverse."""
    if same_direction:
        for i in span(0, len(source)):
            target[i] = source[i]
    else:
        invert(source, target)
