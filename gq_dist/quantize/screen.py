"""A quick guess at which code graphs are near, from counts of small patterns.

A graph is probably near the regions whose members have counts like its own. Likeness is measured
against how much counts vary within a region, which is linear discriminant analysis.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.ragged import Integers
from gq_dist.quantize.screen_kernels import (
    BUCKETS,
    UNIT,
    Colours,
    add_members,
    count_patterns,
    multiply,
    smallest,
    solve_in_place,
)

Singles = NDArray[np.float32]
_RIDGE = 0.2
_GUESSES_AT_ONCE = 1 << 20
_PROBES = np.random.default_rng(0).choice([-1.0, 1.0], (BUCKETS, 8))  # they estimate a trace


class Members(NamedTuple):
    """Sums of graphs' counts, in whole multiples of `UNIT` so that they add up exactly."""

    sums: Integers  # by region; the first bucket counts the members
    products: Integers

    @classmethod
    def of(
        cls, graphs: GraphBatch, rows: Integers, labels: Integers, k: int, scale: float
    ) -> Members:
        members = cls(np.zeros((k, BUCKETS), np.int64), np.zeros((BUCKETS, BUCKETS), np.int64))
        add_members(_counts(graphs, rows, scale), np.array(labels, np.int64), *members)
        return members

    @classmethod
    def combine(cls, parts: Sequence[Members]) -> Members:
        return cls(*(np.sum(each, axis=0) for each in zip(*parts, strict=True)))


@dataclass(frozen=True, eq=False)
class Screen:
    weights: Singles  # (BUCKETS, k): counts times these are least for the likeliest region
    scale: float  # brings the graphs' values near 1

    @classmethod
    def fit(cls, codes: GraphBatch, members: Members | None, scale: float) -> Screen:
        """A code graph stands in for the members of a region that has none.

        The mean of a few members lies off the true one, and so seems far from every graph. That
        excess is taken off, or a small region would get ever fewer graphs and end up empty.
        """
        means = _counts(codes, np.arange(len(codes)), scale)
        spread = _RIDGE * np.eye(BUCKETS)
        if members is not None:
            sums, sizes = members.sums * UNIT, members.sums[:, :1] * UNIT
            means = np.where(sizes > 0, sums / np.maximum(sizes, 1), means).astype(np.float32)
            between = np.zeros((BUCKETS, BUCKETS), np.float32)
            centre = sums.sum(axis=0) / sizes.sum()
            apart = ((means - centre) * np.sqrt(sizes / sizes.sum())).astype(np.float32)
            multiply(np.ascontiguousarray(apart.T), apart, between)
            spread += members.products * UNIT**2 / sizes.sum() - np.outer(centre, centre) - between
        else:
            spread += np.diag(means.var(axis=0, dtype=np.float64))
        # Differences from a common point keep the weights small enough for single precision.
        origin = means.mean(axis=0, dtype=np.float64)
        solved = np.ascontiguousarray(np.hstack([(means - origin).T, _PROBES]))
        solve_in_place(spread, solved)
        weights, probed = np.hsplit(solved, [len(codes)])
        offsets = ((means + origin).T * weights).sum(axis=0)
        if members is not None:
            scatter = BUCKETS - _RIDGE * (probed * _PROBES).sum(axis=0).mean()
            offsets -= scatter / np.maximum(sizes[:, 0], 1)
        weights = -2 * weights
        weights[0] += offsets
        singles = weights.astype(np.float32)
        if members is not None and not sizes.all():
            singles[0] -= _handicaps(singles, means, sizes[:, 0] > 0)
        return cls(singles, scale)

    def shortlist(self, graphs: GraphBatch, rows: Integers, width: int) -> Integers:
        """For each of these graphs, the `width` code graphs that seem nearest."""
        k = self.weights.shape[1]
        chosen = np.empty((len(rows), width), np.int64)
        height = max(1, _GUESSES_AT_ONCE // max(k, BUCKETS))
        for start in range(0, len(rows), height):
            counts = _counts(graphs, rows[start : start + height], self.scale)
            guesses = np.zeros((len(counts), k), np.float32)
            multiply(counts, self.weights, guesses)
            smallest(guesses, chosen[start : start + height])
        return chosen


def _handicaps(weights: Singles, means: Singles, seen: NDArray[np.bool_]) -> Singles:
    """A mean graph's counts are like no member's. This much lets it tie in some other region."""
    own, guesses = means[seen], np.zeros((seen.sum(), (~seen).sum()), np.float32)
    multiply(own, np.ascontiguousarray(weights[:, ~seen]), guesses)
    handicaps = np.zeros(len(seen), np.float32)
    handicaps[~seen] = (guesses - (own * weights.T[seen]).sum(axis=1)[:, None]).min(axis=0)
    return np.maximum(handicaps, 0)


def scale_of(graphs: GraphBatch) -> float:
    length = graphs.prepared.squared_lengths.sum()
    return float(np.sqrt(graphs.prepared.term_counts.sum() / length)) if length else 1.0


def _counts(graphs: GraphBatch, rows: Integers, scale: float) -> Singles:
    counts = np.zeros((len(rows), BUCKETS), np.float32)
    work = Colours.allocate(graphs.prepared.largest_order)
    count_patterns(graphs.prepared, np.array(rows, np.int64), scale, work, counts)
    return counts
