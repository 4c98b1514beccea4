"""Distances between data graphs, as a model measures them."""

from typing import NamedTuple

import numpy as np

from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.features import Floats
from gq_dist.graphs.ragged import Integers
from gq_dist.matching.aligner import Aligner, rows_at_once
from gq_dist.matching.efforts import Effort, budget_of


class Measure(NamedTuple):
    """A pair's distance depends on nothing but its two graphs, so any task may compute it."""

    aligner: Aligner
    effort: Effort

    def between(self, xs: GraphBatch, ys: GraphBatch, left: Integers, right: Integers) -> Floats:
        distances, height = np.empty(len(left)), rows_at_once(xs, 1)
        for start in range(0, len(left), height):
            some = slice(start, start + height)
            pairs = self.aligner.align(xs, ys, left[some], right[some], budget_of(self.effort))
            if self.effort == "exact":
                self.aligner.prove(xs, ys, pairs, None)
            distances[some] = self.aligner.distances(pairs.costs)
        return distances

    def matrix(self, xs: GraphBatch, ys: GraphBatch, rows: Integers, columns: Integers) -> Floats:
        left, right = np.repeat(rows, len(columns)), np.tile(columns, len(rows))
        return self.between(xs, ys, left, right).reshape(len(rows), len(columns))
