"""A list of pairs of prepared graphs, with room for their mappings."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gq_dist.graphs.prepared import Prepared
from gq_dist.graphs.ragged import Integers, join_offsets, offsets_of, select
from gq_dist.graphs.sort_kernels import Array
from gq_dist.jit import inline
from gq_dist.matching.cost_kernels import Rows, carry, order_of, rows_of, term_count


class Pairs(NamedTuple):
    """Pair p is graph `left[p]` and graph `right[p]`. Its mapping starts at `offsets[p]`.

    Mappings go from left to right, in canonical vertex numbers.
    """

    left: Array
    right: Array
    offsets: Array
    mappings: Array
    costs: Array  # squared distances, or edit distances
    kernels: Array

    @classmethod
    def of(cls, xs: Prepared, left: Integers, right: Integers) -> "Pairs":
        left, right = np.array(left, np.int64), np.array(right, np.int64)
        offsets = offsets_of(xs.orders[left])
        return cls(left, right, offsets, np.empty(offsets[-1], np.int32), *np.empty((2, len(left))))

    @classmethod
    def concatenate(cls, parts: Sequence["Pairs"]) -> "Pairs":
        left, right, offsets, *rest = zip(*parts, strict=True)
        sides = np.concatenate(left), np.concatenate(right)
        return cls(*sides, join_offsets(list(offsets)), *map(np.concatenate, rest))

    def take(self, chosen: Integers) -> "Pairs":
        offsets, at = select(self.offsets, chosen)
        left, right, costs = self.left[chosen], self.right[chosen], self.costs[chosen]
        return Pairs(left, right, offsets, self.mappings[at], costs, self.kernels[chosen])

    def input_mappings(self, xs: Prepared, ys: Prepared) -> Array:
        """The mappings in the input's vertex numbers."""
        slots, bases = self._numbering(xs, ys)
        matched, result = self.mappings >= 0, np.full(len(slots), -1, np.int32)
        result[slots[matched]] = ys.input_vertex[(bases + self.mappings)[matched]]
        return result

    def set_input_mappings(self, xs: Prepared, ys: Prepared, mappings: Array) -> None:
        slots, bases = self._numbering(xs, ys)
        canonical = np.append(ys.canonical_numbers(np.arange(len(ys.orders))), -1)
        images = mappings[slots]
        self.mappings[:] = canonical[np.where(images < 0, -1, bases + images)]

    def input_slots(self, xs: Prepared) -> Integers:
        """For each entry of `mappings`, its position when vertices are in the input's order."""
        vertices = xs.input_vertex[select(xs.vertex_offsets, self.left)[1]]
        return np.repeat(self.offsets[:-1], xs.orders[self.left]) + vertices

    def _numbering(self, xs: Prepared, ys: Prepared) -> tuple[Integers, Integers]:
        return self.input_slots(xs), np.repeat(ys.vertex_offsets[self.right], xs.orders[self.left])


@inline
def oriented(xs: Prepared, ys: Prepared, pairs: Pairs, pair: int) -> tuple[Rows, Rows, bool]:
    """The sparser graph, the other one, and whether that is the pair's own order.

    The choice ignores the sides, which is what makes distances symmetric.
    """
    x, y = rows_of(xs, pairs.left[pair]), rows_of(ys, pairs.right[pair])
    own, other = (term_count(x), order_of(x)), (term_count(y), order_of(y))
    if own < other or (own == other and x.certificate <= y.certificate):
        return x, y, True
    return y, x, False


@inline
def read_mapping(pairs: Pairs, pair: int, forward: bool, mapping: Array) -> None:
    carry(pairs.mappings[pairs.offsets[pair] : pairs.offsets[pair + 1]], mapping, forward)


@inline
def write_mapping(pairs: Pairs, pair: int, forward: bool, mapping: Array) -> None:
    carry(mapping, pairs.mappings[pairs.offsets[pair] : pairs.offsets[pair + 1]], forward)
