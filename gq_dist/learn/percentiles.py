"""How a distance compares with those of a region's training members."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gq_dist.graphs.features import Floats
from gq_dist.graphs.ragged import Integers, offsets_of
from gq_dist.learn.labelling import Labelling, column_of
from gq_dist.learn.members import Members

MOST_KEPT = 1 << 21  # distances; a larger run is represented by every n-th member of each region
_FEWEST_KEPT = 256  # of a region


class Percentiles(NamedTuple):
    # NumPy orders complex numbers by their real parts first: here the region, then the distance.
    keys: np.ndarray
    offsets: Integers

    @classmethod
    def among(cls, labelling: Labelling, sizes: Integers, most: int = MOST_KEPT) -> Percentiles:
        strides = np.clip(sizes // _FEWEST_KEPT, 1, -(-len(labelling) // most))
        seen, kept = np.zeros(len(sizes), np.int64), []
        for bundle in labelling.bundles():
            labels = column_of(bundle, "labels")
            order = np.argsort(labels, kind="stable")
            found = Members(labels[order], order, column_of(bundle, "distances")[order])
            found = found.take((seen[found.labels] + found.ranks) % strides[found.labels] == 0)
            kept.append(found.labels + 1j * found.distances)
            seen += np.bincount(labels, minlength=len(sizes))
        return cls(np.sort(np.concatenate(kept)), offsets_of(-(-sizes // strides)))

    def of(self, labels: Integers, distances: Floats) -> Floats:
        """The percentage of each one's region that is strictly nearer; 100 if it is empty."""
        nearer = np.searchsorted(self.keys, labels + 1j * distances) - self.offsets[labels]
        members = np.diff(self.offsets)[labels]
        return np.where(members > 0, 100 * nearer / np.maximum(members, 1), 100.0)
