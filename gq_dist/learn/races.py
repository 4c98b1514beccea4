"""How much aligning each kind of labelling gets. Budgets are in multiples of the default effort."""

from gq_dist.matching.efforts import Effort, budget_of
from gq_dist.quantize.encoder import Race, Stage

GLANCE = 0.25  # enough to tell near from far
_ANY = 1e30  # a margin that drops nobody


def training_race(effort: Effort, width: int) -> Race:
    scale = budget_of(effort)
    return Race(width, GLANCE * max(1.0, scale / 2), (Stage(2, 0.15, 0.8 * scale),))


def labelling_race(effort: Effort, width: int, care: float = 1.0) -> Race:
    """`care` raises the budgets, and the number of code graphs that get them."""
    scale = budget_of(effort) * care
    if effort == "exact":
        return Race(width, scale, exact=True)
    return Race(width, 0.4 * scale, (Stage(round(3 + care), 0.08 + 0.05 * care, 1.2 * scale),))


def full_search(k: int) -> Race:
    """The yardstick. It cuts by rank alone: with heavy-tailed weights a glance can be far off."""
    stages = Stage(32, _ANY, budget_of("default")), Stage(10, _ANY, budget_of("best"))
    return Race(k, GLANCE, stages)
