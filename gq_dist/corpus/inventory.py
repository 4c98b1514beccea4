"""What the driver learns from each parsed piece: counts, columns and vocabularies."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gq_dist.corpus.manifest import Role
from gq_dist.corpus.parts import raw_columns
from gq_dist.errors import InputError
from gq_dist.formats.interface import Parsed, Rejected
from gq_dist.graphs.choices import Choices
from gq_dist.graphs.convert.molecules import PARENT_COLUMN
from gq_dist.graphs.kinds import Kinds, common_kinds, with_kinds
from gq_dist.graphs.limits import MAX_LABELS
from gq_dist.graphs.survey import Survey
from gq_dist.graphs.table import Categories, Column, Origin

Content = frozenset[str] | int | None  # a column's labels, its width, or too many labels to list


class Counts(NamedTuple):
    graphs: int = 0
    vertices: int = 0
    edges: int = 0
    rejected: int = 0
    unnamed: int = 0
    reduced: int = 0

    def plus(self, other: Counts) -> Counts:
        return Counts(*(ours + theirs for ours, theirs in zip(self, other, strict=True)))

    @property
    def records(self) -> int:
        return self.graphs + self.rejected


class Values(NamedTuple):
    """What the columns hold, which can be merged only if they are of the same kinds."""

    columns: dict[tuple[Role, str], Content]
    survey: Survey

    def merged(self, other: Values) -> Values:
        columns = dict(self.columns)
        for key, theirs in other.columns.items():
            columns[key] = _merged(columns.get(key, theirs), theirs)
        return Values(columns, self.survey.merged(other.survey))


@dataclass(frozen=True)
class Inventory:
    origin: Origin
    counts: Counts
    largest_order: int
    first_rejected: Rejected | None
    metadata: tuple[str, ...]
    kinds: Kinds
    values: Values | None  # None if pieces took a column for different kinds

    @classmethod
    def of(cls, parsed: Parsed, choices: Choices, settled: Kinds | None = None) -> Inventory:
        (table, kinds), rejected = with_kinds(parsed.table, settled), parsed.rejected
        parents = table.metadata.get(PARENT_COLUMN)
        columns = {key: _content(column) for key, column in raw_columns(table).items()}
        return cls(
            table.origin,
            Counts(
                len(table),
                int(table.vertex_offsets[-1]),
                len(table.edges),
                len(rejected),
                int(np.count_nonzero(parsed.unnamed >= 0)),
                0 if parents is None else int(np.count_nonzero(parents.codes >= 0)),
            ),
            int(np.diff(table.vertex_offsets).max(initial=0)),
            rejected[0] if rejected else None,
            tuple(table.metadata),
            kinds,
            Values(columns, Survey.of(table, choices)),
        )

    def followed_by(self, other: Inventory) -> Inventory:
        counts, first = self.counts.plus(other.counts), self.first_rejected or other.first_rejected
        if not (self.counts.graphs and other.counts.graphs):  # bad records say nothing of the rest
            informed = self if self.counts.graphs else other
            return replace(informed, counts=counts, first_rejected=first)
        check_same_origin(self.origin, other.origin)
        agreed = all(self.kinds.get(key, kind) == kind for key, kind in other.kinds.items())
        return Inventory(
            self.origin,
            counts,
            max(self.largest_order, other.largest_order),
            first,
            tuple(dict.fromkeys(self.metadata + other.metadata)),
            common_kinds(self.kinds, other.kinds, self.origin),
            self.values.merged(other.values) if agreed and self.values and other.values else None,
        )


def check_same_origin(ours: Origin, theirs: Origin) -> None:
    if ours != theirs:
        raise InputError(f"Cannot mix {ours}s and {theirs}s.")


def _content(column: Column) -> Content:
    return (
        _few(frozenset(column.used().labels)) if isinstance(column, Categories) else column.shape[1]
    )


def _merged(ours: Content, theirs: Content) -> Content:
    if isinstance(ours, frozenset) and isinstance(theirs, frozenset):
        return ours if theirs <= ours else _few(ours | theirs)
    return ours if isinstance(ours, int) else None


def _few(labels: frozenset[str]) -> frozenset[str] | None:
    return labels if len(labels) <= MAX_LABELS else None
