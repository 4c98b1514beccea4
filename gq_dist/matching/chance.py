"""The solvers' random numbers. They depend on a search's seed alone, so it is reproducible."""

from functools import cache
from typing import Any

import numpy as np

from gq_dist.graphs.sort_kernels import Array
from gq_dist.jit import inline
from gq_dist.matching.simd import CHAINS, WIDEST, aligned_empty

TABLE_MASK = 2047  # a bundle may be read from any offset up to this
_MULTIPLIER = np.uint64(6364136223846793005)
_HALF = np.uint64(32)


@inline
def advance(state: Any) -> Any:
    return state * _MULTIPLIER + np.uint64(1)


@inline
def below(state: Any, limit: int) -> Any:
    return np.int64(((state >> _HALF) * np.uint64(limit)) >> _HALF)


@cache
def exponential_table() -> Array:
    return _table(_exponential())


@cache
def gumbel_table(scale: float) -> Array:
    """Adding these to gains and taking the greatest samples in proportion to exp(gain / scale)."""
    return _table(-scale * np.log(_exponential()))


def _exponential() -> Array:
    # RandomState's stream is frozen, unlike a Generator's.
    return -np.log(np.random.RandomState(0).random_sample(TABLE_MASK + 1 + CHAINS * WIDEST))


def _table(values: Array) -> Array:
    """Rounded far above the last digits of `log`, which differ between CPUs."""
    table = aligned_empty(len(values), np.float32)
    table[:] = np.round(values * 2**14) / 2**14
    return table
