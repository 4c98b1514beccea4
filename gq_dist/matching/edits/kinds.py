"""The distinct contents of cells, as far as the costs can tell them apart, and their prices."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import fsum

import numpy as np

from gq_dist.graphs.features import Floats
from gq_dist.graphs.ragged import Integers, join_offsets, owners, select
from gq_dist.matching.edits.costs import Prices
from gq_dist.matching.edits.values import Hashes, Values, scrambled


@dataclass(frozen=True, eq=False)
class Kinds:
    """Kind c is the rows of `values` from `offsets[c]`: one, or several for parallel edges."""

    prices: Prices
    values: Values
    offsets: Integers

    @classmethod
    def concatenate(cls, parts: Sequence[Kinds]) -> Kinds:
        values = Values.concatenate([part.values for part in parts])
        return cls(parts[0].prices, values, join_offsets([part.offsets for part in parts]))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def take(self, kinds: Integers) -> Kinds:
        offsets, rows = select(self.offsets, kinds)
        return replace(self, values=self.values.take(rows), offsets=offsets)

    @cached_property
    def hashes(self) -> Hashes:
        rows = scrambled(self.values.hashes(self.prices.reads(self.values)))
        return np.add.reduceat(rows, self.offsets[:-1])

    @cached_property
    def is_single(self) -> np.ndarray:
        return np.diff(self.offsets) == 1

    @cached_property
    def insertions(self) -> Floats:
        return self._summed(self._row_insertions)

    @cached_property
    def deletions(self) -> Floats:
        return self._summed(self._row_deletions)

    def gains(self, before: Integers, new: Kinds, after: Integers) -> Floats:
        """How much less it costs to match these kinds than to delete one and insert the other."""
        if len(self) * len(new) < len(before):
            return self.gains(*_all_pairs(self, new))[before * len(new) + after]
        apart = self.deletions[before] + new.insertions[after]
        return apart - self.changes(before, new, after)

    def changes(self, before: Integers, new: Kinds, after: Integers) -> Floats:
        """The cost of turning each kind into another, in the same place."""
        if len(self) * len(new) < len(before):
            return self.changes(*_all_pairs(self, new))[before * len(new) + after]
        if len(self) == self.values.count and len(new) == new.values.count:
            return self._row_changes(before, new, after)
        costs = self._row_changes(self.offsets[before], new, new.offsets[after])
        for at in np.flatnonzero(~(self.is_single[before] & new.is_single[after])):
            costs[at] = self._cheapest_pairing(before[at], new, after[at])
        return costs

    @cached_property
    def _row_insertions(self) -> Floats:
        return self.prices.insert.alone(self.values)

    @cached_property
    def _row_deletions(self) -> Floats:
        return self.prices.delete.alone(self.values)

    def _summed(self, by_row: Floats) -> Floats:
        return np.bincount(owners(self.offsets), by_row, len(self)).astype(np.float64)

    def _row_changes(self, before: Integers, new: Kinds, after: Integers) -> Floats:
        if not len(before):
            return np.empty(0)
        costs = self.prices.substitute.between(self.values, before, new.values, after)
        if self.values.domain == "vertex":
            return costs
        return np.minimum(costs, self._row_deletions[before] + new._row_insertions[after])

    def _cheapest_pairing(self, before: int, new: Kinds, after: int) -> float:
        from scipy.optimize import linear_sum_assignment

        own = np.arange(*self.offsets[before : before + 2])
        other = np.arange(*new.offsets[after : after + 2])
        costs = self._row_changes(own.repeat(len(other)), new, np.tile(other, len(own)))
        costs = costs.reshape(len(own), len(other))
        deleted, inserted = self._row_deletions[own], new._row_insertions[other]
        rows, columns = linear_sum_assignment(costs - np.add.outer(deleted, inserted))
        return fsum(
            [*costs[rows, columns], *np.delete(deleted, rows), *np.delete(inserted, columns)]
        )


def _all_pairs(old: Kinds, new: Kinds) -> tuple[Integers, Kinds, Integers]:
    before, after = np.divmod(np.arange(len(old) * len(new)), len(new))
    return before, new, after
