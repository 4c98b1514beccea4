"""The typical members of each region, which are the nearest to its code graph, and its outliers."""

from __future__ import annotations

from functools import cache
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.features import Floats
from gq_dist.graphs.ragged import Integers, owners, ranges
from gq_dist.graphs.sort_kernels import Array
from gq_dist.learn.data import Data, Part
from gq_dist.learn.labelling import Labelling, column_of
from gq_dist.learn.measure import Measure
from gq_dist.matching.aligner import Aligner

_SIDES: Final = "left", "right"
_SPARE = 2  # candidates for each member wanted, since some may be copies of others


class Members(NamedTuple):
    """Sorted by region, then from the best to the worst, then by position in the data."""

    labels: Integers
    positions: Integers
    distances: Floats

    @property
    def ranks(self) -> Integers:
        """Each one's place within its region, from 0."""
        return np.arange(len(self.labels)) - np.searchsorted(self.labels, self.labels)

    def take(self, chosen: NDArray[np.bool_] | Integers) -> Members:
        return Members(self.labels[chosen], self.positions[chosen], self.distances[chosen])

    def joined(self, other: Members) -> Members:
        return Members._make(np.append(*columns) for columns in zip(self, other, strict=True))


def ranked_members(labelling: Labelling, counts: Integers, farthest: bool = False) -> Members:
    """The `counts[j]` nearest or farthest members of each region j, in one pass over the labels."""
    kept = Members(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0))
    sign, bars = -1 if farthest else 1, np.where(counts > 0, np.inf, -np.inf)
    for start, bundle in zip(labelling.bounds, labelling.bundles(), strict=False):
        labels, distances = column_of(bundle, "labels"), column_of(bundle, "distances")
        new = np.flatnonzero(sign * distances < bars[labels])
        kept = kept.joined(Members(labels[new], start + new, distances[new]))
        kept = kept.take(np.lexsort((sign * kept.distances, kept.labels)))
        kept = kept.take(kept.ranks < counts[kept.labels])
        last = kept.take(kept.ranks == counts[kept.labels] - 1)
        bars[last.labels] = sign * last.distances
    return kept


def distinct_members(
    data: Data,
    labelling: Labelling,
    aligner: Aligner,
    counts: Integers,
    farthest: bool = False,
    without: GraphBatch | None = None,
    deepest: float = np.inf,
) -> Members:
    """`ranked_members` with no graph twice, and none that is in `without`.

    A region that has too few different graphs gives all that it has. The search for them gives up
    once it has seen `deepest` of a region's members.
    """
    asked = _SPARE * counts
    known: dict[int, np.integer] = {}
    while True:
        found = ranked_members(labelling, asked, farthest)
        suspects = found.positions
        if aligner.keeps_places and without is None:  # only a tie can be a copy, so read no others
            ties = np.flatnonzero(np.diff(found.distances) == 0)
            suspects = suspects[np.append(ties, ties + 1)]
        new = np.setdiff1d(suspects, np.fromiter(known, np.int64))
        for read in data.map("Members", _certificates, data.split(new), None) if len(new) else ():
            known |= read
        certificates = np.array([known.get(at, 0) for at in found.positions.tolist()], np.uint64)
        kept = found.take(_originals(data, aligner, found, certificates, without))
        has_more = np.bincount(found.labels, minlength=len(counts)) == asked
        has_more &= asked < deepest
        short = has_more & (np.bincount(kept.labels, minlength=len(counts)) < counts)
        if not short.any():
            return kept.take(kept.ranks < counts[kept.labels])
        asked = np.where(short, 8 * asked, asked)


def _originals(
    data: Data, aligner: Aligner, found: Members, certificates: Array, without: GraphBatch | None
) -> Integers:
    """Those that copy neither an earlier one nor one of `without`.

    Copies share a certificate. Where vertices keep their places, other graphs may share it too, so
    those that also share a region and a distance are measured.
    """
    graphs = cache(lambda: data.gather(found.positions))

    def differ(left: Integers, right: Integers, others: GraphBatch | None = None) -> Array:
        if not (aligner.keeps_places and len(left)):
            return np.zeros(len(left), np.bool_)
        return Measure(aligner, "fast").between(graphs(), others or graphs(), left, right) > 0

    rest = np.arange(len(certificates))
    if without is not None:
        order = np.argsort(theirs := without.prepared.certificates)
        starts, stops = (np.searchsorted(theirs[order], certificates, side) for side in _SIDES)
        offsets, alike = ranges(starts, stops - starts)
        suspects = owners(offsets)
        rest = np.setdiff1d(rest, suspects[~differ(suspects, order[alike], without)])
    keys = np.array([found.labels, found.distances.view(np.int64), certificates.view(np.int64)])
    keys = keys if aligner.keeps_places else keys[-1:]
    original = np.zeros(len(certificates), np.bool_)
    while len(rest):
        _, firsts, kinds = np.unique(keys[:, rest], return_index=True, return_inverse=True, axis=1)
        heads = rest[firsts[kinds]]
        original[heads], later = True, rest != heads
        rest = rest[later][differ(rest[later], heads[later])]
    return np.flatnonzero(original)


def _certificates(part: Part, _: None) -> dict[int, np.integer]:
    certificates = part.graphs.prepared.certificates[part.rows]
    return dict(zip(part.positions.tolist(), certificates, strict=True))
