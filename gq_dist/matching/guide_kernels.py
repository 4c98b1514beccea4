"""What steers growth beyond the true gains: a bias, prospects along edges, and visiting orders.

Greedy growth would spend the best target vertices on whoever comes first, and walk into dead ends.
So a target vertex has a *price*, and an edge to a vertex that is not placed yet has a *prospect*.
On a walker that is nearly a tree, as molecules are, belief propagation works both out, and one
growth then finds what would take four without it. Otherwise they come from each vertex's own edges.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import int64, uint64

from gq_dist.graphs.sort_kernels import Array
from gq_dist.jit import inline
from gq_dist.matching.chance import TABLE_MASK, gumbel_table
from gq_dist.matching.loops import span
from gq_dist.matching.problem_kernels import MAXIMA_ROW, SUMS_ROW, Problem, padded, terms_of
from gq_dist.matching.simd import (
    WIDEST,
    WIDTH,
    aligned_empty,
    full_block,
    full_wide,
    greatest,
    lane_numbers,
    load_block,
    load_wide,
    maximum,
    reinterpret,
    store,
    total,
    where,
)

NEVER = np.float32(-1e30)

# Gains are in units of a typical cell. The optimum is broad around all of these values.
_NOISE, _INFORMED_NOISE = 0.21, 0.15
_PROSPECT = 0.28  # without messages, the share of an edge's best gain that is credited in advance
_STAR_BIAS, _STAR_PRICE, _MEAN_PRICE, _PEAK_PRICE = 0.22, 0.46, 0.53, 0.09
_TOUR_LINK, _TOUR_DEGREE = 2.4, -0.55
_DAMPING = 0.57
_SHARPNESS, _IDLE_DEMAND, _PRICE_RISE, _PRICE_SHARE = 2.3, 0.6, 0.9, 0.92
# Terms for each vertex. With more, cycles count their evidence many times, which a small graph
# does better without. A large one needs the guidance all the same.
_TREE_TERMS, _MOST_TERMS, LARGE = 3, 9, 128
_FEWEST = 9  # vertices; with fewer, growth tries nearly everything
_MOST_WORK = 512**3
_EXPONENT_SHIFT = np.float32(2**15 + 127)


class Guide(NamedTuple):
    bias: Array
    noise: Array
    informed_noise: Array
    tour: Array  # an order of the walker's vertices, twice over
    urgency: Array
    messages: Array  # for each term, what lies behind its neighbour, by place of its own vertex
    beliefs: Array
    prices: Array
    demand: Array  # also scratch for a message
    row: Array
    ranks: Array
    reverse_terms: Array
    earlier_terms: Array

    @classmethod
    def allocate(cls, order: int) -> "Guide":
        stride = padded(order)

        def floats(size: int) -> Array:
            return aligned_empty(size, np.float32)

        return cls._make(
            [
                floats(order * stride),
                gumbel_table(_NOISE),
                gumbel_table(_INFORMED_NOISE),
                np.empty(2 * order, np.uint32),
                floats(stride),
                floats(_MOST_TERMS * order * stride),
                floats(order * stride),
                *(floats(stride) for _ in range(3)),
                *np.empty((3, _MOST_TERMS * order + 1), np.uint32),
            ]
        )


@inline
def index_mask(count: int) -> int:
    mask = WIDEST - 1
    while mask < count:
        mask = 2 * mask + 1
    return mask


@inline
def tagged(values: Any, first: int, mask: int) -> Any:
    """With each lane's vertex in the low bits, so that one maximum finds value and vertex."""
    return reinterpret((reinterpret(values) & ~mask) | (lane_numbers(values) + first))


@inline
def draw_tour(problem: Problem, guide: Guide, offset: int) -> None:
    """Visit next the vertex with the most visited neighbours; of those, rather one with few."""
    walker, n, urgency = problem.walker, problem.n, guide.urgency
    blocks, mask = (n + WIDTH - 1) // WIDTH, index_mask(n)
    per_term = np.float32(_TOUR_DEGREE * n / max(n, walker.starts[n]))
    store(urgency, (blocks - 1) * WIDTH, full_block(NEVER))
    for i in span(0, n):
        terms = np.float32(walker.starts[uint64(i + 1)] - walker.starts[i])
        urgency[i] = guide.noise[uint64((offset + i) & TABLE_MASK)] + per_term * terms
    for visit in span(0, n):
        top = full_block(NEVER)
        for block in span(0, blocks):
            top = maximum(top, tagged(load_block(urgency, block * WIDTH), block * WIDTH, mask))
        i = uint64(np.float32(greatest(top)).view(np.int32) & mask)
        guide.tour[visit] = guide.tour[uint64(visit + n)] = i
        urgency[i] = NEVER
        for term in terms_of(walker, i):
            urgency[walker.neighbours[term]] += np.float32(_TOUR_LINK)


@inline
def prospect(problem: Problem, guide: Guide, informed: bool, term: int, a: int) -> Any:
    """A block of what this term may gain later, for each place of its vertex from a on."""
    target, walker, _, m, stride, _ = problem
    if informed:
        return load_block(guide.messages, term * stride + a)
    maxima = load_block(target.planes, walker.planes[term] + (m + MAXIMA_ROW) * stride + a)
    return (walker.weights[term] * np.float32(_PROSPECT)) * maxima


@inline
def _bias_by_stars(problem: Problem, guide: Guide) -> None:
    """Credit a like neighbourhood, and charge for a vertex that would suit others too."""
    target, walker, n, m, stride, _ = problem
    per_degree = np.float32(n / max(n, walker.starts[n]))
    for block in span(0, stride // WIDTH):
        a = block * WIDTH
        worths, peak = full_block(0.0), full_block(NEVER)
        for i in span(0, n):
            star = full_block(0.0)
            for term in terms_of(walker, i):
                sums = load_block(target.planes, walker.planes[term] + (m + SUMS_ROW) * stride + a)
                star += walker.weights[term] * sums
            star *= per_degree
            store(guide.bias, i * stride + a, star * _STAR_BIAS)
            worth = load_block(walker.gains, i * stride + a) + star * _STAR_PRICE
            worths, peak = worths + worth, maximum(peak, worth)
        store(guide.prices, a, worths * (_MEAN_PRICE / n) + peak * _PEAK_PRICE)


@inline
def _wide_blocks(problem: Problem) -> Any:
    return span(0, problem.stride // WIDEST)


@inline
def _rough_exp2(x: Any) -> Any:
    """Exact at whole numbers and linear between, by moving x into the exponent's bits."""
    return reinterpret(reinterpret(maximum(x, -100.0) + _EXPONENT_SHIFT) << 15)


@inline
def _rough_log2(x: Any) -> Any:
    return reinterpret((reinterpret(x) >> 15) | 0x47000000) - _EXPONENT_SHIFT


@inline
def _net_belief(problem: Problem, guide: Guide, i: int, a: int) -> Any:
    return load_wide(guide.beliefs, i * problem.stride + a) - load_wide(guide.prices, a)


@inline
def _adjust_prices(problem: Problem, guide: Guide) -> None:
    """Each walker vertex spreads one bid over its likely places, whose prices follow the bids."""
    for block in _wide_blocks(problem):
        store(guide.demand, block * WIDEST, full_wide(_IDLE_DEMAND))
    for i in span(0, problem.n):
        top, bids = full_wide(NEVER), full_wide(0.0)
        for block in _wide_blocks(problem):
            top = maximum(top, _net_belief(problem, guide, i, block * WIDEST))
        peak = greatest(top)
        for block in _wide_blocks(problem):
            bid = _rough_exp2((_net_belief(problem, guide, i, block * WIDEST) - peak) * _SHARPNESS)
            store(guide.row, block * WIDEST, bid)
            bids += bid
        share = np.float32(1) / total(bids)
        for block in _wide_blocks(problem):
            a = block * WIDEST
            store(guide.demand, a, load_wide(guide.demand, a) + load_wide(guide.row, a) * share)
    for block in _wide_blocks(problem):
        a = block * WIDEST
        rise = _rough_log2(load_wide(guide.demand, a)) * _PRICE_RISE
        store(guide.prices, a, load_wide(guide.prices, a) + rise)


@inline
def _best_over_plane(problem: Problem, row: Array, plane: int, weight: float, a: int) -> Any:
    """For places from a on: the most that the sender's `row` and the edge to it can add up to."""
    planes, stride, even, odd = (
        problem.target.planes,
        problem.stride,
        full_wide(NEVER),
        full_wide(NEVER),
    )
    for half in span(0, (problem.m + 1) >> 1):  # two rows a turn, so that neither waits
        b = 2 * half
        at = plane + b * stride + a
        even = maximum(load_wide(planes, at) * weight + row[uint64(b)], even)
        odd = maximum(load_wide(planes, at + stride) * weight + row[uint64(b + 1)], odd)
    return maximum(even, odd)


@inline
def _best_over_list(problem: Problem, row: Array, plane: int, weight: float, best: Array) -> None:
    """The same for all places, from a sparse target's edges."""
    target = problem.target
    for block in _wide_blocks(problem):
        store(best, block * WIDEST, full_wide(NEVER))
    for at in span(1, target.edges[0, 0] + 1):
        b, a = target.edges[at, 1], target.edges[at, 2]
        value = target.edge_values[at] * np.float32(target.edges[at, 0] == plane)
        best[a] = max(best[a], value * weight + row[b])


@inline
def _send(problem: Problem, guide: Guide, term: int, reverse: int) -> None:
    """Tell the neighbour of `term`, for each of its places, the best that this side can do."""
    walker, stride, listed = problem.walker, problem.stride, problem.target.edges[0, 0] > 0
    receiver, sender, top = walker.neighbours[term], walker.neighbours[reverse], full_wide(NEVER)
    for block in _wide_blocks(problem):
        a = block * WIDEST
        own = _net_belief(problem, guide, sender, a) - load_wide(guide.messages, term * stride + a)
        store(guide.row, a, own)
        top = maximum(top, own)
    peak, plane, weight = greatest(top), walker.planes[term], walker.weights[reverse]
    if listed:
        _best_over_list(problem, guide.row, plane, weight, guide.demand)
    for block in _wide_blocks(problem):
        a = block * WIDEST
        best = (
            load_wide(guide.demand, a)
            if listed
            else _best_over_plane(problem, guide.row, plane, weight, a)
        )
        message = maximum(best - peak, 0.0) * _DAMPING
        change = message - load_wide(guide.messages, reverse * stride + a)
        store(guide.messages, reverse * stride + a, message)
        at = receiver * stride + a
        store(guide.beliefs, at, load_wide(guide.beliefs, at) + change)


@inline
def _list_edges(problem: Problem, guide: Guide) -> int:
    """Each edge once, as the term that leads back to the earlier end, in the order of the tour."""
    walker, n, count = problem.walker, problem.n, uint64(0)
    cursors = guide.ranks
    for i in span(0, n):
        cursors[i] = walker.starts[i]
    for term in span(0, walker.starts[n]):  # rows are sorted by neighbour
        guide.reverse_terms[term] = cursors[walker.neighbours[term]]
        cursors[walker.neighbours[term]] += 1
    for visit in span(0, n):
        guide.ranks[guide.tour[visit]] = visit
    for visit in span(0, n):
        for term in terms_of(walker, guide.tour[visit]):
            guide.earlier_terms[count] = term
            count += uint64(guide.ranks[walker.neighbours[term]] < visit)
    return int64(count)


@inline
def _propagate(problem: Problem, guide: Guide) -> None:
    """Max-sum messages up the tour and down again: exact on a tree, if places could be shared."""
    walker, n, m, stride = problem.walker, problem.n, problem.m, problem.stride
    for block in _wide_blocks(problem):
        a = block * WIDEST
        real = lane_numbers(full_wide(0)) + a < m
        for i in span(0, n):
            own = load_wide(walker.gains, i * stride + a) + load_wide(guide.bias, i * stride + a)
            store(guide.beliefs, i * stride + a, where(real, own, -1e4))
        for term in span(0, walker.starts[n]):
            store(guide.messages, term * stride + a, full_wide(0.0))
    edges = _list_edges(problem, guide)
    for sweep in span(0, 2):
        upwards = sweep == 0
        for at in span(0, edges):
            term = guide.earlier_terms[uint64(edges - 1 - at if upwards else at)]
            reverse = guide.reverse_terms[term]
            _send(problem, guide, term if upwards else reverse, reverse if upwards else term)
        _adjust_prices(problem, guide)


@inline
def can_inform(problem: Problem) -> bool:
    n, m = problem.n, problem.m
    affordable = n * m * m <= _MOST_WORK or problem.target.edges[0, 0] > 0
    sparse = problem.walker.starts[n] <= (_TREE_TERMS if n < LARGE else _MOST_TERMS) * n
    return affordable and sparse and (n >= _FEWEST or m > WIDEST)


@inline
def set_guide(problem: Problem, guide: Guide, informed: bool) -> None:
    """Set the bias, and if `informed` the messages, which follow the current tour."""
    _bias_by_stars(problem, guide)
    if informed:
        _propagate(problem, guide)
    for block in span(0, problem.stride // WIDTH):
        a = block * WIDTH
        real = lane_numbers(full_block(0)) + a < problem.m
        prices = where(real, load_block(guide.prices, a) * (_PRICE_SHARE if informed else 1.0), 0.0)
        for i in span(0, problem.n):
            at = i * problem.stride + a
            store(guide.bias, at, load_block(guide.bias, at) - prices)
