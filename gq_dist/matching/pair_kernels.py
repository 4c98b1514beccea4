"""Aligns a list of pairs: the one kernel behind every search."""

from typing import NamedTuple

import numpy as np
from numba import int64, uint64

from gq_dist.graphs.prepared import Prepared
from gq_dist.graphs.sort_kernels import Array
from gq_dist.jit import inline, kernel, step
from gq_dist.matching.anneal_kernels import Annealing, adopt_assignment, anneal, reassign
from gq_dist.matching.assignment_kernels import Assignment, assign
from gq_dist.matching.cost_kernels import (
    CostScratch,
    Rows,
    adjacent_pairs,
    carry,
    mapping_cost,
    order_of,
    spare_nulls,
)
from gq_dist.matching.efforts import GROWTH, Search
from gq_dist.matching.growth_kernels import Chains, grow
from gq_dist.matching.loops import span
from gq_dist.matching.offset_kernels import Shifted, without_offset
from gq_dist.matching.pairs import Pairs, oriented, read_mapping, write_mapping
from gq_dist.matching.planning_kernels import growth_steps, solvers_for
from gq_dist.matching.problem_kernels import (
    Problem,
    Target,
    Walker,
    load_walker,
    spread_target,
    stride_of,
)
from gq_dist.matching.star_kernels import Stars, sort_stars, star_profits

_SMALL_SHARE = 0.05  # of a squared length; below it, an offset may be hiding the differences


class Workspace(NamedTuple):
    target: Target
    walker: Walker
    chains: Chains
    annealing: Annealing
    assignment: Assignment
    walker_stars: Stars
    target_stars: Stars
    shifted_walker: Shifted
    shifted_target: Shifted
    cost: CostScratch
    images: Array
    best: Array

    @classmethod
    def allocate(cls, order: int, terms: int, channels: int) -> "Workspace":
        return cls(
            Target.allocate(order, channels),
            Walker.allocate(order, terms),
            Chains.allocate(order),
            Annealing.allocate(order),
            Assignment.allocate(order),
            Stars.allocate(order, terms),
            Stars.allocate(order, terms),
            Shifted.allocate(order, terms),
            Shifted.allocate(order, terms),
            CostScratch.allocate(order),
            *np.empty((2, order), np.int32),
        )


@step
def _exchange(x: Rows, y: Rows, problem: Problem, search: Search, work: Workspace) -> None:
    n, m = problem.n, problem.m
    if not search.warm:
        width = m + min(problem.spare, n)
        sort_stars(x, work.walker_stars)
        sort_stars(y, work.target_stars)
        star_profits(work.walker_stars, n, work.target_stars, m, width, work.assignment.profits)
        assign(work.assignment, n, width, False)
        adopt_assignment(problem, work.assignment, work.images)
    rounds = int64(search.budget * min(n // 32 * 2, 12))
    reassign(problem, work.annealing, work.assignment, rounds, work.images)
    sweeps = int64(search.budget**2 * max(80 / n, 1.5))
    anneal(problem, work.annealing, sweeps, search.seed, work.images)


@inline
def _improve(
    x: Rows, y: Rows, seen: tuple[Rows, Rows], search: Search, work: Workspace, best: tuple
) -> tuple[float, float]:
    """Replace `work.best`, whose cost and inner product are `best`, if a search does better.

    The solvers work on `seen`, whose target is already spread.
    """
    n, m, nulls = order_of(x), order_of(y), 0
    for i in span(0, n if search.warm else 0):
        nulls += work.best[i] < 0
    spare = max(spare_nulls(seen[0], seen[1], search.order), nulls)
    problem, pairs = Problem(work.target, work.walker, n, m, stride_of(m), spare), adjacent_pairs(x)
    load_walker(seen[0], (n + pairs) * search.contrast, problem)
    growing, exchanging = solvers_for(seen[0], pairs, search)
    for solver in span(not growing, 1 + exchanging):
        for i in span(0, n if search.warm else 0):
            work.images[i] = m if work.best[i] < 0 else work.best[i]
        if solver == 0:
            steps = growth_steps(x, y, problem, pairs, search.budget)
            seed = search.seed ^ int64(x.certificate)  # so that graphs do not share their luck
            grow(problem, work.chains, steps, search.warm, seed, work.images)
            if search.solver == GROWTH:
                anneal(problem, work.annealing, 0, search.seed, work.images)
        else:
            _exchange(seen[0], seen[1], problem, search, work)
        for i in span(0, n):
            work.images[i] = -1 if work.images[i] == m else work.images[i]
        found = mapping_cost(x, y, work.images, work.cost)
        if found[0] < best[0]:
            best = found
            carry(work.images[:n], work.best, True)
    return best


@kernel
def align_listed(
    xs: Prepared, ys: Prepared, pairs: Pairs, visits: Array, search: Search, work: Workspace
) -> None:
    """Align the pairs in `visits`. Successive ones with the same target share its spreading."""
    spread = uint64(0)  # the certificate of the graph in `work.target`
    for pair in visits:
        x, y, forward = oriented(xs, ys, pairs, pair)
        n, m, best = order_of(x), order_of(y), (np.inf, 0.0)
        searching = search.budget > 0 and x.squared_length > 0 and y.squared_length > 0
        if search.budget > 0 and (not searching or x.certificate == y.certificate):
            for i in span(0, n):
                work.best[i] = int64(i) if i < m else -1
            best = mapping_cost(x, y, work.best, work.cost)
        if search.given and best[0] > 0:
            read_mapping(pairs, pair, forward, work.best[:n])
            best = mapping_cost(x, y, work.best, work.cost)
        seen = x, y
        for attempt in span(0, 2 * (searching and best[0] > 0)):
            if attempt:
                if n != m or n < 2 or not 0 < best[0] < _SMALL_SHARE * x.squared_length:
                    break
                seen = (
                    without_offset(x, work.shifted_walker),
                    without_offset(y, work.shifted_target),
                )
                if not 0 < seen[0].squared_length < 4 * _SMALL_SHARE * x.squared_length:
                    break
                if seen[1].squared_length == 0:
                    break
            if attempt or spread != y.certificate:
                spread_target(seen[1], work.target)
                spread = uint64(0) if attempt else y.certificate
            best = _improve(x, y, seen, search, work, best)
        write_mapping(pairs, pair, forward, work.best[:n])
        pairs.costs[pair], pairs.kernels[pair] = best
