"""How graphs are aligned, added and averaged: all that the learning loops know of geometry."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.features import Features, Floats
from gq_dist.graphs.limits import MAX_ORDER
from gq_dist.graphs.ragged import Integers, offsets_of, owners
from gq_dist.graphs.schema import Schema
from gq_dist.graphs.table import Categories
from gq_dist.matching.aligner import Aligner
from gq_dist.matching.names import vertex_names
from gq_dist.quantize import update
from gq_dist.quantize.sums import AlignedSums, Tally
from gq_dist.quantize.update import Cells, Renumbering


@dataclass(frozen=True, eq=False)
class MeanSpace:
    """The squared distance, whose centroids are means of aligned graphs.

    With corresponding vertices, every code graph has one place for each of `names`.
    """

    aligner: Aligner
    schema: Schema
    names: tuple[str, ...] = ()
    capped: bool = True

    def codes_from(self, graphs: GraphBatch, rows: Integers) -> Features:
        """These graphs as code graphs, numbered so that the input's order leaves no trace."""
        entries = graphs.features.take(rows)
        graph = owners(entries.entry_offsets)
        if self.aligner.aligned:
            own = vertex_names(graphs, rows)[0]
            known = {name: place for place, name in enumerate(self.names)}
            places = own.lookup([known.get(name, -1) for name in own.labels], -1)
            orders = np.full(len(rows), len(self.names))
        else:
            places, orders = graphs.prepared.canonical_numbers(rows), entries.orders
        ends = (
            places[entries.vertex_offsets[graph] + end] for end in (entries.rows, entries.columns)
        )
        keys = np.array([graph, *ends, self.schema.positions(entries.channels)], np.int32)
        cells, _ = Cells(keys, entries.values).plus(Cells(keys[:, :0], entries.values[:0]))
        return update.as_features(cells, orders, self.schema)

    def batch_of(self, codes: Features) -> GraphBatch:
        names = None
        if self.aligner.aligned:
            places = np.tile(np.arange(len(self.names), dtype=np.int32), len(codes.orders))
            names = Categories(places, self.names)
        return GraphBatch.from_features(codes, self.schema, names)

    def caps(self, tally: Tally, k: int) -> Floats:
        """The most vertices that each region's code graph should have; 0 if it has no member."""
        return update.order_caps(tally, k)

    def centroids(self, codes: GraphBatch, sums: AlignedSums) -> tuple[Features, Renumbering]:
        """The Lloyd step. A region whose cost would rise by trimming keeps its code graph."""
        k, sizes = len(codes), sums.tally.sizes(len(codes))
        caps = self.caps(sums.tally, k)
        whole = update.means(sums, k)
        cells, renumbering = self._trimmed(whole, caps)
        savings = sums.squared_lengths.dense(k) - sums.tally.costs.dense(k)
        trimmed = cells.squared_lengths(k) < whole.squared_lengths(k)
        stays = (sizes == 0) | (trimmed & (sizes * cells.squared_lengths(k) < savings))
        if stays.any():
            old = Cells.of(codes, self.schema)
            cells, _ = cells.where(~stays[cells.keys[0]]).plus(old.where(stays[old.keys[0]]))
            cells, renumbering = self._trimmed(cells, np.full(k, np.inf))
        return self._renumbered(cells, renumbering), renumbering

    def stepped(
        self, codes: GraphBatch, sums: AlignedSums, steps: Floats, caps: Floats
    ) -> tuple[Features, Floats]:
        """The SGG step, and the square of the distance that it moves each code graph."""
        k, old = len(codes), Cells.of(codes, self.schema)
        cells = update.blend(old, update.means(sums, k), steps)
        moves = cells.plus(Cells(old.keys, -old.values))[0].squared_lengths(k)
        return self._renumbered(*self._trimmed(cells, np.where(steps > 0, caps, np.inf))), moves

    def _trimmed(self, cells: Cells, caps: Floats) -> tuple[Cells, Renumbering]:
        if self.capped:
            cells = update.heaviest_labels(cells, self.schema)
        if self.aligner.aligned:
            places = np.arange(len(self.names))
            offsets = offsets_of(np.full(len(caps), len(places)))
            return cells, Renumbering(offsets, np.tile(places, len(caps)))
        if self.aligner.order or not self.capped:
            caps = np.full(len(caps), np.inf)
        return update.heaviest_places(cells, np.minimum(caps, MAX_ORDER))

    def _renumbered(self, cells: Cells, renumbering: Renumbering) -> Features:
        keys = cells.keys.copy()
        keys[1:3] = [renumbering.apply(keys[0], places) for places in keys[1:3]]
        return update.as_features(Cells(keys, cells.values), renumbering.orders, self.schema)


def replaced(codes: Features, regions: Integers, new: Features) -> Features:
    """`codes`, with `new` in the places of `regions`."""
    chosen = np.arange(len(codes.orders))
    chosen[regions] = len(chosen) + np.arange(len(regions))
    return Features.concatenate([codes, new]).take(chosen)
