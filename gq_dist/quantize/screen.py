"""A quick guess at which code graphs are near: a ridge regression from pattern counts to costs."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.features import Floats
from gq_dist.graphs.ragged import Integers
from gq_dist.quantize.screen_kernels import (
    BUCKETS,
    Colours,
    count_patterns,
    multiply,
    smallest,
    solve_in_place,
)

Singles = NDArray[np.float32]
_RIDGE = 15.0
_GUESSES_AT_ONCE = 1 << 20


@dataclass(frozen=True, eq=False)
class Screen:
    weights: Singles  # (BUCKETS, k)
    scale: float

    @classmethod
    def fit(cls, graphs: GraphBatch, rows: Integers, costs: Floats) -> Screen:
        """From the cost of each of these graphs to each code graph."""
        lengths = graphs.prepared.squared_lengths[rows]
        scale = (
            float(np.sqrt(graphs.prepared.term_counts[rows].sum() / lengths.sum()))
            if lengths.any()
            else 1.0
        )
        counts = _counts(graphs, rows, scale)
        # The kernel grows with the counts more evenly than the cost does, and ranks alike.
        targets = ((costs - lengths[:, None]) * scale**2).astype(np.float32)
        both = np.zeros((BUCKETS, BUCKETS + costs.shape[1]), np.float32)
        multiply(np.ascontiguousarray(counts.T), np.hstack([counts, targets]), both)
        matrix = both[:, :BUCKETS] + _RIDGE * np.eye(BUCKETS)
        weights = both[:, BUCKETS:].astype(np.float64, order="C")
        solve_in_place(matrix, weights)
        return cls(weights.astype(np.float32), scale)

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


def _counts(graphs: GraphBatch, rows: Integers, scale: float) -> Singles:
    counts = np.zeros((len(rows), BUCKETS), np.float32)
    work = Colours.allocate(graphs.prepared.largest_order)
    count_patterns(graphs.prepared, np.array(rows, np.int64), scale, work, counts)
    return counts
