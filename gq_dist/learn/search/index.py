"""Every graph's region and sketch, kept on a shelf. docs/results.md describes the files."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.ragged import Integers
from gq_dist.learn.data import Data, Part, part_name
from gq_dist.learn.labelling import Labelling
from gq_dist.learn.search.sketch_kernels import Shard
from gq_dist.learn.search.sketches import (
    Sketcher,
    Sketches,
    best_candidates,
    merged_candidates,
    shard_of,
)
from gq_dist.learn.shelf import MemoryShelf, Shelf
from gq_dist.learn.tasks import cost_matrix
from gq_dist.quantize.encoder import Codebook
from gq_dist.runtime.storage import check_format

FORMAT, VERSION = "gq_dist search index", 1
_SUMMARY = "index"

_PROBED_SHARE, _PROBED_PER_CANDIDATE = 0.1, 20  # of all graphs; the nearest regions supply them
_REGION_WEIGHT = 0.5  # a typical region's penalty, as a share of the query's bits
_MOST_PENALTY = 1 << 20
_SHARDS_PER_TASK = 32


@dataclass(frozen=True, eq=False)
class Index:
    shelf: Shelf
    codebook: Codebook
    sketcher: Sketcher
    starts: Sequence[int]  # of the shards
    sizes: Integers  # of the regions

    @classmethod
    def build(cls, data: Data, codebook: Codebook, shelf: Shelf, known: Labelling | None) -> Index:
        """`known` has the graphs' labels, if any does. Shards on the shelf are not made again."""
        request = _Request(codebook, known, Sketcher.suiting(data), shelf)
        sizes = data.reduce("Indexing", _write_shard, data.partitions, request, _total, report=True)
        starts = np.array([partition.start for partition in data.partitions])
        header = {"format": FORMAT, "version": VERSION, "sketcher": request.sketcher._asdict()}
        shelf.put(_SUMMARY, {"starts": starts, "sizes": sizes}, header)
        return cls.load(shelf, codebook)

    @classmethod
    def load(cls, shelf: Shelf, codebook: Codebook) -> Index:
        arrays, header = shelf.get(_SUMMARY)
        check_format(header, FORMAT, VERSION, "The index")
        sketcher = Sketcher(**header["sketcher"])
        return cls(shelf, codebook, sketcher, arrays["starts"].tolist(), arrays["sizes"])

    @property
    def bytes(self) -> int:
        return int(self.sizes.sum()) * 8 * (self.sketcher.words + 1)

    def in_memory(self) -> Index:
        shelf = MemoryShelf()
        for name in map(part_name, self.starts):
            shelf.put(name, *self.shelf.get(name))
        return replace(self, shelf=shelf)

    def candidates(self, data: Data, queries: GraphBatch, count: int) -> Integers:
        """For each query, the `count` graphs that seem nearest; there must be that many."""
        sketches = self.sketcher.of(queries, np.arange(len(queries)))
        penalties = self._penalties(replace(data, source=queries), sketches, count)
        tasks = max(data.executor.workers, len(self.starts) // _SHARDS_PER_TASK)
        groups = np.array_split(self.starts, min(tasks, len(self.starts)))
        shared = self.shelf, sketches, penalties, count
        return data.executor.reduce(
            "Probing", _probe, groups, shared, merged_candidates, lambda _: None
        )

    def _penalties(self, queries: Data, sketches: Sketches, count: int) -> Integers:
        """For each query and region, in bits; -1 for a region too far to look in."""
        costs = cost_matrix(queries, self.codebook.codes, self.codebook.aligner)
        typical = np.median(costs, axis=1, keepdims=True)
        bits = np.bitwise_count(sketches).sum(axis=1, keepdims=True) + 1
        penalties = _REGION_WEIGHT * bits * costs / np.where(typical > 0, typical, 1)
        order = np.argsort(costs, axis=1, kind="stable")
        nearer = np.empty_like(order)
        np.put_along_axis(nearer, order, self.sizes[order].cumsum(axis=1) - self.sizes[order], 1)
        reach = max(_PROBED_SHARE * self.sizes.sum(), _PROBED_PER_CANDIDATE * count)
        return np.where(nearer < reach, np.minimum(penalties, _MOST_PENALTY), -1).astype(np.int64)


class _Request(NamedTuple):
    codebook: Codebook
    known: Labelling | None
    sketcher: Sketcher
    shelf: Shelf


def _write_shard(part: Part, request: _Request) -> Integers:
    """Returns how many of its graphs each region has."""
    codebook, known, sketcher, shelf = request
    if shelf.has(part.name):
        shard = Shard(**shelf.get(part.name)[0])
    else:
        if known is None:
            labels = codebook.nearest(part.graphs, part.rows).right
        else:
            labels = known.column("labels")[part.positions]
        shard = shard_of(sketcher.of(part.graphs, part.rows), labels, part.positions)
        shelf.put(part.name, shard._asdict(), {})
    sizes = np.zeros(len(codebook), np.int64)
    sizes[shard.regions] = np.diff(shard.offsets)
    return sizes


def _total(sizes: list[Integers]) -> Integers:
    return np.sum(sizes, axis=0)


def _probe(starts: Integers, shared: tuple[Shelf, Sketches, Integers, int]) -> Integers:
    shelf, queries, penalties, count = shared
    shards = (Shard(**shelf.get(part_name(start))[0]) for start in starts)
    return best_candidates(shards, queries, penalties, count)
