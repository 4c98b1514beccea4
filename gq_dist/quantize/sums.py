"""What a partition tells the driver: totals for each region that it touched."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, Protocol, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from gq_dist.graphs.features import Floats
from gq_dist.graphs.ragged import Integers
from gq_dist.quantize.exact import ExactSums

MISFITS_KEPT = 256


@dataclass(frozen=True, eq=False)
class Tally:
    """The regions' sizes, their members' weights, and their weighted losses."""

    orders: ExactSums  # members by region and order
    masses: ExactSums
    losses: ExactSums

    @classmethod
    def of(cls, labels: Integers, losses: Floats, orders: Integers, weights: Floats) -> Tally:
        members = ExactSums.of([labels, orders], np.ones(len(labels)))
        return cls(members, *(ExactSums.of([labels], each) for each in (weights, weights * losses)))

    @classmethod
    def combine(cls, parts: Sequence[Tally]) -> Tally:
        sums = zip(*((part.orders, part.masses, part.losses) for part in parts), strict=True)
        return cls(*map(ExactSums.combine, sums))

    def sizes(self, k: int) -> Integers:
        return self.orders.dense(k).astype(np.int64)

    def distortions(self, k: int) -> Floats:
        """Of each region; 0 for an empty one."""
        return shares_of(self.losses.dense(k), self.masses.dense(k))

    @property
    def distortion(self) -> float:
        return float(self.losses.values.sum() / (self.masses.values.sum() or 1))


class Combinable(Protocol):
    @classmethod
    def combine(cls, parts: Sequence[Self]) -> Self: ...


Detail = TypeVar("Detail", bound=Combinable)


@dataclass(frozen=True, eq=False)
class Sums(Generic[Detail]):
    tally: Tally
    detail: Detail  # what the space needs to move its code graphs
    misfits: Floats  # rows of (urgency, position in the data): candidates to fill an empty region
    changed: int  # graphs that came from another region

    @classmethod
    def combine(cls, parts: Sequence[Sums[Detail]]) -> Sums[Detail]:
        return cls(
            Tally.combine([part.tally for part in parts]),
            parts[0].detail.combine([part.detail for part in parts]),
            most_urgent(np.vstack([part.misfits for part in parts])),
            sum(part.changed for part in parts),
        )


def shares_of(amounts: NDArray[Any], totals: NDArray[Any]) -> Floats:
    """Their ratios, and 0 where a total is."""
    return np.divide(amounts, totals, out=np.zeros(np.shape(amounts)), where=totals != 0)


def entropy(sizes: Integers | Floats) -> float:
    """The rate: the bits for each graph that an ideal code of its label takes."""
    shares = sizes[sizes > 0] / sizes.sum()
    return float((shares * np.log2(1 / shares)).sum())


def most_urgent(misfits: Floats) -> Floats:
    return misfits[np.lexsort((misfits[:, 1], -misfits[:, 0]))[:MISFITS_KEPT]]
