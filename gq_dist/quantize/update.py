"""From aligned sums to the next code graphs."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.features import Features, Floats
from gq_dist.graphs.ragged import Integers, offsets_of, owners, ranks_within
from gq_dist.graphs.schema import Schema
from gq_dist.quantize.exact import groups_of
from gq_dist.quantize.sums import Tally

LABELS_PER_CELL = 32
_FADED = 2e-3  # of a code graph's largest value; a smaller one that no member renews is dropped


class Cells(NamedTuple):
    """The entries of all code graphs, in lexicographic order of their keys."""

    keys: NDArray[Any]  # region, row, column, position in the schema
    values: Floats

    @classmethod
    def of(cls, codes: GraphBatch, schema: Schema) -> Cells:
        entries = codes.features
        keys = owners(entries.entry_offsets), entries.rows, entries.columns
        return cls(np.array([*keys, schema.positions(entries.channels)], np.int32), entries.values)

    def where(self, kept: NDArray[np.bool_]) -> Cells:
        return Cells(self.keys[:, kept], self.values[kept])

    def plus(self, other: Cells) -> tuple[Cells, NDArray[np.bool_]]:
        """The sum, and which of its entries `other` has."""
        keys, values = np.hstack([self.keys, other.keys]), np.append(self.values, other.values)
        order, starts = groups_of(keys)
        shared = np.logical_or.reduceat(order >= len(self.values), starts)
        return Cells(keys[:, order[starts]], np.add.reduceat(values[order], starts)), shared

    def squared_lengths(self, k: int) -> Floats:
        return np.bincount(self.keys[0], self.values**2, k).astype(np.float64)

    def gaps_to(self, other: Cells, k: int) -> Floats:
        """The squared distance between each region's two versions."""
        return self.plus(Cells(other.keys, -other.values))[0].squared_lengths(k)


class Renumbering(NamedTuple):
    """Place p of region j is now `places[offsets[j] + p]`, or -1 if it was dropped.

    A region without any places has a new code graph altogether.
    """

    offsets: Integers
    places: Integers

    def apply(self, regions: Integers, places: Integers) -> Integers:
        at = self.offsets[regions] + places
        known = (places >= 0) & (at < self.offsets[regions + 1])
        return np.append(self.places, -1)[np.where(known, at, -1)]

    @property
    def orders(self) -> Integers:
        kept = owners(self.offsets)[self.places >= 0]
        return np.bincount(kept, minlength=len(self.offsets) - 1)


def blend(old: Cells, new: Cells, steps: Floats) -> Cells:
    """`old + steps * (new - old)`, region by region."""
    kept = Cells(old.keys, old.values * (1 - steps[old.keys[0]]))
    cells, renewed = kept.plus(Cells(new.keys, new.values * steps[new.keys[0]]))
    largest = np.zeros(len(steps))
    np.maximum.at(largest, cells.keys[0], np.abs(cells.values))
    floors = np.where(steps > 0, _FADED * largest, 0)
    return cells.where(renewed | (np.abs(cells.values) >= floors[cells.keys[0]]))


def order_caps(tally: Tally, k: int) -> Floats:
    """Half as much again as the upper quartile of each region's orders; 0 for an empty region."""
    orders, counts = tally.orders.keys[1], tally.orders.values
    sizes, caps = tally.sizes(k), np.zeros(k)
    present = np.flatnonzero(sizes)
    ranks = offsets_of(sizes)[present] + 3 * (sizes[present] - 1) // 4
    caps[present] = 1.5 * orders[np.searchsorted(np.cumsum(counts), ranks, side="right")] + 1
    return caps


def heaviest_labels(cells: Cells, schema: Schema) -> Cells:
    """Bounds each cell, however large the vocabulary."""
    labels = np.flatnonzero(schema.is_label[cells.keys[3]])
    if schema.is_label.sum() <= LABELS_PER_CELL:
        return cells
    cell = np.cumsum(np.diff(cells.keys[:3, labels], prepend=-1).any(axis=0), dtype=np.int64)
    channels = schema.keys[cells.keys[3, labels]]
    kept = np.ones(len(cells.values), np.bool_)
    kept[labels] = ranks_within(cell, -cells.values[labels], channels) < LABELS_PER_CELL
    return cells.where(kept)


def heaviest_places(cells: Cells, caps: Floats) -> tuple[Cells, Renumbering]:
    """Drop unused places, and the lightest beyond each region's cap, without renumbering."""
    regions, rows, columns, _ = cells.keys
    extents = np.zeros(len(caps), np.int64)
    np.maximum.at(extents, regions, np.maximum(rows, columns).astype(np.int64) + 1)
    offsets, squares = offsets_of(extents), cells.values**2
    ends = offsets[regions] + rows, offsets[regions] + columns
    weights = np.bincount(np.concatenate(ends), np.tile(squares, 2), offsets[-1])
    region = owners(offsets)
    kept = (weights > 0) & (ranks_within(region, -weights) < np.floor(caps[region]))
    before = offsets_of(kept)
    places = np.where(kept, before[:-1] - before[offsets[region]], -1)
    return cells.where(kept[ends[0]] & kept[ends[1]]), Renumbering(offsets, places)


def as_features(cells: Cells, orders: Integers, schema: Schema) -> Features:
    (regions, rows, columns, channels), values = cells.where(cells.values != 0)
    entry_offsets = offsets_of(np.bincount(regions, minlength=len(orders)))
    ends = np.array(rows, np.int32), np.array(columns, np.int32)
    return Features(offsets_of(orders), entry_offsets, *ends, schema.keys[channels], values)
