"""Sketching graphs, and the candidates that their sketches suggest."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.ragged import Integers
from gq_dist.learn.data import Data
from gq_dist.learn.search.sketch_kernels import (
    NOBODY,
    POSITION_BITS,
    Scratch,
    Shard,
    fill_sketches,
    offer,
)
from gq_dist.quantize.screen import scale_of

Sketches = NDArray[np.uint64]  # a row for each graph

_SAMPLE = 128
_TERMS_PER_BLOCK, _BLOCK_WORDS, _MOST_BLOCKS = 36, 8, 16  # a drug-like molecule gets two blocks


class Sketcher(NamedTuple):
    scale: float  # brings the graphs' values near 1
    words: int  # of 64 bits

    @classmethod
    def suiting(cls, data: Data) -> Sketcher:
        sample = data.gather(np.unique(np.arange(_SAMPLE) * len(data) // _SAMPLE))
        blocks = np.clip(
            round(sample.prepared.term_counts.mean() / _TERMS_PER_BLOCK), 1, _MOST_BLOCKS
        )
        return cls(scale_of(sample), _BLOCK_WORDS * int(blocks))

    def of(self, graphs: GraphBatch, rows: Integers) -> Sketches:
        sketches = np.zeros((len(rows), self.words), np.uint64)
        scratch = Scratch.allocate(graphs.largest_order)
        fill_sketches(graphs.prepared, np.array(rows, np.int64), self.scale, scratch, sketches)
        return sketches


def shard_of(sketches: Sketches, labels: Integers, positions: Integers) -> Shard:
    order = np.argsort(labels, kind="stable")
    regions, starts = np.unique(labels[order].astype(np.int64), return_index=True)
    return Shard(regions, np.append(starts, len(order)), positions[order], sketches[order])


def best_candidates(
    shards: Iterable[Shard], queries: Sketches, penalties: Integers, count: int
) -> Integers:
    """For each query, in no order. Lesser is better, and `positions_of` says who they are."""
    heaps = np.full((len(queries), count), NOBODY)
    for shard in shards:
        offer(shard, queries, penalties, heaps)
    return heaps


def merged_candidates(parts: list[Integers]) -> Integers:
    count = parts[0].shape[1]
    return np.partition(np.hstack(parts), count - 1, axis=1)[:, :count]


def positions_of(candidates: Integers) -> Integers:
    return candidates & ((1 << POSITION_BITS) - 1)
