"""The solver for sparse graphs: grow a mapping along the walker's edges, then regrow patches of it.

Eight searches, the *chains*, visit the walker's vertices in the same order, each with a mapping of
its own. A step puts one vertex on the free target vertex where gain, bias and noise add up highest.
A chain keeps a regrown patch unless it is worse. Chains that fall behind copy the leader.
"""

from typing import Any, NamedTuple

import numpy as np

from gq_dist.graphs.sort_kernels import Array, scramble
from gq_dist.jit import inline, step
from gq_dist.matching.chance import TABLE_MASK, advance, below, gumbel_table
from gq_dist.matching.efforts import Search
from gq_dist.matching.loops import span
from gq_dist.matching.problem_kernels import MAXIMA_ROW, SUMS_ROW, Problem, padded, terms_of
from gq_dist.matching.simd import (
    CHAINS,
    WIDEST,
    WIDTH,
    aligned_empty,
    full_block,
    full_bundle,
    full_chains,
    gather,
    greatest,
    greatest_by_chain,
    lane_numbers,
    load_block,
    load_bundle,
    load_chains,
    load_flags,
    load_rows,
    maximum,
    reinterpret,
    store,
    where,
)

# Gains are in units of a typical cell. The optimum is broad around all of these values.
NOISE = 0.21
LOOKAHEAD = 0.2  # the credit for an edge to a vertex that is not placed yet
STAR_BIAS = 0.2  # the credit for a like neighbourhood
STAR_PRICE, MEAN_PRICE, PEAK_PRICE = 0.44, 0.5, 0.13  # the charge for a vertex that others want
BUILD_SHARE = 0.37  # of the steps, which start from nothing
PATCH = 8
LAG = 2.0  # times the root of the order: how far a chain may trail at first
TOUR_LINK, TOUR_DEGREE = 2.4, -0.55
_TIE = np.float32(1e-4)
_NEVER = np.float32(-1e30)


class Chains(NamedTuple):
    """Arrays of chain vectors, then what all chains share."""

    images: Array
    rows: Array  # image times stride; the null row while a vertex is lifted
    free: Array  # a bit for each target vertex, 32 to a word
    kept_images: Array  # as they were before the patch
    kept_free: Array
    offers: Array  # the true gains of one step, by block, then chain
    lifted: Array
    bias: Array
    noise: Array
    tour: Array  # an order of the walker's vertices, twice over
    urgency: Array

    @classmethod
    def allocate(cls, order: int) -> "Chains":
        stride = padded(order)
        return cls(
            *(aligned_empty(CHAINS * stride, np.int32) for _ in range(5)),
            aligned_empty(CHAINS * stride, np.float32),
            np.empty(stride, np.float32),
            aligned_empty(order * stride, np.float32),
            gumbel_table(NOISE),
            np.empty(2 * order, np.uint32),
            aligned_empty(stride, np.float32),
        )


@inline
def _index_mask(count: int) -> int:
    mask = WIDEST - 1
    while mask < count:
        mask = 2 * mask + 1
    return mask


@inline
def _tagged(values: Any, first: int, mask: int) -> Any:
    """With each lane's vertex in the low bits, so that one maximum finds value and vertex."""
    return reinterpret((reinterpret(values) & ~mask) | (lane_numbers(values) + first))


@inline
def _words(problem: Problem) -> Any:
    return span(0, (problem.stride + 31) >> 5)


@inline
def _set_bias(problem: Problem, chains: Chains) -> None:
    target, walker, n, m, stride, _ = problem
    per_degree = np.float32(n / max(n, walker.starts[n]))
    for block in span(0, stride // WIDTH):
        a = block * WIDTH
        total, peak = full_block(0.0), full_block(_NEVER)
        for i in span(0, n):
            star = full_block(0.0)
            for term in terms_of(walker, i):
                sums = load_block(target.planes, walker.planes[term] + (m + SUMS_ROW) * stride + a)
                star += walker.weights[term] * sums
            star *= per_degree
            store(chains.bias, i * stride + a, star * STAR_BIAS)
            worth = load_block(walker.gains, i * stride + a) + star * STAR_PRICE
            total, peak = total + worth, maximum(peak, worth)
        price = total * (MEAN_PRICE / n) + peak * PEAK_PRICE
        for i in span(0, n):
            store(chains.bias, i * stride + a, load_block(chains.bias, i * stride + a) - price)


@inline
def _draw_tour(problem: Problem, chains: Chains, offset: int) -> None:
    """Visit next the vertex with the most visited neighbours; of those, rather one with few."""
    walker, n, urgency = problem.walker, problem.n, chains.urgency
    blocks, mask = (n + WIDTH - 1) // WIDTH, _index_mask(n)
    per_term = np.float32(TOUR_DEGREE * n / max(n, walker.starts[n]))
    store(urgency, (blocks - 1) * WIDTH, full_block(_NEVER))
    for i in span(0, n):
        terms = np.float32(walker.starts[np.uint64(i + 1)] - walker.starts[i])
        urgency[i] = chains.noise[np.uint64((offset + i) & TABLE_MASK)] + per_term * terms
    for visit in span(0, n):
        top = full_block(_NEVER)
        for block in span(0, blocks):
            top = maximum(top, _tagged(load_block(urgency, block * WIDTH), block * WIDTH, mask))
        i = np.uint64(np.float32(greatest(top)).view(np.int32) & mask)
        chains.tour[visit] = chains.tour[np.uint64(visit + n)] = i
        urgency[i] = _NEVER
        for term in terms_of(walker, i):
            urgency[walker.neighbours[term]] += np.float32(TOUR_LINK)


@inline
def _set_images(problem: Problem, chains: Chains, i: int, images: Any) -> None:
    store(chains.images, i * CHAINS, images)
    store(chains.rows, i * CHAINS, images * problem.stride)


@inline
def _toggle_free(problem: Problem, chains: Chains, images: Any, spare: Any) -> None:
    """The null vertex is taken only while no spare one is left."""
    bits = where((images != problem.m) | (spare == 0), full_chains(1) << (images & 31), 0)
    for word in _words(problem):
        toggled = where((images & -32) == word * 32, bits, 0)
        store(chains.free, word * CHAINS, load_chains(chains.free, word * CHAINS) ^ toggled)


@inline
def _mark_lifted(problem: Problem, chains: Chains, i: int) -> None:
    store(chains.kept_images, i * CHAINS, load_chains(chains.images, i * CHAINS))
    store(chains.rows, i * CHAINS, full_chains(problem.m * problem.stride))
    chains.lifted[i] = LOOKAHEAD


@inline
def _lift_all(problem: Problem, chains: Chains) -> None:
    for i in span(0, problem.n):
        _mark_lifted(problem, chains, i)
    for word in _words(problem):
        count = min(max(problem.m + (problem.spare > 0) - 32 * word, 0), 32)
        store(chains.free, word * CHAINS, full_chains((1 << count) - 1))


@inline
def _gain_of(problem: Problem, chains: Chains, i: int, images: Any) -> Any:
    walker = problem.walker
    gain = gather(walker.gains, i * problem.stride, images)
    for term in terms_of(walker, i):
        cells = load_chains(chains.rows, walker.neighbours[term] * CHAINS) + images
        gain += walker.weights[term] * gather(problem.target.planes, walker.planes[term], cells)
    return gain


@inline
def _lift(problem: Problem, chains: Chains, i: int, score: Any, spare: Any) -> tuple[Any, Any]:
    images = load_chains(chains.images, i * CHAINS)
    _mark_lifted(problem, chains, i)
    _toggle_free(problem, chains, images, spare)
    return score - _gain_of(problem, chains, i, images), where(
        images == problem.m, spare + 1, spare
    )


@inline
def _put(problem: Problem, chains: Chains, i: int, images: Any, spare: Any) -> Any:
    _set_images(problem, chains, i, images)
    chains.lifted[i] = 0
    spare = where(images == problem.m, spare - 1, spare)
    _toggle_free(problem, chains, images, spare)
    return spare


@inline
def _choose(problem: Problem, chains: Chains, i: int, mask: int, offset: int) -> tuple[Any, Any]:
    """Each chain's place for vertex i, and its true gain."""
    target, walker, _, m, stride, _ = problem
    top = full_bundle(_NEVER)
    for block in span(0, stride // WIDTH):
        a = block * WIDTH
        offers = full_bundle(-0.0) + load_block(walker.gains, i * stride + a)
        bias = load_block(chains.bias, i * stride + a)
        for term in terms_of(walker, i):
            j, plane, weight = walker.neighbours[term], walker.planes[term], walker.weights[term]
            offers += weight * load_rows(target.planes, plane + a, chains.rows, j * CHAINS)
            maxima = load_block(target.planes, plane + (m + MAXIMA_ROW) * stride + a)
            bias += (weight * chains.lifted[j]) * maxima
        at = (a & -WIDEST) * CHAINS + (a & (WIDEST - 1))
        store(chains.offers, at, offers)
        noisy = offers + (load_bundle(chains.noise, (offset + at) & TABLE_MASK) + bias)
        free = load_flags(chains.free, (a >> 5) * CHAINS, a & 31)
        top = maximum(where(free, _tagged(noisy, a, mask), _NEVER), top)
    images = reinterpret(greatest_by_chain(top)) & mask
    at = (images & -WIDEST) * CHAINS + (images & (WIDEST - 1)) + lane_numbers(images) * WIDEST
    return images, gather(chains.offers, 0, at)


@inline
def _undo(problem: Problem, chains: Chains, patch: Array, worse: Any) -> None:
    for at in span(0, len(patch)):
        i = patch[at] * CHAINS
        images = where(worse, load_chains(chains.kept_images, i), load_chains(chains.images, i))
        _set_images(problem, chains, patch[at], images)
    for word in _words(problem):
        at = word * CHAINS
        kept, free = load_chains(chains.kept_free, at), load_chains(chains.free, at)
        store(chains.free, at, where(worse, kept, free))


@inline
def _leader(score: Any) -> int:
    return greatest(where(score == greatest(score), lane_numbers(score), 0))


@inline
def _follow(problem: Problem, chains: Chains, leader: int, behind: Any) -> None:
    for i in span(0, problem.n):
        own = load_chains(chains.images, i * CHAINS)
        _set_images(problem, chains, i, where(behind, chains.images[i * CHAINS + leader], own))
    for word in _words(problem):
        at = word * CHAINS
        own = load_chains(chains.free, at)
        store(chains.free, at, where(behind, chains.free[at + leader], own))


@inline
def _adopt(problem: Problem, chains: Chains, images: Array) -> tuple[Any, Any]:
    _lift_all(problem, chains)
    score, spare = full_chains(0.0), full_chains(problem.spare)
    for i in span(0, problem.n):
        score += _gain_of(problem, chains, i, full_chains(images[i]))
        spare = _put(problem, chains, i, full_chains(images[i]), spare)
    return score, spare


@step
def grow(problem: Problem, chains: Chains, steps: int, search: Search, images: Array) -> None:
    """Write the best mapping of about `steps` steps to `images`. A warm search starts from it."""
    n, mask, warm, state = problem.n, _index_mask(problem.m), search.warm, scramble(search.seed)
    score, spare = full_chains(_NEVER), full_chains(problem.spare)
    if warm:
        score, spare = _adopt(problem, chains, images)
    _set_bias(problem, chains)
    done, toured, lag = 0, -2 * n, LAG * np.sqrt(n) / steps
    while done < steps:
        building = n <= PATCH or (done <= BUILD_SHARE * steps and not warm)
        state = advance(state)
        if building or done - toured >= 2 * n:
            _draw_tour(problem, chains, below(state, TABLE_MASK))
            state, toured = advance(state), done
        for word in _words(problem):
            store(chains.kept_free, word * CHAINS, load_chains(chains.free, word * CHAINS))
        if building:
            patch, backwards = chains.tour[:n], False
            new_score, new_spare = full_chains(0.0), full_chains(problem.spare)
            _lift_all(problem, chains)
        else:
            start = below(state, 2 * n)
            patch, backwards = chains.tour[start >> 1 : (start >> 1) + PATCH], start & 1 == 1
            new_score, new_spare = score, spare
            for at in span(0, PATCH):
                new_score, new_spare = _lift(problem, chains, patch[at], new_score, new_spare)
        for at in span(0, len(patch)):
            state = advance(state)
            i = patch[np.uint64(len(patch) - 1 - at if backwards else at)]
            chosen, gain = _choose(problem, chains, i, mask, below(state, TABLE_MASK) & -WIDEST)
            new_score, new_spare = new_score + gain, _put(problem, chains, i, chosen, new_spare)
        worse = new_score < score - _TIE
        _undo(problem, chains, patch, worse)
        score, spare = where(worse, score, new_score), where(worse, spare, new_spare)
        done += len(patch)
        limit = greatest(score) - np.float32(lag * max(steps - done, 0)) - _TIE
        if not building and greatest(0.0 - score) > -limit:
            leader, behind = _leader(score), score < limit
            _follow(problem, chains, leader, behind)
            spare = where(behind, greatest(where(lane_numbers(spare) == leader, spare, 0)), spare)
            score = where(behind, greatest(score), score)
    leader = _leader(score)
    for i in span(0, n):
        images[i] = chains.images[np.uint64(i * CHAINS + leader)]
