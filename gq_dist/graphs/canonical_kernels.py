"""Canonical labelling by individualisation and refinement, with hashes for colours.

Colours depend only on a graph's values and channel names. Where refinement leaves ties, a search
tries the tied vertices in turn and keeps the leaf with the greatest sequence of colour sums.
Automorphisms that it meets prune the rest.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import int64, uint64

from gq_dist.graphs.sort_kernels import Array, scramble, sort_by
from gq_dist.jit import inline, step

# Graphs built to defeat refinement end the search here, after seconds, with the best leaf so far.
SEARCH_BUDGET = 1 << 33
_ZERO, _ONE = uint64(0), uint64(1)


class Links(NamedTuple):
    """One graph's adjacent pairs, each once, with a hash of its cell as seen from either end."""

    low: Array
    high: Array
    from_low: Array
    from_high: Array


class Labelling(NamedTuple):
    """Scratch for graphs of up to n vertices. The matrices have a row for each level of search."""

    colours: Array
    orbits: Array  # union-find parents, under the automorphisms that fix the levels above
    cell: Array  # the colour that a level splits
    chosen: Array  # the vertex that it singles out now
    forced: Array  # whether all of its choices are known to be alike
    best_chosen: Array
    best_trace: Array
    order: Array  # the result: vertices in canonical order
    leaf: Array
    sums: Array
    weights: Array
    slots: Array
    tied: Array
    degrees: Array
    partners: Array

    @classmethod
    def allocate(cls, n: int) -> "Labelling":
        def words() -> Array:
            return np.empty(n + 2, np.uint64)

        def numbers() -> Array:
            return np.empty(n + 2, np.int64)

        return cls(
            np.empty((n + 2, n), np.uint64),
            np.empty((n + 2, n), np.int32),
            *(words(), numbers(), numbers(), numbers(), words(), numbers(), numbers()),
            *(words(), words(), np.empty(8 * n + 8, np.int32), numbers(), numbers(), numbers()),
        )


@inline
def _recolour(colours: Array, links: Links, sums: Array) -> None:
    for v in range(len(colours)):
        sums[v] = colours[v]
    for link in range(len(links.low)):
        low, high = np.uint32(links.low[link]), np.uint32(links.high[link])
        sums[low] += colours[high] * links.from_low[link]
        sums[high] += colours[low] * links.from_high[link]
    for v in range(len(colours)):
        colours[v] = scramble(sums[v])


@inline
def _mark_ties(colours: Array, slots: Array, tied: Array) -> int:
    """Flag the vertices that share their colour; return the number of colours."""
    size = 4
    while size < 4 * len(colours):
        size *= 2
    for slot in range(size):
        slots[slot] = -1
    distinct = 0
    for v in range(len(colours)):
        slot = int64(colours[v]) & (size - 1)
        while slots[slot] >= 0 and colours[slots[slot]] != colours[v]:
            slot = (slot + 1) & (size - 1)
        if slots[slot] < 0:
            slots[slot], tied[v] = v, 0
            distinct += 1
        else:
            tied[v] = tied[slots[slot]] = 1
    return distinct


@step
def _refine(colours: Array, links: Links, work: Labelling) -> tuple[Any, bool, int]:
    """Recolour until no cell splits. Returns the trace, whether no tie is left, and the cost."""
    before, distinct, rounds = -1, 0, 0
    while before < distinct < len(colours):
        _recolour(colours, links, work.sums)
        _recolour(colours, links, work.sums)
        before, distinct = distinct, _mark_ties(colours, work.slots, work.tied)
        rounds += 2
    _recolour(colours, links, work.sums)  # so that a leaf's trace covers every link
    trace = _ZERO
    for colour in colours:
        trace += colour
    return trace, distinct == len(colours), rounds * (len(links.low) + 4 * len(colours))


@inline
def _peel_trees(n: int, links: Links, degrees: Array, partners: Array) -> None:
    """Leave a positive degree only in the 2-core. Elsewhere refinement alone is exact."""
    for v in range(n):
        degrees[v] = partners[v] = 0
    for link in range(len(links.low)):
        low, high = links.low[link], links.high[link]
        degrees[low] += 1
        degrees[high] += 1
        partners[low] ^= high
        partners[high] ^= low
    for start in range(n):
        v = start
        while degrees[v] == 1:
            degrees[v], parent = 0, partners[v]
            degrees[parent] -= 1
            partners[parent] ^= v
            v = parent


@inline
def _are_twins(colours: Array, cell: Any, links: Links, work: Labelling) -> bool:
    """Whether every vertex has one and the same link to all other members of the cell."""
    size = total = _ZERO
    for v in range(len(colours)):
        work.sums[v] = work.weights[v] = _ZERO
        if colours[v] == cell:
            size += _ONE
            total += scramble(v)
    for link in range(len(links.low)):
        low, high = links.low[link], links.high[link]
        if colours[high] == cell:
            work.sums[low] += scramble(high) * links.from_low[link]
            work.weights[low] += links.from_low[link]
        if colours[low] == cell:
            work.sums[high] += scramble(low) * links.from_high[link]
            work.weights[high] += links.from_high[link]
    for v in range(len(colours)):
        own = uint64(colours[v] == cell)
        if work.sums[v] * (size - own) != work.weights[v] * (total - own * scramble(v)):
            return False
    return True


@inline
def _root(parents: Array, v: int) -> int:
    while parents[v] != v:
        parents[v] = parents[parents[v]]
        v = parents[v]
    return v


@inline
def _join(parents: Array, a: int, b: int) -> bool:
    """Merge two sets under the lesser root; return whether they were apart."""
    a, b = _root(parents, a), _root(parents, b)
    parents[max(a, b)] = min(a, b)
    return a != b


@inline
def _colour_by_component(colours: Array, links: Links, parents: Array, sums: Array) -> bool:
    """Refinement cannot tell two triangles from a hexagon. Returns whether there are several."""
    components = len(colours)
    for v in range(len(colours)):
        parents[v], sums[v] = v, _ZERO
    for link in range(len(links.low)):
        components -= _join(parents, int64(links.low[link]), int64(links.high[link]))
    if components == 1:
        return False
    for v in range(len(colours)):
        sums[_root(parents, v)] += scramble(colours[v])
    for v in range(len(colours)):
        colours[v] = scramble(colours[v] + sums[_root(parents, v)])
    return True


@step
def _descend(
    level: int, vertex: int, n: int, links: Links, work: Labelling
) -> tuple[Any, bool, int]:
    """Single out `vertex`, or the whole cell if it is negative, and refine into the next level."""
    parent, colours = work.colours[level], work.colours[level + 1, :n]
    count = _ZERO
    for v in range(n):
        colours[v] = parent[v]
        if v == vertex or (vertex < 0 and parent[v] == work.cell[level]):
            count += _ONE
            colours[v] = scramble(parent[v] + count)
    return _refine(colours, links, work)


@inline
def _open_level(level: int, n: int, links: Links, work: Labelling) -> bool:
    """Choose the cell to split, in the core if possible. Returns whether it holds twins."""
    colours, pick = work.colours[level, :n], -1
    for v in range(n):
        work.orbits[level, v] = v
        if work.tied[v] and (
            pick < 0 or (work.degrees[v] > 0, colours[v]) > (work.degrees[pick] > 0, colours[pick])
        ):
            pick = v
    twins = _are_twins(colours, colours[pick], links, work)
    work.cell[level], work.chosen[level] = colours[pick], -1
    work.forced[level] = twins or work.degrees[pick] == 0
    return twins


@inline
def _skip_to_best_child(level: int, n: int, links: Links, work: Labelling) -> int:
    """Once cells have proved not to be orbits, a blind descent could take exponential time."""
    best, spent = _ZERO, 0
    for v in range(n):
        if work.colours[level, v] == work.cell[level]:
            trace, _, cost = _descend(level, v, n, links, work)
            spent += cost
            if trace > best:
                best, work.chosen[level] = trace, v - 1
    return spent


@inline
def _next_choice(level: int, n: int, work: Labelling) -> int:
    if work.forced[level] and work.chosen[level] >= 0:
        return -1
    for v in range(work.chosen[level] + 1, n):
        if work.colours[level, v] == work.cell[level] and _root(work.orbits[level], v) == v:
            return v
    return -1


@inline
def _merge_orbits(n: int, work: Labelling) -> int:
    """Record the automorphism from the best leaf to this one; return the level where they part."""
    fork = 0
    while work.chosen[fork] == work.best_chosen[fork]:
        fork += 1
    for level in range(fork + 1):
        for rank in range(n):
            _join(work.orbits[level], work.leaf[rank], work.order[rank])
    return fork


@step
def label_canonically(n: int, links: Links, work: Labelling) -> None:
    """From the vertex colours in `work.colours[0]`, fill `work.order`."""
    colours = work.colours[0, :n]
    trace, discrete, spent = _refine(colours, links, work)
    if not discrete:
        if _colour_by_component(colours, links, work.orbits[0], work.sums):
            trace, discrete, spent = _refine(colours, links, work)
        _peel_trees(n, links, work.degrees, work.partners)
    level = int64(0)
    ahead, has_leaf = True, False  # ahead: this path's traces beat the best leaf's
    while True:
        twins = False
        ahead = ahead or trace > work.best_trace[level]
        if ahead:
            work.best_trace[level] = trace
        if trace < work.best_trace[level]:
            level -= 1
        elif discrete:
            ranked = work.order[:n] if ahead else work.leaf[:n]
            for v in range(n):
                ranked[v] = v
            sort_by(ranked, work.colours[level].view(np.int64), work.tied)
            if ahead:
                for above in range(level):
                    work.best_chosen[above] = work.chosen[above]
                level, ahead, has_leaf = level - 1, False, True
            else:
                level = _merge_orbits(n, work)
        else:
            twins = _open_level(level, n, links, work)
            if ahead and has_leaf and not work.forced[level] and spent < SEARCH_BUDGET:
                spent += _skip_to_best_child(level, n, links, work)
        vertex = int64(-1)
        while level >= 0 and (ahead or spent < SEARCH_BUDGET):
            vertex = _next_choice(level, n, work)
            if vertex >= 0:
                break
            level -= 1
        if vertex < 0:
            return
        work.chosen[level] = vertex
        trace, discrete, cost = _descend(level, -1 if twins else vertex, n, links, work)
        level, spent = level + 1, spent + cost
