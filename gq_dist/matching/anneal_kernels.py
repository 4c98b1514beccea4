"""The solver for dense graphs: repeated linear assignment, then annealing over exchanges.

Both work on one table of *offers*: what each walker vertex would gain on each target vertex while
all others stay. An exchange is then judged in constant time, and only an accepted one costs more.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import int64, uint64

from gq_dist.graphs.sort_kernels import Array, scramble
from gq_dist.jit import inline, step
from gq_dist.matching.assignment_kernels import Assignment, assign
from gq_dist.matching.chance import TABLE_MASK, advance, below, exponential_table
from gq_dist.matching.cost_kernels import carry
from gq_dist.matching.loops import span
from gq_dist.matching.problem_kernels import Problem, add_row, clear, padded, stride_of, terms_of
from gq_dist.matching.simd import WIDTH, aligned_empty, load_block, store

_TIE = np.float32(1e-4)
HOT, COLD = 1.0, 0.2  # losses to accept in a sweep, for each vertex
_CONTROL = 0.3  # the most that the temperature changes in a sweep
_SWEEPS_PER_RUN = 60
_MOST_DESCENTS = 30


class Annealing(NamedTuple):
    """Walker vertex n is nobody, with whom a vertex exchanges to get a free or the null place."""

    offers: Array
    overlaps: Array  # what the offers miss of an exchange of two walker vertices
    images: Array
    taken: Array
    thresholds: Array

    @classmethod
    def allocate(cls, order: int) -> "Annealing":
        size = (order + 1) * padded(order)
        offers, overlaps = (aligned_empty(size, np.float32) for _ in range(2))
        images, taken = np.empty((2, order + 1), np.uint32)
        return cls(offers, overlaps, images, taken, exponential_table())


@inline
def _set_overlaps(problem: Problem, work: Annealing, i: int) -> None:
    target, walker, n, _, stride, _ = problem
    a = work.images[i]
    for term in terms_of(walker, i):
        work.overlaps[uint64(i * (n + 1) + walker.neighbours[term])] = 0
    for term in terms_of(walker, i):
        j, plane = walker.neighbours[term], walker.planes[term]
        both = walker.weights[term] + walker.reverse_weights[term]
        at = uint64(i * (n + 1) + j)
        work.overlaps[at] += both * target.planes[uint64(plane + a * stride + work.images[j])]
        work.overlaps[uint64(j * (n + 1) + i)] = work.overlaps[at]


@step
def _set_offers(problem: Problem, work: Annealing) -> float:
    """Compute the offers afresh, and return the mapping's score."""
    target, walker, n, _, stride, _ = problem
    clear(work.offers, 0, (n + 1) * stride)
    score = 0.0
    for i in span(0, n):
        add_row(work.offers, i * stride, 1.0, walker.gains, i * stride, stride)
        for term in terms_of(walker, i):
            row = walker.planes[term] + work.images[walker.neighbours[term]] * stride
            add_row(work.offers, i * stride, walker.weights[term], target.planes, row, stride)
        own = i * stride + work.images[i]
        score += (np.float64(work.offers[own]) + walker.gains[own]) / 2
    return score


@inline
def _move(problem: Problem, work: Annealing, i: int, a: int) -> None:
    target, walker, _, _, stride, _ = problem
    old_row, new_row = work.images[i] * stride, a * stride
    for block in span(0, stride // WIDTH):
        for term in terms_of(walker, i):
            plane = walker.planes[term] + block * WIDTH
            change = load_block(target.planes, plane + new_row) - load_block(
                target.planes, plane + old_row
            )
            at = walker.neighbours[term] * stride + block * WIDTH
            store(
                work.offers, at, load_block(work.offers, at) + walker.reverse_weights[term] * change
            )
    work.images[i] = a


@inline
def _exchange(problem: Problem, work: Annealing, i: int, other: int, a: int) -> None:
    """Put i on a, and a's owner where i was."""
    old = work.images[i]
    _move(problem, work, i, a)
    if other < problem.n:
        _move(problem, work, other, old)
        _set_overlaps(problem, work, other)
    else:
        work.taken[old] -= 1
        work.taken[a] += 1
    _set_overlaps(problem, work, i)


@inline
def _change(problem: Problem, work: Annealing, i: int, other: int, a: int) -> Any:
    own, theirs, old = i * problem.stride, other * problem.stride, work.images[i]
    change = work.offers[uint64(own + a)] - work.offers[uint64(own + old)]
    change += work.offers[uint64(theirs + old)] - work.offers[uint64(theirs + a)]
    return change + work.overlaps[uint64(i * (problem.n + 1) + other)]


@step
def _sweep(problem: Problem, work: Annealing, temperature: Any, state: Any) -> tuple[float, int]:
    """Try every exchange once. Returns the change of score, and how many losses were accepted."""
    n, m = problem.n, problem.m
    gained, losses = 0.0, 0
    for i in span(0, n):
        state = advance(state)
        offset = below(state, TABLE_MASK)
        for at in span(i + 1, n + (m + 1 if problem.spare or m > n else 0)):
            other, a = int64(at), int64(at - n)
            if at < n:
                a = int64(work.images[at])
            elif work.taken[a] < (problem.spare if a == m else 1):
                other = n
            else:
                continue
            change = _change(problem, work, i, other, a)
            slack = temperature * work.thresholds[uint64((offset + at) & TABLE_MASK)]
            if change + slack > _TIE and a != work.images[i]:
                _exchange(problem, work, i, other, a)
                gained, losses = gained + change, losses + (change < -_TIE)
    return gained, losses


@step
def adopt_assignment(problem: Problem, solved: Assignment, images: Array) -> None:
    for i in span(0, problem.n):
        images[i] = min(solved.columns[i], problem.m)


@step
def reassign(
    problem: Problem, work: Annealing, lap: Assignment, rounds: int, images: Array
) -> None:
    """Move all vertices at once to where the offers add up highest, and keep the best round."""
    n, m, width = problem.n, problem.m, problem.m + min(problem.spare, problem.n)
    carry(images[:n], work.images, True)
    record, stalled = _set_offers(problem, work), 0
    for turn in range(rounds):
        for i in span(0, n):
            for a in span(0, width):
                lap.profits[i * width + a] = work.offers[i * problem.stride + min(int64(a), m)]
        assign(lap, n, width, turn > 0)
        adopt_assignment(problem, lap, work.images)
        score, stalled = _set_offers(problem, work), stalled + 1
        if score > record + _TIE:
            record, stalled = score, 0
            carry(work.images[:n], images, True)
        if stalled == 2:
            return


@step
def _start_from(problem: Problem, work: Annealing, images: Array) -> float:
    carry(images[: problem.n], work.images, True)
    for a in span(0, problem.m + 1):
        work.taken[a] = 0
    clear(work.overlaps, 0, (problem.n + 1) * stride_of(problem.n))
    for i in span(0, problem.n):
        work.taken[images[i]] += 1
        _set_overlaps(problem, work, i)
    return _set_offers(problem, work)


@step
def _descend(problem: Problem, work: Annealing) -> float:
    total = 0.0
    for _ in range(_MOST_DESCENTS):
        gained = _sweep(problem, work, np.float32(0), uint64(0))[0]
        total += gained
        if gained == 0:
            break
    return total


@step
def anneal(problem: Problem, work: Annealing, total_sweeps: int, seed: int, images: Array) -> None:
    """Improve `images` by cooling once or several times.

    The schedule is the number of losses to accept, and the temperature follows it. So it needs no
    knowledge of the weights, and the time hardly depends on them.
    """
    n, state, runs = problem.n, uint64(seed), 1 + total_sweeps // _SWEEPS_PER_RUN
    sweeps = total_sweeps // runs
    record = score = _start_from(problem, work, images)
    typical = 0.0
    for i in range(n):
        other = (i + 1 + n // 2) % n
        typical += abs(_change(problem, work, i, other, int64(work.images[other]))) / n
    for run in range(runs + 1):
        temperature = 0.3 * typical * min(1, sweeps / n) + 1e-3  # melt only what can set again
        for sweep in range(sweeps if run else 0):
            state = scramble(state)
            gained, losses = _sweep(problem, work, np.float32(temperature), state)
            wanted = n * (HOT + (COLD - HOT) * sweep / sweeps)
            temperature *= 1 + _CONTROL * (wanted - losses) / (wanted + losses)
            score += gained
            if score > record + _TIE:
                record = score
                carry(work.images[:n], images, True)
        score += _descend(problem, work)
        if score > record + _TIE:
            record = score
            carry(work.images[:n], images, True)
    if score < record - _TIE:  # the record may have been met in passing
        _start_from(problem, work, images)
        _descend(problem, work)
    carry(work.images[:n], images, True)
