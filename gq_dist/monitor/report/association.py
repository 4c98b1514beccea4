"""How much one thing says about another, from 0 to 1, less what chance alone would give."""

import numpy as np

from gq_dist.graphs.features import Floats
from gq_dist.graphs.ragged import Integers
from gq_dist.quantize.sums import entropy

_SHUFFLED_VALUES = 50_000  # few values are shuffled often, and many only once


def information_share(target: Integers, known: Integers) -> float | None:
    """The share of the target's entropy that `known` removes. None if that cannot be told."""
    random = np.random.default_rng(0)
    shuffles = range(min(50, 1 + _SHUFFLED_VALUES // len(target)))
    by_chance = float(np.mean([_left(random.permutation(target), known) for _ in shuffles]))
    return max(0.0, 1 - _left(target, known) / by_chance) if by_chance > 1e-9 else None


def variance_share(values: Floats, groups: Integers) -> float | None:
    """The adjusted R² of the groups' means. None if that cannot be told."""
    sizes = np.bincount(groups)
    freedom = len(values) - np.count_nonzero(sizes)
    if not freedom or values.min() == values.max():
        return None
    values = values / np.abs(values).max()
    means = np.bincount(groups, values) / np.maximum(sizes, 1)
    return max(0.0, float(1 - ((values - means[groups]) ** 2).sum() / freedom / values.var(ddof=1)))


def _left(target: Integers, known: Integers) -> float:
    """The conditional entropy."""
    pairs = np.unique(known * (target.max() + 1) + target, return_counts=True)[1]
    return entropy(pairs) - entropy(np.bincount(known))
