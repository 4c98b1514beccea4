"""Code graphs that are means of aligned graphs, or for the distance d their geometric medians.

The median is a mean in which each member *pulls* with 1/d, as in Weiszfeld's iteration. That is
also the generalized gradient of d, as x - y is of d².
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.features import Floats
from gq_dist.graphs.limits import MAX_ORDER
from gq_dist.graphs.ragged import Integers, offsets_of, owners, ranges
from gq_dist.graphs.table import Categories
from gq_dist.quantize import update
from gq_dist.quantize.exact import ExactSums
from gq_dist.quantize.regions import Placed, Regions
from gq_dist.quantize.space import Moved, Space, Stride
from gq_dist.quantize.sums import Sums, shares_of
from gq_dist.quantize.update import Cells, Renumbering

_COINCIDENT = 1e-18  # of a squared length; nearer than this, a member has no direction


class AlignedSums(NamedTuple):
    """Each region's members, times their pulls, added up in the places of its code graph."""

    cells: ExactSums  # by region, row, column and position in the schema
    pulls: ExactSums
    resting: ExactSums  # the weight of members that coincide with the code graph

    @classmethod
    def combine(cls, parts: Sequence[AlignedSums]) -> AlignedSums:
        return cls(*map(ExactSums.combine, zip(*parts, strict=True)))

    def means(self, k: int) -> Cells:
        keys = self.cells.keys
        return Cells(keys, shares_of(self.cells.values, self.pulls.dense(k)[keys[0]]))


@dataclass(frozen=True, eq=False)
class MeanSpace(Space):
    capped: bool = True

    def codes_from(self, graphs: GraphBatch, rows: Integers) -> GraphBatch:
        """Numbered so that the input's order leaves no trace, unless places mean something."""
        entries = graphs.features.take(rows)
        graph, orders = owners(entries.entry_offsets), entries.orders
        if self.aligner.aligned:
            places, orders = self.places_by_name(graphs, rows), np.full(len(rows), len(self.names))
        elif self.aligner.keeps_places:
            places = ranges(0 * orders, orders)[1].astype(np.int32)
        else:
            places = graphs.prepared.canonical_numbers(rows)
        ends = (
            places[entries.vertex_offsets[graph] + end] for end in (entries.rows, entries.columns)
        )
        keys = np.array([graph, *ends, self.schema.positions(entries.channels)], np.int32)
        cells, _ = Cells(keys, entries.values).plus(Cells(keys[:, :0], entries.values[:0]))
        return self._batch_of(cells, orders)

    def summed(self, placed: Placed, seed: int) -> AlignedSums:
        graphs, rows, _, pulls, encoded = placed
        resting = 0 * pulls
        if self.aligner.takes_roots:
            apart = encoded.costs > _COINCIDENT * graphs.prepared.squared_lengths[rows]
            pulls, resting = shares_of(pulls, np.sqrt(encoded.costs) * apart), pulls * ~apart
        entries = graphs.features.take(rows)
        graph = owners(entries.entry_offsets)
        first = encoded.offsets[graph]
        keys = [
            encoded.labels[graph],
            encoded.places[first + entries.rows],
            encoded.places[first + entries.columns],
            self.schema.positions(entries.channels),
        ]
        by_region = (ExactSums.of([encoded.labels], each) for each in (pulls, resting))
        return AlignedSums(ExactSums.of(keys, entries.values * pulls[graph]), *by_region)

    def centroids(
        self, codes: GraphBatch, sums: Sums[AlignedSums], regions: Regions
    ) -> tuple[GraphBatch, Renumbering]:
        """A region whose cost would rise by trimming keeps its code graph."""
        k, old = len(codes), Cells.of(codes, self.schema)
        pulls, resting = sums.detail.pulls.dense(k), sums.detail.resting.dense(k)
        whole = means = sums.detail.means(k)
        if resting.any():  # Vardi and Zhang: the others must outweigh those that rest
            force = pulls * np.sqrt(old.gaps_to(means, k))
            whole = update.blend(old, means, shares_of(np.maximum(force - resting, 0), force))
        cells, renumbering = self._trimmed(whole, update.order_caps(sums.tally, k))
        stays = pulls == 0
        if len(cells.values) < len(whole.values) or resting.any():
            gain = pulls * (old.gaps_to(means, k) - cells.gaps_to(means, k)) / 2
            stays |= gain < (resting * np.sqrt(cells.gaps_to(old, k)) if resting.any() else 0)
        if stays.any():
            cells, _ = cells.where(~stays[cells.keys[0]]).plus(old.where(stays[old.keys[0]]))
            cells, renumbering = self._trimmed(cells, np.full(k, np.inf))
        return self._renumbered(cells, renumbering), renumbering

    def stepped(
        self, codes: GraphBatch, sums: Sums[AlignedSums], regions: Regions, stride: Stride
    ) -> Moved:
        """A minibatch that pulls harder than usual moves a code graph further."""
        k, old, steps = len(codes), Cells.of(codes, self.schema), stride.steps
        pulls = shares_of(sums.detail.pulls.dense(k), sums.tally.sizes(k))
        caps = _followed(stride, "caps", update.order_caps(sums.tally, k))
        usual = _followed(stride, "pulls", pulls)
        cells = update.blend(old, sums.detail.means(k), steps * shares_of(pulls, usual))
        moved = self._renumbered(*self._trimmed(cells, np.where(steps > 0, caps, np.inf)))
        moves = cells.gaps_to(old, k) * (usual if self.aligner.takes_roots else 1)
        return Moved(moved, moves, {"caps": caps, "pulls": usual})

    def _trimmed(self, cells: Cells, caps: Floats) -> tuple[Cells, Renumbering]:
        if self.capped:
            cells = update.heaviest_labels(cells, self.schema)
        if self.aligner.keeps_places:
            group = self.aligner.group
            places = np.arange(group.degree if group else len(self.names))
            offsets = offsets_of(np.full(len(caps), len(places)))
            return cells, Renumbering(offsets, np.tile(places, len(caps)))
        if self.aligner.order or not self.capped:
            caps = np.full(len(caps), np.inf)
        return update.heaviest_places(cells, np.minimum(caps, MAX_ORDER))

    def _renumbered(self, cells: Cells, renumbering: Renumbering) -> GraphBatch:
        keys = cells.keys.copy()
        keys[1:3] = [renumbering.apply(keys[0], places) for places in keys[1:3]]
        return self._batch_of(Cells(keys, cells.values), renumbering.orders)

    def _batch_of(self, cells: Cells, orders: Integers) -> GraphBatch:
        names = None
        if self.aligner.aligned:
            places = np.tile(np.arange(len(self.names), dtype=np.int32), len(orders))
            names = Categories(places, self.names)
        features = update.as_features(cells, orders, self.schema)
        return GraphBatch.from_features(features, self.schema, names)


def _followed(stride: Stride, name: str, latest: Floats) -> Floats:
    """A running mean, which forgets as fast as the code graphs do."""
    last = np.where(stride.fresh, latest, stride.carried.get(name, latest))
    return last + stride.steps * (latest - last)
