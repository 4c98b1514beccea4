"""Counts that describe a graph whatever its numbering, and the linear algebra on them.

The algebra is ours and not BLAS's, whose last digits differ between CPUs.
"""

from typing import NamedTuple

import numpy as np

from gq_dist.graphs.prepared import Prepared
from gq_dist.graphs.sort_kernels import Array, scramble
from gq_dist.jit import inline, kernel
from gq_dist.matching.chance import below
from gq_dist.matching.cost_kernels import Rows, order_of, rows_of
from gq_dist.matching.loops import span

# Stored models hold one weight for each bucket, so the patterns are part of the run format.
BUCKETS = 512
UNIT = 1 / 16
_FIXED = 3  # the number 1, the order and the length
_LARGEST = 256.0  # keeps one outlier from swamping the sums


class Colours(NamedTuple):
    """For each vertex, a hash of its own cell and one of its edges."""

    own: Array
    role: Array

    @classmethod
    def allocate(cls, order: int) -> "Colours":
        return cls(*np.empty((2, order + 1), np.uint64))


@inline
def _add(counts: Array, kind: int, pattern: np.uint64, amount: float) -> None:
    bucket = below(scramble(pattern + np.uint64(kind)), BUCKETS - _FIXED)
    counts[np.uint64(_FIXED + bucket)] += np.float32(amount)


@inline
def _term_hash(x: Rows, term: int) -> np.uint64:
    return scramble(x.channels[term] + 2 * (x.values[term] < 0))


@inline
def _count_vertices(x: Rows, colours: Colours, scale: float, counts: Array) -> None:
    for v in span(0, order_of(x)):
        own = role = np.uint64(0)
        for term in span(x.starts[v], x.edge_starts[v]):
            own += _term_hash(x, term)
            _add(counts, 0, np.uint64(x.channels[term]), x.values[term] * scale)
        for term in span(x.edge_starts[v], x.starts[np.uint64(v + 1)]):
            role += _term_hash(x, term)
            _add(counts, 1, np.uint64(x.channels[term]), x.values[term] * scale)
        colours.own[v], colours.role[v] = scramble(own), scramble(role)
        _add(counts, 2, colours.own[v] + role, 1.0)


@inline
def _count_edges(x: Rows, colours: Colours, counts: Array) -> None:
    for v in span(0, order_of(x)):
        around = np.uint64(0)
        for term in span(x.edge_starts[v], x.starts[np.uint64(v + 1)]):
            u, edge = np.uint32(x.neighbours[term]), _term_hash(x, term)
            around += scramble(colours.own[u] + edge)
            if u < v:
                _add(counts, 3, colours.own[u] + colours.own[v] + edge, 1.0)
                _add(counts, 4, colours.role[u] + colours.role[v] + edge, 1.0)
        _add(counts, 5, colours.own[v] + around, 1.0)


@kernel
def count_patterns(
    graphs: Prepared, rows: Array, scale: float, work: Colours, counts: Array
) -> None:
    """Fill a zeroed row of `counts` for each graph. `scale` brings values near 1."""
    for at in range(len(rows)):
        x, own = rows_of(graphs, rows[at]), counts[at]
        length = np.sqrt(x.squared_length) * scale
        own[0], own[1], own[2] = 1, order_of(x), min(length * length, _LARGEST**2)
        _count_vertices(x, work, scale, own)
        _count_edges(x, work, own)
        patterns = own[1:]
        for b in range(len(patterns)):  # a code graph can match only so many of each
            size = min(np.sqrt(abs(patterns[b])), np.float32(_LARGEST))
            patterns[b] = np.copysign(size, patterns[b])
        own[1], own[2] = 8 * own[1], 8 * own[2]  # sizes vary little, and mean much


@kernel
def add_members(counts: Array, labels: Array, sums: Array, products: Array) -> None:
    for at in range(len(counts)):
        own, region = counts[at], sums[labels[at]]
        for b in range(BUCKETS):
            whole = np.int64(np.rint(own[b] / UNIT))
            if whole:
                region[b] += whole
                row = products[b]
                for other in range(BUCKETS):
                    row[other] += whole * np.int64(np.rint(own[other] * np.float32(1 / UNIT)))


@kernel
def multiply(left: Array, right: Array, product: Array) -> None:
    """Add `left @ right` to `product`, always in the same order. Quick where `left` is sparse."""
    for i in range(len(left)):
        out = product[i]
        for j in range(left.shape[1]):
            weight = left[i, j]
            if weight != 0:
                row = right[j]
                for at in range(len(out)):
                    out[at] += weight * row[at]


@kernel
def solve_in_place(matrix: Array, sides: Array) -> None:
    """Gaussian elimination for a positive definite `matrix`. `sides` becomes the solution."""
    size = len(matrix)
    for pivot in range(size):
        for i in range(pivot + 1, size):
            factor = matrix[pivot, i] / matrix[pivot, pivot]
            _subtract(matrix[i, i:], factor, matrix[pivot, i:])
            _subtract(sides[i], factor, sides[pivot])
    for i in range(size - 1, -1, -1):
        for later in range(i + 1, size):
            _subtract(sides[i], matrix[i, later], sides[later])
        for at in range(sides.shape[1]):
            sides[i, at] /= matrix[i, i]


@inline
def _subtract(row: Array, factor: float, other: Array) -> None:
    for at in range(len(row)):
        row[at] -= factor * other[at]


@kernel
def smallest(values: Array, chosen: Array) -> None:
    """Fill each row of `chosen` with the columns of the least values; ties keep their order."""
    width = chosen.shape[1]
    for i in range(len(values)):
        row, best = values[i], chosen[i]
        limit = row[0]
        for column in range(len(row)):
            if column < width or row[column] < limit:
                at = min(column, width - 1)
                while at > 0 and row[column] < row[best[at - 1]]:
                    best[at] = best[at - 1]
                    at -= 1
                best[at] = column
                limit = row[best[min(column, width - 1)]]
