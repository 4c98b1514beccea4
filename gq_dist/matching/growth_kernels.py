"""The solver for sparse graphs: grow a mapping along the walker's edges, then regrow patches of it.

Eight searches, the *chains*, visit the walker's vertices in the same order, each with a mapping of
its own. A step puts one vertex on the free target vertex where gain, bias and noise add up highest.
A chain keeps a regrown patch unless it is worse. Chains that fall behind copy the leader.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import uint64

from gq_dist.graphs.sort_kernels import Array, scramble
from gq_dist.jit import inline
from gq_dist.matching.chance import TABLE_MASK, advance, below
from gq_dist.matching.guide_kernels import (
    NEVER,
    Guide,
    can_inform,
    draw_tour,
    index_mask,
    prospect,
    set_guide,
    tagged,
)
from gq_dist.matching.loops import span
from gq_dist.matching.problem_kernels import Problem, padded, terms_of
from gq_dist.matching.simd import (
    CHAINS,
    WIDEST,
    WIDTH,
    aligned_empty,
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

PATCH = 8
_BUILD_SHARE = 0.45  # of the steps; these start from nothing
_LAG = 2.0  # times the root of the order: how far a chain may trail at first
_TIE = np.float32(1e-4)


class Chains(NamedTuple):
    """Arrays of chain vectors, then what all chains share."""

    images: Array
    rows: Array  # image times stride; the null row while a vertex is lifted
    free: Array  # a bit for each target vertex, 32 to a word
    kept_images: Array  # as they were before the patch
    kept_free: Array
    offers: Array  # the true gains of one step, by block, then chain
    lifted: Array
    guide: Guide

    @classmethod
    def allocate(cls, order: int) -> "Chains":
        stride = padded(order)
        integers: list[Any] = [aligned_empty(CHAINS * stride, np.int32) for _ in range(5)]
        return cls._make(
            [
                *integers,
                aligned_empty(CHAINS * stride, np.float32),
                np.empty(stride, np.float32),
                Guide.allocate(order),
            ]
        )


@inline
def _words(problem: Problem) -> Any:
    return span(0, (problem.stride + 31) >> 5)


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
    chains.lifted[i] = 1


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
def _choose(
    problem: Problem, chains: Chains, i: int, informed: bool, mask: int, offset: int
) -> tuple[Any, Any]:
    """Each chain's place for vertex i, and its true gain."""
    target, walker, _, _, stride, _ = problem
    top, noise = full_bundle(NEVER), chains.guide.informed_noise if informed else chains.guide.noise
    for block in span(0, stride // WIDTH):
        a = block * WIDTH
        offers = full_bundle(-0.0) + load_block(walker.gains, i * stride + a)
        bias = load_block(chains.guide.bias, i * stride + a)
        for term in terms_of(walker, i):
            j, plane, weight = walker.neighbours[term], walker.planes[term], walker.weights[term]
            offers += weight * load_rows(target.planes, plane + a, chains.rows, j * CHAINS)
            bias += chains.lifted[j] * prospect(problem, chains.guide, informed, term, a)
        at = (a & -WIDEST) * CHAINS + (a & (WIDEST - 1))
        store(chains.offers, at, offers)
        noisy = offers + (load_bundle(noise, (offset + at) & TABLE_MASK) + bias)
        free = load_flags(chains.free, (a >> 5) * CHAINS, a & 31)
        top = maximum(where(free, tagged(noisy, a, mask), NEVER), top)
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


@inline
def grow(
    problem: Problem, chains: Chains, steps: int, warm: bool, seed: int, images: Array
) -> None:
    """Write the best mapping of about `steps` steps to `images`. A warm search starts from it."""
    n, mask, state = problem.n, index_mask(problem.m), scramble(seed)
    score, spare = full_chains(NEVER), full_chains(problem.spare)
    if warm:
        score, spare = _adopt(problem, chains, images)
    draw_tour(problem, chains.guide, below(state, TABLE_MASK))
    informed = can_inform(problem)
    set_guide(problem, chains.guide, informed)
    builds = 0 if warm else max(_BUILD_SHARE * steps, 2 * n)
    done, toured, lag = 0, 0, _LAG * np.sqrt(n) / steps
    while done < steps:
        building = n <= PATCH or done < builds
        state = advance(state)
        # A tiny graph gains as much from its last tour in reverse as from a new one.
        if done - toured >= (2 * n if n <= PATCH else n if building else 5 * n):
            draw_tour(problem, chains.guide, below(state, TABLE_MASK))
            state, toured = advance(state), done
        for word in _words(problem):
            store(chains.kept_free, word * CHAINS, load_chains(chains.free, word * CHAINS))
        if building:
            patch, backwards = chains.guide.tour[:n], done > toured
            new_score, new_spare = full_chains(0.0), full_chains(problem.spare)
            _lift_all(problem, chains)
        else:
            start = below(state, 2 * n)
            patch, backwards = chains.guide.tour[start >> 1 : (start >> 1) + PATCH], start & 1 == 1
            new_score, new_spare = score, spare
            for at in span(0, PATCH):
                new_score, new_spare = _lift(problem, chains, patch[at], new_score, new_spare)
        for at in span(0, len(patch)):
            state = advance(state)
            i = patch[uint64(len(patch) - 1 - at if backwards else at)]
            chosen, gain = _choose(
                problem, chains, i, informed, mask, below(state, TABLE_MASK) & -WIDEST
            )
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
        images[i] = chains.images[uint64(i * CHAINS + leader)]
