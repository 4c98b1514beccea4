"""What the driver learns from each parsed piece: counts, columns and vocabularies."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gq_dist.corpus.manifest import Role
from gq_dist.corpus.parts import raw_columns
from gq_dist.errors import InputError
from gq_dist.formats.interface import Parsed, Rejected
from gq_dist.formats.smiles import PARENT_COLUMN
from gq_dist.graphs.features import featurize
from gq_dist.graphs.infer import Survey
from gq_dist.graphs.schema import Schema
from gq_dist.graphs.table import Categories, Column

Content = frozenset[str] | int  # a column's labels, or its number of components


class Counts(NamedTuple):
    graphs: int = 0
    vertices: int = 0
    edges: int = 0
    rejected: int = 0

    def plus(self, other: Counts) -> Counts:
        return Counts(*(ours + theirs for ours, theirs in zip(self, other, strict=True)))


@dataclass(frozen=True)
class Inventory:
    counts: Counts
    largest_order: int
    reduced: int
    first_rejected: Rejected | None
    columns: dict[tuple[Role, str], Content]
    metadata: tuple[str, ...]
    survey: Survey
    given_schema: Schema | None  # with the labels that are new to it

    @classmethod
    def of(cls, parsed: Parsed, schema: Schema | None) -> Inventory:
        table, rejected = parsed.table, parsed.rejected
        parents = table.metadata.get(PARENT_COLUMN)
        return cls(
            Counts(len(table), int(table.vertex_offsets[-1]), len(table.edges), len(rejected)),
            int(np.diff(table.vertex_offsets).max(initial=0)),
            0 if parents is None else int(np.count_nonzero(parents.codes >= 0)),
            rejected[0] if rejected else None,
            {key: _content(column) for key, column in raw_columns(table).items()},
            tuple(table.metadata),
            Survey.of(table),
            None if schema is None else featurize(table, schema)[1],
        )

    def followed_by(self, other: Inventory) -> Inventory:
        survey = self.survey.merged(other.survey)
        columns = dict(self.columns)
        for key, theirs in other.columns.items():
            columns[key] = _merged(key[1], columns.get(key, theirs), theirs)
        schema = self.given_schema
        return Inventory(
            self.counts.plus(other.counts),
            max(self.largest_order, other.largest_order),
            self.reduced + other.reduced,
            self.first_rejected or other.first_rejected,
            columns,
            tuple(dict.fromkeys(self.metadata + other.metadata)),
            survey,
            schema and other.given_schema and schema.united(other.given_schema),
        )

    def schema(self, given: Schema | None) -> Schema:
        """The inferred schema, or the given one with its new labels in sorted order."""
        if given is None or self.given_schema is None:
            return self.survey.schema()
        attributes = tuple(
            replace(new, labels=old.labels + tuple(sorted(new.labels[len(old.labels) :])))
            for old, new in zip(given.attributes, self.given_schema.attributes, strict=True)
        )
        return replace(given, attributes=attributes)


def _content(column: Column) -> Content:
    if not isinstance(column, Categories):
        return column.shape[1]
    used = np.flatnonzero(np.bincount(column.codes + 1)[1:])
    return frozenset(column.labels[code] for code in used.tolist())


def _merged(name: str, ours: Content, theirs: Content) -> Content:
    if isinstance(ours, frozenset) and isinstance(theirs, frozenset):
        return ours | theirs
    if ours != theirs:
        kinds = [f"{c} number(s)" if isinstance(c, int) else "a category" for c in (ours, theirs)]
        raise InputError(f"Attribute {name!r} is {kinds[0]} here and {kinds[1]} there.")
    return ours
