"""The typical members of each region, which are the nearest to its code graph, and its outliers."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gq_dist.graphs.features import Floats
from gq_dist.graphs.ragged import Integers
from gq_dist.learn.data import Data, Part
from gq_dist.learn.labelling import Labelling, column_of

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
    counts: Integers,
    farthest: bool = False,
    without: ArrayLike = (),
    deepest: float = np.inf,
) -> Members:
    """`ranked_members` with no graph twice, and none whose certificate is in `without`.

    A region that has too few different graphs gives all that it has. The search for them gives up
    once it has seen `deepest` of a region's members.
    """
    asked = _SPARE * counts
    known: dict[int, np.integer] = {}
    while True:
        found = ranked_members(labelling, asked, farthest)
        new = np.setdiff1d(found.positions, np.fromiter(known, np.int64))
        for read in data.map("Members", _certificates, data.split(new), None) if len(new) else ():
            known |= read
        certificates = np.array([known[position] for position in found.positions.tolist()])
        # Where vertices correspond, graphs with one certificate may differ; their distances tell.
        keys = [found.labels, found.distances.view(np.int64), certificates.view(np.int64)]
        firsts = np.sort(np.unique(np.array(keys), axis=1, return_index=True)[1])
        kept = found.take(firsts[~np.isin(certificates[firsts], without)])
        has_more = np.bincount(found.labels, minlength=len(counts)) == asked
        has_more &= asked < deepest
        short = has_more & (np.bincount(kept.labels, minlength=len(counts)) < counts)
        if not short.any():
            return kept.take(kept.ranks < counts[kept.labels])
        asked = np.where(short, 8 * asked, asked)


def _certificates(part: Part, _: None) -> dict[int, np.integer]:
    certificates = part.graphs.prepared.certificates[part.rows]
    return dict(zip(part.positions.tolist(), certificates, strict=True))
