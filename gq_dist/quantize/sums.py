"""What a partition tells the driver: totals for each region that it touched."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.features import Floats
from gq_dist.graphs.ragged import Integers, owners
from gq_dist.graphs.schema import Schema
from gq_dist.matching.pairs import Pairs
from gq_dist.quantize.encoded import Encoded
from gq_dist.quantize.exact import ExactSums

MISFITS_KEPT = 256


@dataclass(frozen=True, eq=False)
class Tally:
    """The regions' sizes and costs."""

    orders: ExactSums  # members by region and order
    costs: ExactSums

    @classmethod
    def of(cls, labels: Integers, costs: Floats, orders: Integers) -> Tally:
        members = ExactSums.of([labels, orders], np.ones(len(labels)))
        return cls(members, ExactSums.of([labels], costs))

    @classmethod
    def combine(cls, parts: Sequence[Tally]) -> Tally:
        orders, costs = [part.orders for part in parts], [part.costs for part in parts]
        return cls(ExactSums.combine(orders), ExactSums.combine(costs))

    def sizes(self, k: int) -> Integers:
        return self.orders.dense(k).astype(np.int64)

    @property
    def distortion(self) -> float:
        return float(self.costs.values.sum() / self.orders.values.sum())


@dataclass(frozen=True, eq=False)
class AlignedSums:
    """Each region's members added up in the places of its code graph."""

    tally: Tally
    cells: ExactSums  # by region, row, column and position in the schema
    squared_lengths: ExactSums
    misfits: Floats  # rows of (urgency, position in the data): candidates to fill an empty region
    changed: int = 0  # graphs that came from another region

    @classmethod
    def of(
        cls, graphs: GraphBatch, rows: Integers, encoded: Encoded, schema: Schema, misfits: Floats
    ) -> AlignedSums:
        """Every vertex of `encoded` has a place."""
        entries = graphs.features.take(rows)
        graph = owners(entries.entry_offsets)
        first = encoded.offsets[graph]
        keys = [
            encoded.labels[graph],
            encoded.places[first + entries.rows],
            encoded.places[first + entries.columns],
            schema.positions(entries.channels),
        ]
        lengths = ExactSums.of([encoded.labels], graphs.prepared.squared_lengths[rows])
        tally = Tally.of(encoded.labels, encoded.costs, entries.orders)
        return cls(tally, ExactSums.of(keys, entries.values), lengths, misfits)

    @classmethod
    def combine(cls, parts: Sequence[AlignedSums]) -> AlignedSums:
        return cls(
            Tally.combine([part.tally for part in parts]),
            ExactSums.combine([part.cells for part in parts]),
            ExactSums.combine([part.squared_lengths for part in parts]),
            most_urgent(np.vstack([part.misfits for part in parts])),
            sum(part.changed for part in parts),
        )


def entropy(sizes: Integers | Floats) -> float:
    """The rate: the bits for each graph that an ideal code of its label takes."""
    shares = sizes[sizes > 0] / sizes.sum()
    return float((shares * np.log2(1 / shares)).sum())


def most_urgent(misfits: Floats) -> Floats:
    return misfits[np.lexsort((misfits[:, 1], -misfits[:, 0]))[:MISFITS_KEPT]]


def with_new_places(graphs: GraphBatch, codes: GraphBatch, pairs: Pairs) -> Encoded:
    """The encoding, with unmatched vertices placed after the code graph's own.

    The code graph is zero there, so costs stay the same. Canonical order decides who goes where.
    """
    encoded = Encoded.of(graphs, codes, pairs)
    unmatched = np.flatnonzero(pairs.mappings < 0)
    if len(unmatched):
        pair = owners(pairs.offsets)[unmatched]
        rank = np.arange(len(pair)) - np.searchsorted(pair, pair)
        slots = pairs.input_slots(graphs.prepared)[unmatched]
        encoded.places[slots] = codes.prepared.orders[pairs.right[pair]] + rank
    return encoded
