"""All that a report says, gathered from a model and, if they are at hand, its training graphs."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gq_dist.errors import whole_number
from gq_dist.graphs.ragged import Integers
from gq_dist.graphs.table import Categories
from gq_dist.learn.data import Data
from gq_dist.learn.members import Members, distinct_members, ranked_members
from gq_dist.learn.model import Model
from gq_dist.monitor.report.conditions import Conditions, affordable_sample
from gq_dist.monitor.report.metadata import Division, division_of
from gq_dist.monitor.report.portraits import Labels, Style, draw_contrasts, draw_regions
from gq_dist.monitor.report.sizes import Sizes

SURVEYED = 100_000  # graphs whose size and metadata are read
_DEEPEST = 200  # members looked at for different graphs, in a region that is full of copies
_MOST_COLUMNS, _MOST_MEMBERS, _VOTERS = 32, 100, 25


@dataclass(frozen=True)
class Extent:
    """How much a report shows."""

    clusters: int = 2048  # the largest
    typical: int = 3
    outliers: int = 2
    audit: int | None = None  # graphs to sample; by default as many as are quick

    def __post_init__(self) -> None:
        whole_number("clusters", self.clusters, 1)
        whole_number("audit", self.audit or 0, 0)
        for name in "typical", "outliers":
            whole_number(name, getattr(self, name), 0, _MOST_MEMBERS)


class Member(NamedTuple):
    id: str
    distance: float
    svg: str | None


class Region(NamedTuple):
    label: int
    size: int
    distortion: float
    svg: str
    typical: list[Member]
    outliers: list[Member]


@dataclass(frozen=True)
class Findings:
    regions: list[Region]  # from the largest down
    style: Style
    contrasts: dict[int, str]
    medoids: list[str]  # their ids, by label
    surveyed: int
    sizes: Sizes | None
    conditions: Conditions | None
    divisions: list[Division]  # from the best explained down
    unused_columns: list[str]


def gather(
    model: Model, data: Data | None, metadata: Mapping[str, Any], extent: Extent
) -> Findings:
    """`metadata` maps names to arrays of text, with one entry for each training graph."""
    count, k = len(model.labelling), len(model.sizes)
    positions = np.arange(count)
    if count > SURVEYED:
        random = model.settings.random("report")
        draw = data.draw if data is not None else lambda n, r: np.sort(r.choice(count, n, False))
        positions = draw(SURVEYED, random)
    labels = model.labelling.column("labels")[positions]
    found = (
        division_of(name, Categories.of(text or None for text in metadata[name][positions]), labels)
        for name in list(metadata)[:_MOST_COLUMNS]
    )
    divisions = sorted(filter(None, found), key=lambda each: -(each.explained or 0))
    sizes = conditions = None
    if data is not None:
        sizes = Sizes.of(data, positions, labels, k)
        sample = affordable_sample(model, *sizes.means) if extent.audit is None else extent.audit
        conditions = Conditions.of(model, data, sample) if sample else None
    shown = np.argsort(-model.sizes, kind="stable")[: extent.clusters]
    style = Style.of(model.codebook.codes, shown)
    return Findings(
        _regions(model, data, shown, extent, style, _voters(model, positions, labels)),
        style,
        draw_contrasts(model, style),
        _medoids(model),
        len(positions),
        sizes,
        conditions,
        divisions,
        [name for name in metadata if all(name != each.name for each in divisions)],
    )


def _medoids(model: Model) -> list[str]:
    if model.settings.method != "medoids":
        return []
    return list(model.labelling.column("ids")[np.asarray(model.codebook.codes.positions)])


def _voters(model: Model, positions: Integers, labels: Integers) -> Labels:
    """Some random members of each region, unless its code graph is their mean."""
    if model.settings.method != "medoids" and model.codebook.codes.table is None:
        return {}
    by_region = np.lexsort((model.settings.random("voters").random(len(labels)), labels))
    members = Members(labels[by_region], positions[by_region], np.zeros(len(labels)))
    return _labels_of(members.take(members.ranks < _VOTERS))


def _labels_of(members: Members) -> Labels:
    return dict(zip(members.positions.tolist(), members.labels.tolist(), strict=True))


def _regions(
    model: Model, data: Data | None, shown: Integers, extent: Extent, style: Style, voters: Labels
) -> list[Region]:
    is_shown = np.bincount(shown, minlength=len(model.sizes))
    typical = _members(model, data, is_shown * extent.typical, farthest=False)
    outliers = _members(model, data, is_shown * extent.outliers, farthest=True)
    usual = np.zeros(len(model.sizes))
    np.maximum.at(usual, typical.labels, typical.distances)
    outliers = outliers.take(outliers.distances > usual[outliers.labels])
    everyone = typical.joined(outliers)
    voters = {position: label for position, label in voters.items() if is_shown[label]}
    drawn = draw_regions(model, style, shown, data, _labels_of(everyone), voters)
    ids = model.labelling.column("ids")[everyone.positions]
    regions = {
        j: Region(j, int(model.sizes[j]), float(model.distortions[j]), drawn.codes[j], [], [])
        for j in shown.tolist()
    }
    for place, (label, position, distance) in enumerate(zip(*everyone, strict=True)):
        group = regions[label].typical if place < len(typical.labels) else regions[label].outliers
        group.append(Member(ids[place], distance, drawn.members.get(position)))
    return list(regions.values())


def _members(model: Model, data: Data | None, counts: Integers, farthest: bool) -> Members:
    if data is None:
        return ranked_members(model.labelling, counts, farthest)
    return distinct_members(
        data, model.labelling, model.space.aligner, counts, farthest, deepest=_DEEPEST
    )
