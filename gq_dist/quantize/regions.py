"""The members of regions, as a space sees them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np

from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.features import Floats
from gq_dist.graphs.ragged import Integers, join_offsets, ranks_within, select
from gq_dist.quantize.encoded import Encoded

Result = TypeVar("Result")
_GOLDEN_RATIO = (5**0.5 - 1) / 2


class Placed(NamedTuple):
    """Graphs `rows` of `graphs`, at `positions` in the data, with a place for each vertex."""

    graphs: GraphBatch
    rows: Integers
    positions: Integers
    weights: Floats
    encoded: Encoded

    def chances(self, seed: int) -> Floats:
        """Evenly spread over [0, 1), and the same in any partition."""
        return (self.positions + seed).astype(np.float64) * _GOLDEN_RATIO % 1


class Regions(Protocol):
    """The graphs of one step, for a space that needs more of them than their sums."""

    def gather(self, positions: Integers) -> GraphBatch: ...

    def map(
        self, task: Callable[[GraphBatch, Any], Result], groups: Sequence[Integers], shared: Any
    ) -> Iterator[Result]:
        """Run a task on the graphs at each group of positions."""

    def revisit(
        self,
        task: Callable[[Placed, Any], Result],
        shared: Any,
        combine: Callable[[list[Result]], Result],
    ) -> Result:
        """Go over all of the step's graphs again, placed as they were."""


class Witnesses(NamedTuple):
    """Up to `most` random members of each region, by region, with their places."""

    most: int
    chances: Floats
    positions: Integers
    weights: Floats
    encoded: Encoded

    @classmethod
    def of(cls, placed: Placed, seed: int, most: int) -> Witnesses:
        return cls(
            most, placed.chances(seed), placed.positions, placed.weights, placed.encoded
        )._few()

    @classmethod
    def combine(cls, parts: Sequence[Witnesses]) -> Witnesses:
        most, *figures, encoded = zip(*parts, strict=True)
        labels, costs, offsets, places = zip(*encoded, strict=True)
        whole = Encoded(
            np.concatenate(labels),
            np.concatenate(costs),
            join_offsets(list(offsets)),
            np.concatenate(places),
        )
        chances, positions, weights = map(np.concatenate, figures)
        return cls(most[0], chances, positions, weights, whole)._few()

    def _few(self) -> Witnesses:
        labels, costs, offsets, places = self.encoded
        order = np.lexsort((self.positions, self.chances, labels))
        order = order[self.weights[order] > 0]
        kept = order[ranks_within(labels[order]) < self.most]
        offsets, at = select(offsets, kept)
        encoded = Encoded(labels[kept], costs[kept], offsets, places[at])
        figures = self.chances[kept], self.positions[kept], self.weights[kept]
        return Witnesses(self.most, *figures, encoded)
