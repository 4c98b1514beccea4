"""An upper bound on what one vertex can gain on another, whatever becomes of their neighbours.

In each channel, the edges of two vertices earn the most when the largest meet the largest, sign by
sign. A *star* lists a vertex's terms in the order that pairs them so.
"""

from typing import NamedTuple

import numpy as np
from numba import uint64

from gq_dist.graphs.sort_kernels import Array, sort_by
from gq_dist.jit import inline, step
from gq_dist.matching.cost_kernels import Rows, order_of, term_count
from gq_dist.matching.loops import span

_SHORT_ROW = 128


class Stars(NamedTuple):
    """A graph's terms by vertex, then key, then falling size."""

    starts: Array
    edge_starts: Array
    keys: Array  # the channel, and for an edge the sign in the lowest bit
    values: Array
    neighbours: Array
    items: Array

    @classmethod
    def allocate(cls, order: int, terms: int) -> "Stars":
        keys, neighbours, items = np.empty((3, terms), np.int64)
        starts, edge_starts = np.empty((2, order + 1), np.int64)
        return cls(starts, edge_starts, keys, np.empty(terms), neighbours, items)


@inline
def _key(channel: int, negative: bool) -> int:
    return (channel << 1) | negative


@inline
def _rank_by_counting(items: Array, first: int, keys: Array, sizes: Array) -> None:
    """Quadratic, but vectorised and free of branches, so it beats a sort on short rows."""
    for at in span(0, len(items)):
        items[at] = -1
    for item in span(0, len(items)):
        key, size, rank = keys[item], sizes[item], 0
        for other in range(len(items)):
            rank += (keys[other] < key) | ((keys[other] == key) & (sizes[other] < size))
        while items[rank] >= 0:
            rank += 1
        items[rank] = first + item


@step
def sort_stars(x: Rows, stars: Stars) -> None:
    first = x.starts[0]
    sizes = stars.neighbours  # borrowed until the order is known
    for i in range(order_of(x)):
        start, middle, end = x.starts[i] - first, x.edge_starts[i] - first, x.starts[i + 1] - first
        stars.starts[i], stars.edge_starts[i] = start, middle
        for at in span(start, end):
            value = x.values[first + at]
            stars.keys[at] = _key(x.channels[first + at], (value < 0) & (at >= middle))
            stars.items[at], sizes[at] = at, -np.float64(abs(value)).view(np.int64)
        if end - middle <= _SHORT_ROW:
            edges = slice(middle, end)
            _rank_by_counting(stars.items[edges], middle, stars.keys[edges], sizes[edges])
        else:
            sort_by(stars.items[middle:end], stars.keys, sizes)
        for at in span(start, end):
            term = first + stars.items[at]
            stars.keys[at] = _key(x.channels[term], (x.values[term] < 0) & (at >= middle))
            stars.values[at], stars.neighbours[at] = x.values[term], x.neighbours[term]
    stars.starts[order_of(x)] = term_count(x)


@inline
def _paired(x: Stars, first: int, last: int, y: Stars, other_first: int, other_last: int) -> float:
    at, other, total = uint64(first), uint64(other_first), 0.0
    while at < uint64(last) and other < uint64(other_last):
        key, other_key = x.keys[at], y.keys[other]
        if key == other_key:
            total += x.values[at] * y.values[other]
            at, other = at + uint64(1), other + uint64(1)
        elif key < other_key:
            at += uint64(1)
        else:
            other += uint64(1)
    return total


@inline
def vertex_product(x: Stars, i: int, y: Stars, a: int) -> float:
    return _paired(x, x.starts[i], x.edge_starts[i], y, y.starts[a], y.edge_starts[a])


@inline
def edge_ceiling(x: Stars, i: int, y: Stars, a: int) -> float:
    return _paired(x, x.edge_starts[i], x.starts[i + 1], y, y.edge_starts[a], y.starts[a + 1])


@step
def star_profits(x: Stars, n: int, y: Stars, m: int, width: int, profits: Array) -> None:
    """Fill n rows of `width` profits, of which those from m on are null columns.

    No mapping's kernel exceeds its profit, so the best assignment bounds them all.
    """
    for i in range(n):
        for a in range(m):
            profits[i * width + a] = vertex_product(x, i, y, a) + edge_ceiling(x, i, y, a)
        for null in span(i * width + m, (i + 1) * width):
            profits[null] = 0
