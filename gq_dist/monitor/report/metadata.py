"""How the values of a metadata column fall into the clusters."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gq_dist.drawing.svg import PALETTE
from gq_dist.graphs.features import Floats
from gq_dist.graphs.naming import names_a_category
from gq_dist.graphs.ragged import Integers
from gq_dist.graphs.table import Categories
from gq_dist.monitor.report.association import information_share, variance_share

_MOST_CLASS_CODES = 12  # more different numbers are quantities, unless they count up in steps of 1
_MOST_COUNTED_CLASSES = 128
_VALUES_SHOWN, _FEW_TEXTS = 3, 30
_MISSING = frozenset({"na", "n/a", "null", "none", "?"})


class Slice(NamedTuple):
    value: str
    share: float
    colour: str


class Spread(NamedTuple):
    """The lower quartile, the median and the upper one, and their places on a scale from 0 to 1."""

    quartiles: list[float]
    places: list[float]


@dataclass(frozen=True)
class Division:
    name: str
    explained: float | None  # by the cluster: a share of the variance, or of the entropy
    distinct: int
    known: float  # the share of graphs that have a value
    numeric: bool
    overall: list[Slice] | Spread
    regions: dict[int, list[Slice] | Spread]


def division_of(name: str, column: Categories, labels: Integers) -> Division | None:
    """None for a column that divides nothing: a constant, or texts that name single graphs."""
    numbers = _quantities(column.labels, names_a_category(name))
    values: np.ndarray
    if numbers is None:
        values, present = column.codes.astype(np.int64), column.codes >= 0
    else:
        values = np.append(numbers, np.nan)[column.codes]
        present = np.isfinite(values)
    values, labels = values[present], labels[present]
    distinct = len(np.unique(values))
    most = min(len(values) / 2, max(_FEW_TEXTS, len(values) / 10))
    if distinct < 2 or (numbers is None and distinct > most):
        return None
    by_region = np.argsort(labels, kind="stable")
    regions, starts = np.unique(labels[by_region], return_index=True)
    groups = [values, *np.split(values[by_region], starts[1:])]
    shown: list[list[Slice] | Spread]
    if numbers is None:
        ranks = np.argsort(np.argsort(-np.bincount(values), kind="stable"))
        shown = [_slices(group, column.labels, ranks) for group in groups]
        explained = information_share(values, labels)
    else:
        scale = np.quantile(values, [0.01, 0.99])
        shown, explained = [_spread(g, scale) for g in groups], variance_share(values, labels)
    own = dict(zip(regions.tolist(), shown[1:], strict=True))
    return Division(name, explained, distinct, present.mean(), numbers is not None, shown[0], own)


def _quantities(texts: tuple[str, ...], named_as_classes: bool) -> Floats | None:
    if any("_" in text for text in texts):
        return None  # Python would read the date 2011_09_01 as a number
    try:
        numbers = np.array([np.nan if t.lower() in _MISSING else float(t) for t in texts])
    except ValueError:
        return None
    distinct = np.unique(numbers[np.isfinite(numbers)])
    counted = len(distinct) <= _MOST_COUNTED_CLASSES and (np.diff(distinct) == 1).all()
    classes = (
        named_as_classes
        or len(distinct) <= _MOST_CLASS_CODES
        or (counted and distinct[0] in (0, 1))
    )
    return None if classes and (distinct % 1 == 0).all() else numbers


def _slices(codes: Integers, texts: tuple[str, ...], ranks: Integers) -> list[Slice]:
    found, counts = np.unique(codes, return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[:_VALUES_SHOWN]
    return [
        Slice(texts[code], count / len(codes), PALETTE[ranks[code] % len(PALETTE)])
        for code, count in zip(found[commonest].tolist(), counts[commonest].tolist(), strict=True)
    ]


def _spread(values: Floats, scale: Floats) -> Spread:
    ranks = np.array([0.25, 0.5, 0.75]) * (len(values) - 1)
    quartiles = np.interp(ranks, np.arange(len(values)), np.sort(values))
    return Spread(quartiles.tolist(), np.interp(quartiles, scale, [0, 1]).tolist())
