"""The Lloyd–Max audit, on a sample that is small beside the fit, and in a few figures."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gq_dist.learn.audit import audit
from gq_dist.learn.data import Data
from gq_dist.learn.model import Model

_FEWEST, _MOST = 4, 1000
_BEST_EFFORT = 100  # default alignments that auditing a graph takes, beside one for each code graph
_UNNOTICED = 6e6  # alignments × order × size; about a tenth of a second
_OVERHEAD, _EDITING = 100, 5  # what any alignment takes, and the factor for edit costs
_NOISE, _NEGLIGIBLE, _CONVINCING = 1.15, 0.1, 30
_TELLING = 5  # members, for their centroid to mean something where chance is unknown


class Centroids(NamedTuple):
    """Root mean squares over the regions that the sample can judge, weighted by their members."""

    regions: int
    members: int
    offset: float
    chance: float | None
    radius: float

    @property
    def hold(self) -> bool | None:
        """Whether the offset is what chance gives, or small beside the radius. None if unknown."""
        if self.offset <= _NOISE * (self.chance or 0) + _NEGLIGIBLE * self.radius + 1e-9:
            return True
        return None if self.chance is None or self.members < _CONVINCING else False


class Conditions(NamedTuple):
    sampled: int
    misplaced: int
    excess: float
    centroids: Centroids | None

    @classmethod
    def of(cls, model: Model, data: Data, sample: int) -> Conditions:
        found, centroids = audit(data, model, sample), None
        known = not np.isnan(found.chance_offsets).all()
        judged = np.flatnonzero(found.members >= np.clip(model.sizes, 1, 2 if known else _TELLING))
        if len(judged):
            offset, chance, radius = (
                float(np.average(each[judged] ** 2, weights=found.members[judged]) ** 0.5)
                for each in (found.offsets, found.chance_offsets, found.radii)
            )
            members = int(found.members[judged].sum())
            centroids = Centroids(len(judged), members, offset, chance if known else None, radius)
        return cls(found.sampled, found.misplaced, found.excess, centroids)


def affordable_sample(model: Model, order: float, size: float) -> int:
    """As many graphs as take a few percent of the fit's time, or no time that anyone notices."""
    aligner, count, k = model.codebook.aligner, len(model.labelling), len(model.sizes)
    if aligner.searches:
        work = (_OVERHEAD + order * size) * (_EDITING if aligner.costs else 1)
        sample = max(1.5 * count, _UNNOTICED / work) / (k + _BEST_EFFORT)
    else:  # a user's aligner may take any time
        sample = max(count / 20, aligner.aligned * _UNNOTICED / (1 + size * (k + 20)))
    return int(np.clip(sample, _FEWEST, _MOST))
