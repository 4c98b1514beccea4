"""Sums of floats without rounding, so that no order or grouping of additions can change them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod

import numpy as np

from gq_dist.graphs.features import Floats
from gq_dist.graphs.ragged import Integers

_DIGIT_BITS = 30  # 64-bit digits then hold the sum of 2**33 values


@dataclass(frozen=True, eq=False)
class ExactSums:
    """One sum for each distinct column of `keys`, in lexicographic order.

    `digits[d]` counts multiples of `2 ** (30 * (lowest + d))`.
    """

    keys: Integers
    digits: Integers
    lowest: int

    @classmethod
    def of(cls, keys: Sequence[Integers], values: Floats) -> ExactSums:
        """Keys are small and not negative."""
        rest = np.array(values, np.float64)
        place = int(np.frexp(np.abs(rest).max(initial=0))[1] - 1) // _DIGIT_BITS + 1
        digits = [np.zeros(len(rest), np.int64)][: not rest.any()]
        while rest.any():
            place -= 1
            digit = np.trunc(np.ldexp(rest, -_DIGIT_BITS * place))
            rest -= np.ldexp(digit, _DIGIT_BITS * place)
            digits.insert(0, digit.astype(np.int64))
        return cls._grouped(np.array(keys, np.int32), np.array(digits), place)

    @classmethod
    def combine(cls, parts: Sequence[ExactSums]) -> ExactSums:
        lowest = min(part.lowest for part in parts)
        height = max(part.lowest + len(part.digits) for part in parts) - lowest
        digits = [
            np.pad(part.digits, [(below, height - below - len(part.digits)), (0, 0)])
            for part in parts
            for below in [part.lowest - lowest]
        ]
        return cls._grouped(np.hstack([part.keys for part in parts]), np.hstack(digits), lowest)

    @classmethod
    def _grouped(cls, keys: Integers, digits: Integers, lowest: int) -> ExactSums:
        if len(keys) == 1 and keys.max(initial=0) < keys.size:  # so few need no sorting
            used = np.flatnonzero(np.bincount(keys[0]))
            totals = np.zeros((len(digits), used[-1] + 1), np.int64)
            for total, digit in zip(totals, digits, strict=True):
                np.add.at(total, keys[0], digit)
            return cls(used[None].astype(keys.dtype), totals[:, used], lowest)
        order, starts = groups_of(keys)
        return cls(keys[:, order[starts]], np.add.reduceat(digits[:, order], starts, 1), lowest)

    @property
    def values(self) -> Floats:
        total = np.zeros(self.keys.shape[1])
        for place, digit in enumerate(self.digits, self.lowest):
            total += np.ldexp(digit.astype(np.float64), _DIGIT_BITS * place)
        return total

    def dense(self, length: int) -> Floats:
        """The sums of a single key, indexed by it."""
        return np.bincount(self.keys[0], self.values, length).astype(np.float64)


def groups_of(keys: Integers) -> tuple[Integers, Integers]:
    """An order that sorts the columns of `keys`, and where each run of equal ones starts in it."""
    sizes = (keys.max(axis=1, initial=0).astype(np.int64) + 1).tolist()
    if prod(sizes) < 2**63:
        flat = np.ravel_multi_index(tuple(keys), sizes)
        order = np.argsort(flat)
        return order, np.flatnonzero(np.diff(flat[order], prepend=-1))
    order = np.lexsort(keys[::-1])
    return order, np.flatnonzero(np.diff(keys[:, order], prepend=-1).any(axis=0))
