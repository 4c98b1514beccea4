"""Which solver a pair gets, and for how long. It follows from the two graphs alone."""

import numpy as np
from numba import int64, uint64

from gq_dist.jit import inline
from gq_dist.matching.cost_kernels import Rows, order_of, term_count
from gq_dist.matching.efforts import ANY_SOLVER, EXCHANGES, GROWTH, Search
from gq_dist.matching.growth_kernels import PATCH
from gq_dist.matching.guide_kernels import LARGE, can_inform
from gq_dist.matching.loops import span
from gq_dist.matching.problem_kernels import Problem

_FEW_WEIGHTED = 12  # vertices; growth's noise hides light edges, and exchanges are cheap here


@inline
def growth_steps(x: Rows, y: Rows, problem: Problem, pairs: int, budget: float) -> int:
    """A round places every vertex once."""
    n, m = problem.n, problem.m
    if n <= PATCH:
        return n * max(1, min(int64(4 * budget), 18) * max(1, min(m // 12, 4)))
    if can_inform(problem):
        rounds = min(max(6.0, 0.25 * np.sqrt(n * m)), 25.0)
    else:
        rounds = min(0.46 * np.sqrt(n * m) * min(max(1, pairs / (3.5 * n)), 2.4), 40.0)
    if term_count(y) * n > 2 * term_count(x) * m:
        rounds *= 1.2  # the graded edges of a mean graph hide the optimum better
    return max(1, int64(budget * rounds * n))


@inline
def _is_weighted(x: Rows) -> bool:
    """Whether the edges' values mostly differ, as weights do and labels do not."""
    terms, changes, last = 0, 0, 0.0
    for i in span(0, order_of(x)):
        for term in span(x.edge_starts[i], x.starts[uint64(i + 1)]):
            terms, changes, last = terms + 1, changes + (x.values[term] != last), x.values[term]
    return 2 * changes > terms + 2


@inline
def _has_hubs(x: Rows) -> bool:
    total = squares = 0
    for i in span(0, order_of(x)):
        terms = x.starts[uint64(i + 1)] - x.edge_starts[i]
        total, squares = total + terms, squares + terms * terms
    return order_of(x) * squares > 1.6 * total * total


@inline
def solvers_for(x: Rows, pairs: int, search: Search) -> tuple[bool, bool]:
    """Whether to grow and whether to exchange, for a walker with so many adjacent pairs."""
    growing, exchanging = _suitable_solvers(x, pairs, search.budget)
    if search.solver == ANY_SOLVER:
        return growing, exchanging
    return growing and search.solver == GROWTH, search.solver == EXCHANGES


@inline
def _suitable_solvers(x: Rows, pairs: int, budget: float) -> tuple[bool, bool]:
    """Doubtful cases get both, and more of them do above the default effort."""
    n, thorough = order_of(x), budget > 1
    if (pairs >= 4 * n or n <= _FEW_WEIGHTED or thorough) and _is_weighted(x):
        return pairs < (16 if thorough else 4) * n, True
    if pairs >= 24 * n:
        return thorough, True
    if n >= LARGE and (thorough or pairs > 9 * n):
        return True, True
    return True, n >= 32 and _has_hubs(x)
