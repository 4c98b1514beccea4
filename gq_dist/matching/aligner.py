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
from gq_dist.matching.edits.costs import EditCosts
from gq_dist.matching.edits.search import prove_paths, search_paths
from gq_dist.matching.efforts import Effort, Search, budget_of
from gq_dist.matching.mappers import PermutationGroup, UserAligner, mappings_by_function
from gq_dist.matching.names import mappings_by_name
from gq_dist.matching.pairs import Pairs

Mapper = UserAligner | PermutationGroup

_VERTICES_AT_ONCE = 1 << 22  # bounds the memory of mappings that nobody asked for


@dataclass(frozen=True)
class Aligner:
    """A *cost* is a squared distance, or with `costs` an edit distance.

    order    pads graphs to that many vertices
    aligned  says that vertices correspond
    mapper   chooses the mappings in place of our search
    power    of the distance in a distortion; by default that of the cost
    """

    order: int | None = None
    aligned: bool = False
    costs: EditCosts | None = None
    mapper: Mapper | None = None
    power: int | None = None

    def __post_init__(self) -> None:
        if self.order is not None:
            object.__setattr__(self, "order", whole_number("order", self.order, 1, MAX_ORDER))
        if self.power is not None:
            object.__setattr__(self, "power", whole_number("power", self.power, 1, 2))
        if not isinstance(self.costs, EditCosts | None):
            raise InputError(f"costs must be a gq.EditCosts, not {self.costs!r:.80}.")
        if not (self.mapper is None or callable(self.mapper) or self.group):
            raise InputError(
                f"aligner must be a function or a gq.PermutationGroup, not {self.mapper!r:.80}."
            )
        if self.aligned and self.mapper is not None:
            raise InputError("With aligned=True nothing is aligned, so there can be no aligner.")
        if self.costs and self.group:
            raise InputError("A permutation group works with the squared distance, not edit costs.")
        if self.costs and self.power == 2:
            raise InputError("Under edit costs the distortion is the mean distance: power is 1.")

    @property
    def group(self) -> PermutationGroup | None:
        return self.mapper if isinstance(self.mapper, PermutationGroup) else None

    @property
    def searches(self) -> bool:
        return not self.aligned and self.mapper is None

    @property
    def keeps_places(self) -> bool:
        """Whether a vertex's number or name means something, so that it must not change."""
        return self.aligned or self.group is not None

    @property
    def is_symmetric(self) -> bool:
        """Whether d(X, Y) = d(Y, X) and d(X, X) = 0 are certain."""
        return not callable(self.mapper) and (self.costs is None or self.costs.is_symmetric)

    @property
    def needs_raw(self) -> bool:
        return self.costs is not None or callable(self.mapper)

    @property
    def takes_roots(self) -> bool:
        """Whether a distortion averages the square roots of costs."""
        return self.power == 1 and self.costs is None

    @property
    def measure(self) -> str:
        """What a distortion is the mean of."""
        if self.costs:
            return "edit distance"
        return "distance" if self.takes_roots else "squared distance"

    def distances(self, costs: Floats) -> Floats:
        return costs.copy() if self.costs else np.sqrt(costs)

    def losses(self, costs: Floats) -> Floats:
        """What a distortion averages."""
        return np.sqrt(costs) if self.takes_roots else costs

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
        if self.searches:
            self._search(xs, ys, pairs, Search(float(budget), self.order or 0, False, False, seed))
            return pairs
        if isinstance(self.mapper, PermutationGroup):
            self.mapper.set_mappings(xs, ys, pairs)
        elif self.mapper is not None:
            mappings = mappings_by_function(self.mapper, xs, ys, pairs, self.order)
            pairs.set_input_mappings(xs.prepared, ys.prepared, mappings)
        else:
            mappings = mappings_by_name(xs, ys, pairs.left, pairs.right)
            pairs.set_input_mappings(xs.prepared, ys.prepared, mappings)
        self.improve(xs, ys, pairs, 0.0)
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
        budget = float(budget) if self.searches else 0.0
        self._search(xs, ys, pairs, Search(budget, self.order or 0, True, warm, seed))

    def prove(
        self, xs: GraphBatch, ys: GraphBatch, pairs: Pairs, time_limit: float | None
    ) -> Floats:
        """Improve the mappings for up to `time_limit` seconds each. Returns proven least costs."""
        if self.keeps_places:
            return pairs.costs
        if self.costs:
            return prove_paths(self.costs, xs, ys, pairs, self.order or 0, time_limit)
        return prove_pairs(xs.prepared, ys.prepared, pairs, self.order or 0, time_limit)

    def _search(self, xs: GraphBatch, ys: GraphBatch, pairs: Pairs, search: Search) -> None:
        if self.costs:
            search_paths(self.costs, xs, ys, pairs, search)
        else:
            channels = max(len(xs.schema.channels), len(ys.schema.channels))
            search_pairs(xs.prepared, ys.prepared, channels, pairs, search)

    def cost_matrix(
        self, xs: GraphBatch, ys: GraphBatch, rows: Integers, columns: Integers, budget: float
    ) -> Floats:
        """The costs from each of `rows` to each of `columns`."""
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
        if self.costs:
            return np.ones(candidates.shape, np.bool_)
        own = np.sqrt(xs.prepared.squared_lengths[rows])[:, None]
        lengths = np.sqrt(ys.prepared.squared_lengths)[candidates]
        return lengths - own <= own + lengths.min(axis=1, keepdims=True)

    def check_orders(self, graphs: GraphBatch, chosen: Integers) -> None:
        if self.group:
            self.group.check_orders(graphs.prepared.orders[chosen])
        if self.order is not None and graphs.largest_order > self.order:
            self.check_order(graphs.prepared.orders[chosen].max(initial=0))

    def check_effort(self, effort: Effort) -> None:
        budget_of(effort)
        if effort == "exact" and callable(self.mapper):
            raise InputError('effort="exact" is a search of our own, so there can be no aligner.')

    def check_order(self, largest: int) -> None:
        if self.order is not None and largest > self.order:
            raise InputError(f"order is {self.order}, but a graph has {largest} vertices.")


def rows_at_once(graphs: GraphBatch, pairs_each: int) -> int:
    """How many of these graphs to align at a time, each in so many pairs."""
    mean_order = int(graphs.features.vertex_offsets[-1]) // max(len(graphs), 1)
    return max(1, _VERTICES_AT_ONCE // (max(pairs_each, 1) * (mean_order + 16)))
