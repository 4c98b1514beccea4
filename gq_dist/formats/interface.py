"""What every format provides: a source that splits into pieces, which parse on their own."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

import numpy as np

from gq_dist.errors import InputError
from gq_dist.graphs.limits import MAX_ORDER
from gq_dist.graphs.ragged import Integers, offsets_of
from gq_dist.graphs.table import GraphTable, Texts

TOO_MANY = f"the graph has over {MAX_ORDER:,} vertices, which is the limit"
_SUSPICION = (
    "The input may be damaged, or in another format than its name suggests (see --format), or "
    "the wrong column may have been taken."
)


class BadRecord(Exception):
    """The reason why one record cannot be used."""

    def __init__(self, reason: str, line: int | None = None) -> None:
        super().__init__(reason)
        self.line = line

    def at(self, label: str) -> Rejected:
        return Rejected(label if self.line is None else f"{label}, line {self.line}", str(self))


@dataclass(frozen=True)
class Rejected:
    """A record that was skipped."""

    place: str  # such as "library.smi, line 7"
    reason: str

    def __str__(self) -> str:
        return f"{self.place}: {self.reason}"


@dataclass(frozen=True)
class Parsed:
    """The records of one piece.

    A graph without an id gets its position among all records, rejected ones included, which a
    piece cannot know. `unnamed` holds its position within the piece, and -1 for a graph with an id.
    """

    table: GraphTable
    unnamed: Integers
    rejected: Sequence[Rejected] = ()

    @classmethod
    def named(cls, table: GraphTable) -> Parsed:
        return cls(table, np.full(len(table), -1, np.int64))

    @classmethod
    def of(
        cls, table: GraphTable, positions: Sequence[int], rejected: Sequence[Rejected]
    ) -> Parsed:
        """`positions` are among the piece's records. They stand in for the ids that are blank."""
        return cls(table, np.where(table.ids == "", np.array(positions, np.int64), -1), rejected)

    @classmethod
    def concatenate(cls, parts: Sequence[Parsed]) -> Parsed:
        before = offsets_of([part.records for part in parts])
        unnamed = [np.where(p.unnamed < 0, -1, p.unnamed + before[i]) for i, p in enumerate(parts)]
        table = GraphTable.concatenate([part.table for part in parts])
        return cls(table, np.concatenate(unnamed), [r for part in parts for r in part.rejected])

    @property
    def records(self) -> int:
        return len(self.table) + len(self.rejected)

    def with_blank_ids(self) -> Parsed:
        """Where a column holds the ids, a position could pass for another row's id."""
        return replace(self, unnamed=np.full(len(self.table), -1, np.int64))

    def numbered_from(self, first_record: int) -> GraphTable:
        return replace(self.table, ids=filled_ids(self.table.ids, self.unnamed, first_record))


class Piece(Protocol):
    """A fraction of a second of parsing, which can be sent to a worker."""

    @property
    def key(self) -> str:
        """Which part of its source this is."""

    def parse(self) -> Parsed: ...


class Source(Protocol):
    """An input that has been recognised. How it splits depends on its content alone."""

    @property
    def description(self) -> str:
        """How it is being read, for the user to check."""

    @property
    def files(self) -> Sequence[Path]:
        """The files that it reads."""

    def pieces(self) -> Iterator[Piece]: ...


def passed_over(sources: Sequence[Source]) -> list[str]:
    """The files of a folder, a zip or a glob that were not read as graphs."""
    return [name for source in sources for name in getattr(source, "passed_over", ())]


def filled_ids(ids: Texts, unnamed: Integers, first_record: int) -> Texts:
    filled = ids.copy()
    filled[unnamed >= 0] = list(map(str, (unnamed[unnamed >= 0] + first_record).tolist()))
    return filled


def check_order(order: int) -> None:
    if order > MAX_ORDER:
        raise BadRecord(too_large(order))


def check_some_vertices(count: int) -> None:
    """Of a graph that has been read only in part."""
    if count > MAX_ORDER:
        raise BadRecord(TOO_MANY)


def too_large(order: int) -> str:
    return f"the graph has {order:,} vertices; the limit is {MAX_ORDER:,}"


def strict_error(first: Rejected) -> InputError:
    return InputError(f"{first}. Without --strict, such records are listed and skipped.")


def check_mostly_read(graphs: int, rejected: int, first: Rejected | None) -> None:
    """Refuse an input without graphs, or with more bad records than good ones."""
    if not graphs and first is None:
        raise InputError("The input holds no graphs.")
    if not graphs:
        raise InputError(f"No record of the {rejected:,} could be read. The first is {first}.")
    if rejected > graphs:
        raise InputError(
            f"Most records cannot be read ({rejected:,} of {graphs + rejected:,}). {_SUSPICION} "
            f"The first is {first}."
        )
