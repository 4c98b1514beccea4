"""Which mappings are allowed, and the search among them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gq_dist.errors import InputError, whole_number
from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.features import Floats
from gq_dist.graphs.limits import MAX_ORDER
from gq_dist.graphs.ragged import Integers
from gq_dist.matching.dispatch import prove_pairs, search_pairs
from gq_dist.matching.efforts import Search
from gq_dist.matching.names import mappings_by_name
from gq_dist.matching.pairs import Pairs

_VERTICES_AT_ONCE = 1 << 22  # bounds the memory of mappings that nobody asked for


@dataclass(frozen=True)
class Aligner:
    """`order` pads graphs to that many vertices; `aligned` says that vertices correspond."""

    order: int | None = None
    aligned: bool = False

    def __post_init__(self) -> None:
        if self.order is not None:
            object.__setattr__(self, "order", whole_number("order", self.order, 1, MAX_ORDER))

    def align(
        self,
        xs: GraphBatch,
        ys: GraphBatch,
        left: Integers,
        right: Integers,
        budget: float,
        seed: int = 0,
    ) -> Pairs:
        self.check_orders(xs, left)
        self.check_orders(ys, right)
        pairs = Pairs.of(xs.prepared, left, right)
        if self.aligned:
            mappings = mappings_by_name(xs, ys, pairs.left, pairs.right)
            pairs.set_input_mappings(xs.prepared, ys.prepared, mappings)
            self.improve(xs, ys, pairs, 0.0)
        else:
            search_pairs(xs, ys, pairs, Search(float(budget), self.order or 0, False, False, seed))
        return pairs

    def improve(
        self,
        xs: GraphBatch,
        ys: GraphBatch,
        pairs: Pairs,
        budget: float,
        seed: int = 0,
        warm: bool = True,
    ) -> None:
        """Cost the pairs' mappings, and replace each by a better one if the search finds any."""
        budget = 0.0 if self.aligned else float(budget)
        search_pairs(xs, ys, pairs, Search(budget, self.order or 0, True, warm, seed))

    def prove(
        self, xs: GraphBatch, ys: GraphBatch, pairs: Pairs, time_limit: float | None
    ) -> Floats:
        """Improve the mappings for up to `time_limit` seconds each. Returns proven least costs."""
        if self.aligned:
            return pairs.costs
        return prove_pairs(xs, ys, pairs, self.order or 0, time_limit)

    def cost_matrix(
        self, xs: GraphBatch, ys: GraphBatch, rows: Integers, columns: Integers, budget: float
    ) -> Floats:
        """Squared distances from each of `rows` to each of `columns`."""
        costs = np.empty((len(rows), len(columns)))
        height = rows_at_once(xs, len(columns))
        for start in range(0, len(rows), height):
            some = rows[start : start + height]
            left, right = np.repeat(some, len(columns)), np.tile(columns, len(some))
            found = self.align(xs, ys, left, right, budget).costs
            costs[start : start + height] = found.reshape(len(some), len(columns))
        return costs

    def may_be_nearest(
        self, xs: GraphBatch, ys: GraphBatch, rows: Integers, candidates: Integers
    ) -> NDArray[np.bool_]:
        """Rules out giants: a distance lies between the difference and the sum of the lengths."""
        own = np.sqrt(xs.prepared.squared_lengths[rows])[:, None]
        lengths = np.sqrt(ys.prepared.squared_lengths)[candidates]
        return lengths - own <= own + lengths.min(axis=1, keepdims=True)

    def distances(self, costs: Floats) -> Floats:
        return np.sqrt(costs)

    def check_orders(self, graphs: GraphBatch, chosen: Integers) -> None:
        if self.order is not None and graphs.largest_order > self.order:
            self.check_order(graphs.prepared.orders[chosen].max(initial=0))

    def check_order(self, largest: int) -> None:
        if self.order is not None and largest > self.order:
            raise InputError(f"order is {self.order}, but a graph has {largest} vertices.")


def rows_at_once(graphs: GraphBatch, pairs_each: int) -> int:
    """How many of these graphs to align at a time, each in so many pairs."""
    mean_order = int(graphs.features.vertex_offsets[-1]) // max(len(graphs), 1)
    return max(1, _VERTICES_AT_ONCE // (max(pairs_each, 1) * (mean_order + 16)))
