"""How hard the solvers try. Budgets count steps, never seconds, so results are reproducible."""

from typing import Literal, NamedTuple

from gq_dist.errors import InputError

Effort = Literal["fast", "default", "best", "exact"]
ANY_SOLVER, GROWTH, EXCHANGES = range(3)  # growth asked for by name ends with a descent


class Search(NamedTuple):
    """What the pair kernel is asked to do."""

    budget: float  # in multiples of the default effort; 0 only computes the given mappings' costs
    order: int = 0  # 0 lets any vertex stay unmatched
    given: bool = False  # whether the pairs come with mappings, which only better ones replace
    warm: bool = False  # whether the search starts from those
    seed: int = 0
    solver: int = ANY_SOLVER
    contrast: float = 1.0  # of gains, against the noise that growth adds to them


BUDGETS = {"fast": 0.3, "default": 1.0, "best": 6.0, "exact": 6.0}


def budget_of(effort: str) -> float:
    if not isinstance(effort, str) or effort not in BUDGETS:
        raise InputError(f"effort must be one of {', '.join(BUDGETS)}, not {effort!r}.")
    return BUDGETS[effort]
