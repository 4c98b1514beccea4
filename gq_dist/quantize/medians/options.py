"""What the cells of code graphs could hold.

A *slot* is a vertex or an edge of a region's code graph, by its places. An *option* is one content
for one slot. While members keep their places, each slot's options can be judged on their own.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gq_dist.graphs.features import Floats
from gq_dist.graphs.packing import Arrays, numerals, pack_columns, under, unpack_columns, within
from gq_dist.graphs.ragged import Integers, offsets_of, owners, select
from gq_dist.graphs.table import Categories, Domain, GraphTable, Origin
from gq_dist.matching.edits.cells import EditGraphs, cell_keys, split_keys
from gq_dist.matching.edits.kinds import Kinds
from gq_dist.matching.edits.terms import Axes
from gq_dist.quantize.encoded import Encoded
from gq_dist.quantize.update import Renumbering

Flags = NDArray[np.bool_]


class Options(NamedTuple):
    """For one domain, in the order of their slots."""

    slots: Integers
    kinds: Kinds

    @classmethod
    def of(
        cls, graphs: EditGraphs, domain: Domain, rows: Integers, encoded: Encoded, directed: Flags
    ) -> Options:
        """What these graphs hold, not yet in order."""
        slots, cells, _ = slots_of(graphs, domain, rows, encoded, directed)
        return cls(slots, graphs[domain].contents.take(cells))

    @classmethod
    def merged(cls, parts: Sequence[Options]) -> tuple[Options, Integers]:
        """The first of each that the costs can tell apart, and its position in all the parts."""
        slots = np.concatenate([part.slots for part in parts])
        kinds = Kinds.concatenate([part.kinds for part in parts])
        _, firsts = np.unique([slots, kinds.hashes.view(np.int64)], axis=1, return_index=True)
        firsts = firsts[np.lexsort((firsts, slots[firsts]))]
        return cls(slots, kinds).take(firsts), firsts

    @property
    def regions(self) -> Integers:
        return split_keys(self.slots)[0]

    def take(self, chosen: Integers) -> Options:
        return Options(self.slots[chosen], self.kinds.take(chosen))

    def moved(self, axes: Axes, shifts: Floats) -> Options:
        if not shifts.size:
            return self
        values, (names, low, high) = self.kinds.values, axes
        numbers = (values.numbers(names) + shifts[owners(self.kinds.offsets)]).clip(low, high)
        return self._replace(kinds=replace(self.kinds, values=values.with_numbers(names, numbers)))

    def packed(self) -> dict[str, np.ndarray]:
        columns = within("columns", pack_columns(self.kinds.values.columns))
        return {"slots": self.slots, "offsets": self.kinds.offsets, **columns}

    @classmethod
    def unpacked(cls, arrays: Arrays, like: Kinds) -> Options:
        offsets, columns = arrays["offsets"], unpack_columns(under("columns", arrays))
        values = replace(like.values, columns=columns, count=int(offsets[-1]))
        return cls(arrays["slots"], Kinds(like.prices, values, offsets))


def slots_of(
    graphs: EditGraphs, domain: Domain, rows: Integers, encoded: Encoded, directed: Flags
) -> tuple[Integers, Integers, Integers]:
    """The slot of each cell of these graphs, the cell, and its graph's position in `rows`.

    `directed` is by region. Where neither side is, an edge is listed once.
    """
    filled = graphs[domain]
    offsets, cells = select(filled.offsets, rows)
    member = owners(offsets)
    arcs = (directed[encoded.labels] | graphs.directed[rows])[member]
    listed = arcs | (filled.rows[cells] <= filled.columns[cells])
    cells, member = cells[listed], member[listed]
    regions, first = encoded.labels[member], encoded.offsets[member]
    tails, heads = (encoded.places[first + end[cells]] for end in (filled.rows, filled.columns))
    return slot_keys(regions, tails, heads, directed), cells, member


def slot_keys(regions: Integers, tails: NDArray, heads: NDArray, directed: Flags) -> Integers:
    swapped = ~directed[regions] & (tails > heads)
    return cell_keys(regions, np.where(swapped, heads, tails), np.where(swapped, tails, heads))


def edge_ends(vertex_slots: Integers, edge_slots: Integers) -> Integers:
    """For each edge, the first position of each end among the vertices' slots, or -1."""
    regions, *ends = split_keys(edge_slots)
    wanted = np.column_stack([cell_keys(regions, end, end) for end in ends])
    at = np.searchsorted(vertex_slots, wanted)
    return np.where(np.append(vertex_slots, -1)[at] == wanted, at, -1)


def assembled(
    chosen: Mapping[Domain, Options], directed: Flags, names: tuple[str, ...], origin: Origin
) -> tuple[GraphTable, Renumbering]:
    """The code graphs with one option in each of these slots. An edge needs both of its ends."""
    k, vertices = len(directed), chosen["vertex"]
    regions, places, _ = split_keys(vertices.slots)
    offsets = offsets_of(np.bincount(regions, minlength=k))
    ends = edge_ends(vertices.slots, chosen["edge"].slots)
    whole = np.flatnonzero((ends >= 0).all(axis=1))
    edges = chosen["edge"].take(whole)
    copies = owners(edges.kinds.offsets)
    table = GraphTable(
        offsets,
        offsets_of(np.bincount(edges.regions[copies], minlength=k)),
        (ends[whole] - offsets[edges.regions, None])[copies].astype(np.int32),
        directed,
        numerals(k),
        vertices.kinds.values.columns,
        edges.kinds.values.columns,
        Categories(places.astype(np.int32), names) if names else None,
        origin=origin,
    )
    extents = np.ones(k, np.int64)
    np.maximum.at(extents, regions, places + 1)
    starts, numbers = offsets_of(extents), np.full(extents.sum(), -1)
    numbers[starts[regions] + places] = np.arange(len(places)) - offsets[regions]
    return table, Renumbering(starts, numbers)
