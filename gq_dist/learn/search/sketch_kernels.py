"""Sketches: a graph's small patterns as bits, so that near graphs differ in few of them.

The n-th occurrence of a pattern sets a bit of its own. The number of bits in which two sketches
differ is then about the summed difference of their counts.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import int64, types, uint64
from numba.extending import intrinsic

from gq_dist.graphs.prepared import Prepared
from gq_dist.graphs.sort_kernels import Array, scramble
from gq_dist.jit import inline, kernel
from gq_dist.matching.chance import below
from gq_dist.matching.cost_kernels import Rows, order_of, rows_of
from gq_dist.matching.loops import span

# Stored indexes hold sketches, so the patterns are part of their format.
_LABEL, _EDGE, _CELL, _NEIGHBOURS, _SHAPE, _LINK = range(6)
_COUNTERS = 4096
_MOST_LEVELS = 16.0  # keeps one outlier from filling a sketch
_GRIDS = 3  # each twice as fine as the last

POSITION_BITS = 40  # a candidate is one integer: its score, and below that its position
NOBODY = np.iinfo(np.int64).max


class Scratch(NamedTuple):
    own: Array  # for each vertex, a hash of its own cell
    role: Array  # and one of its edges
    occurrences: Array

    @classmethod
    def allocate(cls, order: int) -> "Scratch":
        own, role = np.empty((2, order + 1), np.uint64)
        return cls(own, role, np.empty(_COUNTERS, np.uint16))


class Shard(NamedTuple):
    """Graphs sorted by region: those of `regions[r]` stand from `offsets[r]` on."""

    regions: Array
    offsets: Array
    positions: Array
    sketches: Array


@intrinsic
def _ones_in(typing: Any, word: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), lower


@inline
def _mark(sketch: Array, work: Scratch, kind: int, pattern: Any, times: int) -> None:
    key = scramble(pattern + uint64(kind))
    counter = below(key, _COUNTERS)
    for _ in span(0, times):
        work.occurrences[counter] += 1
        bit = uint64(below(scramble(key + work.occurrences[counter]), 64 * len(sketch)))
        sketch[bit >> uint64(6)] |= uint64(1) << (bit & uint64(63))


@inline
def _level(value: float) -> int:
    return int64(np.rint(max(-_MOST_LEVELS, min(value, _MOST_LEVELS))))


@inline
def _rounded(x: Rows, term: int, scale: float) -> Any:
    """A hash of the term with its value on a grid; 0 if it vanishes there."""
    level = _level(x.values[term] * scale)
    return scramble(scramble(x.channels[term]) + uint64(level)) if level else uint64(0)


@inline
def _mark_amount(sketch: Array, work: Scratch, kind: int, x: Rows, term: int, scale: float) -> None:
    level = _level(x.values[term] * scale)
    _mark(sketch, work, kind, scramble(x.channels[term] + 2 * (level < 0)), abs(level))


@inline
def _mark_vertices(x: Rows, scale: float, work: Scratch, sketch: Array) -> None:
    for v in span(0, order_of(x)):
        own = role = uint64(0)
        first, edges = x.starts[v], x.edge_starts[v]
        for term in span(first, edges):
            own += _rounded(x, term, scale)
            _mark_amount(sketch, work, _LABEL, x, term, 2 * scale)
        for term in span(edges, x.starts[uint64(v + 1)]):
            role += _rounded(x, term, scale)
            _mark_amount(sketch, work, _EDGE, x, term, 2 * scale)
        work.own[v], work.role[v] = scramble(own), scramble(role)
        for grid in span(0, _GRIDS if edges - first > 1 else 0):
            cell = scramble(grid)
            for term in span(first, edges):
                cell += _rounded(x, term, scale * (1 << grid))
            _mark(sketch, work, _CELL, cell, 2)


@inline
def _mark_surroundings(x: Rows, scale: float, work: Scratch, sketch: Array) -> None:
    for v in span(0, order_of(x)):
        labels = roles = uint64(0)
        for term in span(x.edge_starts[v], x.starts[uint64(v + 1)]):
            u, edge = np.uint32(x.neighbours[term]), _rounded(x, term, scale)
            if edge:
                labels += scramble(work.own[u] + edge)
                roles += scramble(work.role[u] + edge)
                ends = scramble(work.own[u] ^ work.role[u]) + scramble(work.own[v] ^ work.role[v])
                _mark(sketch, work, _LINK, ends + edge, int64(u < v))
        _mark(sketch, work, _NEIGHBOURS, work.own[v] + labels, 1)
        _mark(sketch, work, _SHAPE, roles, 2)


@kernel
def fill_sketches(graphs: Prepared, rows: Array, scale: float, work: Scratch, out: Array) -> None:
    """Fill a zeroed row of `out` for each graph. `scale` brings values near 1."""
    for at in range(len(rows)):
        for counter in range(_COUNTERS):
            work.occurrences[counter] = 0
        x = rows_of(graphs, rows[at])
        _mark_vertices(x, scale, work, out[at])
        _mark_surroundings(x, scale, work, out[at])


@inline
def _replace_greatest(heap: Array, key: int) -> None:
    at, child = 0, 1
    while child < len(heap):
        child += child + 1 < len(heap) and heap[child + 1] > heap[child]
        if heap[child] <= key:
            break
        heap[at], at, child = heap[child], child, 2 * child + 1
    heap[at] = key


@kernel
def offer(shard: Shard, queries: Array, penalties: Array, heaps: Array) -> None:
    """Keep each query's best candidates in its row of `heaps`, which has the worst on top.

    A score is the region's penalty plus the bits that differ. A negative penalty closes a region.
    """
    for q in range(len(queries)):
        query, heap = queries[q], heaps[q]
        for r in range(len(shard.regions)):
            penalty = penalties[q, shard.regions[r]]
            for at in span(shard.offsets[r], shard.offsets[r + 1] if penalty >= 0 else 0):
                score, sketch = penalty, shard.sketches[at]
                for word in range(len(query)):
                    score += _ones_in(query[word] ^ sketch[word])
                key = score << POSITION_BITS | shard.positions[at]
                if key < heap[0]:
                    _replace_greatest(heap, key)
