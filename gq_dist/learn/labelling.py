"""A pass that encodes every graph, and the labels that it leaves on a shelf."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gq_dist.corpus.lazy import LazyArray
from gq_dist.errors import DamagedError
from gq_dist.learn.data import Data, Part, part_name
from gq_dist.learn.shelf import Arrays, Header, MemoryShelf, Shelf
from gq_dist.quantize.encoded import Encoded
from gq_dist.quantize.encoder import Codebook
from gq_dist.quantize.sums import Tally

_TYPES = {"labels": np.int64, "distances": np.float64, "ids": object, "mappings": object}


@dataclass(frozen=True, eq=False)
class Labelling:
    """One bundle for each partition: from `bounds[p]` to `bounds[p + 1]`."""

    shelf: Shelf
    bounds: Sequence[int]
    stamp: str  # names the codebook, so that lazy labels notice if their run was replaced

    def __len__(self) -> int:
        return self.bounds[-1]

    def bundle(self, partition: int) -> tuple[Arrays, Header]:
        start, stop = self.bounds[partition : partition + 2]
        arrays, header = self.shelf.get(part_name(start))
        if (header["positions"], header["stamp"]) != ([start, stop], self.stamp):
            raise DamagedError(f"The stored labels from graph {start:,} on belong to another run.")
        return arrays, header

    def bundles(self) -> Iterator[tuple[Arrays, Header]]:
        return map(self.bundle, range(len(self.bounds) - 1))

    def column(self, name: str) -> LazyArray:
        """The labels, distances, ids, or mappings if they were kept."""
        return _Column(self, name)

    def in_memory(self) -> Labelling:
        copy = replace(self, shelf=MemoryShelf())
        self.copy_to(copy.shelf)
        return copy

    def copy_to(self, shelf: Shelf) -> None:
        for start, bundle in zip(self.bounds, self.bundles(), strict=False):
            shelf.put(part_name(start), *bundle)


def column_of(bundle: tuple[Arrays, Header], name: str) -> NDArray[Any]:
    arrays, header = bundle
    if name == "mappings":
        places = arrays["places"].astype(np.int64)
        mappings = (places[start:stop] for start, stop in pairwise(arrays["offsets"].tolist()))
        return np.fromiter(mappings, object, len(arrays["labels"]))
    if name == "distances":
        return arrays["costs"] if header.get("edits") else np.sqrt(arrays["costs"])
    return np.array(header[name] if name == "ids" else arrays[name], _TYPES[name])


class _Column(LazyArray):
    def __init__(self, labelling: Labelling, name: str) -> None:
        self._labelling, self._name, self.dtype = labelling, name, np.dtype(_TYPES[name])
        self._last: tuple[int, NDArray[Any]] = -1, np.empty(0)

    def __len__(self) -> int:
        return len(self._labelling)

    def _read(self, start: int, stop: int) -> NDArray[Any]:
        bounds = self._labelling.bounds
        first, last = np.searchsorted(bounds, [start, stop - 1], side="right") - 1
        return np.concatenate(
            [
                self._partition(p)[max(0, start - bounds[p]) : stop - bounds[p]]
                for p in range(first, last + 1)
            ]
        )

    def _partition(self, partition: int) -> NDArray[Any]:
        last = self._last
        if last[0] != partition:
            last = self._last = partition, column_of(self._labelling.bundle(partition), self._name)
        return last[1]


class _Request(NamedTuple):
    codebook: Codebook
    shelf: Shelf
    mappings: bool
    stamp: str


def label_all(
    data: Data, codebook: Codebook, shelf: Shelf, mappings: bool = False
) -> tuple[Labelling, Tally]:
    """Partitions that are on the shelf already, from an interrupted pass, are not done again."""
    codebook.aligner.check_order(data.source.largest_order)
    stamp = hashlib.sha256(codebook.codes.prepared.certificates.tobytes()).hexdigest()[:16]
    parts, request = data.partitions, _Request(codebook, shelf, mappings, stamp)
    tally = data.reduce("Labelling", _label, parts, request, Tally.combine, report=True)
    return Labelling(shelf, [*(part.start for part in parts), len(data)], stamp), tally


def _label(part: Part, request: _Request) -> Tally:
    codebook, shelf, graphs = request.codebook, request.shelf, part.graphs
    orders, losses = graphs.prepared.orders[part.rows], codebook.aligner.losses
    if shelf.has(part.name):
        arrays, _ = shelf.get(part.name)
        return Tally.of(arrays["labels"], losses(arrays["costs"]), orders, part.weights)
    encoded = Encoded.of(graphs, codebook.codes, codebook.nearest(graphs, part.rows))
    arrays = {"labels": encoded.labels.astype(np.int32), "costs": encoded.costs}
    if request.mappings:
        arrays |= {"offsets": encoded.offsets, "places": encoded.places.astype(np.int16)}
    positions = [int(part.positions[0]), int(part.positions[-1]) + 1]
    header = {"positions": positions, "stamp": request.stamp, "ids": part.ids.tolist()}
    shelf.put(part.name, arrays, {**header, "edits": True} if codebook.aligner.costs else header)
    return Tally.of(encoded.labels, losses(encoded.costs), orders, part.weights)
