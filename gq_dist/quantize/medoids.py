"""Code graphs that are members.

A step compares a few dozen random members of each region with each other, and then tries the most
central of them on the whole region. So its cost is linear in the corpus.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.features import Floats
from gq_dist.graphs.packing import numerals
from gq_dist.graphs.ragged import Integers, pairs_by_key, ranges, ranks_within
from gq_dist.matching.aligner import rows_at_once
from gq_dist.quantize.exact import ExactSums
from gq_dist.quantize.regions import Placed, Regions, Witnesses
from gq_dist.quantize.space import Space, replaced
from gq_dist.quantize.sums import Sums
from gq_dist.quantize.update import Renumbering

WITNESSES, _FINALISTS = 64, 3
_REGIONS_PER_TASK = 8


@dataclass(frozen=True, eq=False)
class MedoidSpace(Space):
    """A code graph's `positions` say which member it is."""

    revisits: ClassVar[bool] = True

    def codes_from(self, graphs: GraphBatch, rows: Integers) -> GraphBatch:
        codes = graphs.take(rows)
        if codes.table is not None:
            codes.table = replace(codes.table, ids=numerals(len(rows)), metadata={})
        return codes

    def summed(self, placed: Placed, seed: int) -> Witnesses:
        return Witnesses.of(placed, seed, WITNESSES)

    def centroids(
        self, codes: GraphBatch, sums: Sums[Witnesses], regions: Regions
    ) -> tuple[GraphBatch, Renumbering]:
        k, (own, positions) = len(codes), self._finalists(sums.detail, regions)
        finalists = self.codes_from(regions.gather(positions), np.arange(len(own)))
        losses = regions.revisit(_losses, (self, finalists, own), ExactSums.combine).dense(len(own))
        better = (ranks_within(own, losses) == 0) & (losses < sums.tally.losses.dense(k)[own])
        orders = codes.features.orders * (not self.aligner.aligned)  # whose places were by name
        orders[own[better]] = 0
        codes = replaced(codes, own[better], finalists.take(np.flatnonzero(better)))
        return self.codes_from(codes, np.arange(k)), Renumbering(*ranges(0 * orders, orders))

    def losses(self, xs: GraphBatch, ys: GraphBatch, left: Integers, right: Integers) -> Floats:
        height = rows_at_once(xs, 1)
        parts = (slice(at, at + height) for at in range(0, max(len(left), 1), height))
        costs = [self.aligned_anew(xs, ys, left[at], right[at]).costs for at in parts]
        return self.aligner.losses(np.concatenate(costs))

    def _finalists(self, witnesses: Witnesses, regions: Regions) -> tuple[Integers, Integers]:
        """Their regions and their positions."""
        labels = witnesses.encoded.labels
        cuts = np.flatnonzero(np.diff(labels // _REGIONS_PER_TASK)) + 1
        shared = self, witnesses.positions, labels, witnesses.weights
        spreads = regions.map(_spreads, np.split(witnesses.positions, cuts), shared)
        central = ranks_within(labels, np.concatenate(list(spreads))) < _FINALISTS
        return labels[central], witnesses.positions[central]


def _spreads(graphs: GraphBatch, shared: tuple[MedoidSpace, Integers, Integers, Floats]) -> Floats:
    """What each of these witnesses would cost the others of its region."""
    space, positions, labels, weights = shared
    own = np.isin(positions, graphs.positions)  # type: ignore[arg-type]
    right, left = pairs_by_key(labels[own], labels[own])
    mirrored, weights = space.aligner.is_symmetric, weights[own]
    if mirrored:
        left, right = left[left < right], right[left < right]
    losses = space.losses(graphs, graphs, left, right)
    spreads: Any = np.bincount(right, weights[left] * losses, len(graphs))
    return spreads + mirrored * np.bincount(left, weights[right] * losses, len(graphs))


def _losses(placed: Placed, shared: tuple[MedoidSpace, GraphBatch, Integers]) -> ExactSums:
    space, finalists, regions = shared
    member, finalist = pairs_by_key(placed.encoded.labels, regions)
    losses = space.losses(placed.graphs, finalists, placed.rows[member], finalist)
    return ExactSums.of([finalist], placed.weights[member] * losses)
