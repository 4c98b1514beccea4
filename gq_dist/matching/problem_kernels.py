"""One alignment as the solvers see it: a sparse *walker* to be placed on a dense *target*.

Placing walker vertex i on target vertex a gains `gains[i, a]`, plus, for each term from i to a
placed neighbour j, `weight * plane[image of j, a]`. The total is the kernel, rescaled. Target
vertex m is null: all of its gains are zero, and being placed there means staying unmatched.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import int64, uint64

from gq_dist.graphs.prepared import ANTISYMMETRIC
from gq_dist.graphs.sort_kernels import Array
from gq_dist.jit import inline
from gq_dist.matching.cost_kernels import Rows, order_of, term_count
from gq_dist.matching.loops import span
from gq_dist.matching.simd import WIDEST, WIDTH, aligned_empty, full_block, load_block, store

# Past this many floats, channels share planes. Only the search is blurred, never the cost.
PLANE_BUDGET = 1 << 26
SUMS_ROW, MAXIMA_ROW = 1, 2  # how far after a plane's null row they stand
_SPARSE = 24  # cells for each term, from where a list is quicker to scan than a plane


class Target(NamedTuple):
    """A graph spread out for the search: a row for each vertex channel, a plane for each edge one.

    It does not depend on the walker, so a code graph is spread out once for many graphs.
    """

    keys: Array  # an open hash table of channels, negated for those on the diagonal
    offsets: Array  # where each one's row or plane starts
    occupied: Array  # the number of slots in use, then those slots
    rows: Array
    planes: Array  # plane[b, a] = y[a, b]; then a null row, and the rows' sums and maxima
    edges: Array  # if they are few: their number, then a row of plane, b and a for each
    edge_values: Array

    @classmethod
    def allocate(cls, order: int, channels: int) -> "Target":
        stride, slots = padded(order), 1 << (2 * channels + 1).bit_length()
        plane = (order + 1 + MAXIMA_ROW) * stride
        return cls(
            np.zeros(slots, np.int64),
            np.empty(slots, np.int32),
            np.zeros(slots, np.int32),
            aligned_empty(min(channels * stride, PLANE_BUDGET), np.float32),
            aligned_empty(min(channels * plane, PLANE_BUDGET), np.float32),
            np.empty((order * order // _SPARSE + 1, 3), np.uint32),
            np.empty(order * order // _SPARSE + 1, np.float32),
        )


class Walker(NamedTuple):
    """The other graph's terms, less those in channels that the target lacks."""

    gains: Array
    starts: Array
    neighbours: Array
    planes: Array
    weights: Array
    reverse_weights: Array  # as the neighbour sees the term

    @classmethod
    def allocate(cls, order: int, terms: int) -> "Walker":
        return cls(
            aligned_empty(order * padded(order), np.float32),
            np.empty(order + 1, np.uint32),
            *np.empty((2, terms + 1), np.uint32),
            *np.empty((2, terms + 1), np.float32),
        )


class Problem(NamedTuple):
    target: Target
    walker: Walker
    n: int  # the walker's order
    m: int  # the target's order
    stride: int  # the length of a row
    spare: int  # how many walker vertices may stay unmatched


def padded(m: int) -> int:
    """The length of a row for m vertices and the null one."""
    return (m + WIDEST) & -WIDEST


stride_of = inline(padded)


@inline
def terms_of(walker: Walker, i: int) -> Any:
    return span(walker.starts[uint64(i)], walker.starts[uint64(i + 1)])


@inline
def clear(array: Array, start: int, count: int) -> None:
    for block in span(0, count // WIDTH):
        store(array, start + block * WIDTH, full_block(0.0))


@inline
def add_row(into: Array, start: int, weight: float, rows: Array, row: int, stride: int) -> None:
    for block in span(0, stride // WIDTH):
        at = start + block * WIDTH
        store(into, at, load_block(into, at) + weight * load_block(rows, row + block * WIDTH))


@inline
def _slot_of(keys: Array, key: int) -> int:
    slot = uint64((key >> 8) & (len(keys) - 1))
    while keys[slot] != key and keys[slot] != 0:
        slot = uint64((int64(slot) + 1) & (len(keys) - 1))
    return slot


@inline
def _offset_for(target: Target, key: int, floats: Array, size: int, used: int) -> tuple[int, int]:
    """Where a channel's floats start, and the number of such channels after meeting this one."""
    slot = _slot_of(target.keys, key)
    if target.keys[slot] == 0:
        target.keys[slot] = key
        target.occupied[0] += 1
        target.occupied[target.occupied[0]] = slot
        if (used + 1) * size <= PLANE_BUDGET:
            target.offsets[slot] = used * size
            clear(floats, used * size, size)
            used += 1
        else:
            target.offsets[slot] = (key >> 8) % used * size
    return int64(target.offsets[slot]), used


@inline
def spread_target(y: Rows, target: Target) -> None:
    """Fill `target` with y, scaled to length 1."""
    for at in span(1, target.occupied[0] + 1):
        target.keys[target.occupied[at]] = 0
    target.occupied[0] = 0
    m, stride = order_of(y), stride_of(order_of(y))
    size, scale = (m + 1 + MAXIMA_ROW) * stride, 1 / np.sqrt(y.squared_length)
    rows, planes, listed = int64(0), int64(0), 0
    listing = term_count(y) <= m * m // _SPARSE
    for a in span(0, m):
        for term in span(y.starts[a], y.edge_starts[a]):
            row, rows = _offset_for(target, -y.channels[term], target.rows, stride, rows)
            target.rows[uint64(row + a)] += np.float32(y.values[term] * scale)
        for term in span(y.edge_starts[a], y.starts[uint64(a + 1)]):
            plane, planes = _offset_for(target, y.channels[term], target.planes, size, planes)
            value = np.float32(y.values[term] * scale)
            target.planes[uint64(plane + y.neighbours[term] * stride + a)] += value
            target.planes[uint64(plane + (m + SUMS_ROW) * stride + a)] += value
            greatest = uint64(plane + (m + MAXIMA_ROW) * stride + a)
            target.planes[greatest] = max(target.planes[greatest], value)
            if listing:
                listed += 1
                edge = target.edges[listed]
                edge[0], edge[1], edge[2] = plane, y.neighbours[term], a
                target.edge_values[listed] = value
    target.edges[0, 0] = listed


@inline
def load_walker(x: Rows, cells: float, problem: Problem) -> None:
    """Fill the walker with x, scaled so that a typical one of its `cells` can gain about 1."""
    target, walker, n, m, stride, _ = problem
    dilution = max(1, m / (1.5 * n)) * min(1, 1.5 * m / n)  # of the target's length, over its cells
    scale, count = cells * np.sqrt(dilution / x.squared_length), uint64(0)
    clear(walker.gains, 0, n * stride)
    for i in span(0, n):
        walker.starts[i] = count
        for term in span(x.starts[i], x.edge_starts[i]):
            slot = _slot_of(target.keys, -x.channels[term])
            if target.keys[slot]:
                weight, row = x.values[term] * scale, target.offsets[slot]
                add_row(walker.gains, i * stride, weight, target.rows, row, stride)
        for term in span(x.edge_starts[i], x.starts[uint64(i + 1)]):
            slot = _slot_of(target.keys, x.channels[term])
            weight = 2 * scale * x.values[term]  # an edge fills two cells
            walker.neighbours[count] = x.neighbours[term]
            walker.planes[count] = target.offsets[slot]
            walker.weights[count] = weight
            walker.reverse_weights[count] = -weight if x.channels[term] & ANTISYMMETRIC else weight
            count += uint64(target.keys[slot] != 0)
    walker.starts[n] = count
