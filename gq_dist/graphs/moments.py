"""Means and variances from exact sums, so that they do not depend on the order of the values."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from gq_dist.graphs.table import Numbers

_BITS = 1074  # every float is a whole multiple of 2 ** -1074
_FEW, _AT_ONCE = 512, 1 << 15
_SPLITTER = 2.0**27 + 1


class Moments(NamedTuple):
    """For each component of a vector, its sum and its sum of squares in units of 2 ** -1074."""

    rows: int
    sums: tuple[int, ...]
    squares: tuple[int, ...]

    @classmethod
    def of(cls, values: Numbers) -> Moments:
        # Veltkamp's split into two halves of 26 bits, whose products need no rounding.
        spread = values.T * _SPLITTER
        high = spread - (spread - values.T)
        low = values.T - high
        terms = zip(high * high, 2 * high * low, low * low, strict=True)
        return cls(
            len(values),
            tuple(_exact_sum(_condensed(component)) for component in values.T),
            tuple(_exact_sum(_condensed(np.concatenate(parts))) for parts in terms),
        )

    def merged(self, other: Moments) -> Moments:
        return Moments(
            self.rows + other.rows,
            tuple(map(sum, zip(self.sums, other.sums, strict=True))),
            tuple(map(sum, zip(self.squares, other.squares, strict=True))),
        )

    @property
    def mean(self) -> tuple[float, ...]:
        return tuple(total / (self.rows << _BITS) for total in self.sums)

    @property
    def variance(self) -> float:
        """The mean squared distance from the mean, rounded once."""
        spread = (self.rows * sum(self.squares) << _BITS) - sum(s * s for s in self.sums)
        return spread / (self.rows**2 << 2 * _BITS)


def _condensed(terms: Numbers) -> list[float]:
    """Few terms with the same sum. Halves of mantissas with one exponent add without rounding."""
    if len(terms) < _FEW:
        return terms.tolist()
    found = []
    for start in range(0, len(terms), _AT_ONCE):
        mantissas, exponents = np.frexp(terms[start : start + _AT_ONCE])
        least, high = exponents.min(), np.trunc(mantissas * 2.0**26) / 2.0**26
        for half in (high, mantissas - high):
            sums = np.bincount(exponents - least, half)
            used = np.flatnonzero(sums)
            found += np.ldexp(sums[used], used + least).tolist()
    return found


def _exact_sum(terms: list[float]) -> int:
    """`fsum` rounds only its result, so taking that away repeatedly leaves nothing over."""
    total = 0
    while rounded := math.fsum(terms):
        numerator, denominator = rounded.as_integer_ratio()
        total += numerator << _BITS + 1 - denominator.bit_length()
        terms.append(-rounded)
    return total
