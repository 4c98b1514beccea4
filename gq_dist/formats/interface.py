"""What every format provides: a source that splits into pieces, which parse on their own."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

import numpy as np

from gq_dist.errors import InputError
from gq_dist.graphs.ragged import Integers
from gq_dist.graphs.table import GraphTable, Texts

_SUSPICION = (
    "The input may be damaged, or in another format than its name suggests (see --format), or "
    "the wrong column may have been taken."
)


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

    @property
    def records(self) -> int:
        return len(self.table) + len(self.rejected)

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


def filled_ids(ids: Texts, unnamed: Integers, first_record: int) -> Texts:
    filled = ids.copy()
    filled[unnamed >= 0] = list(map(str, (unnamed[unnamed >= 0] + first_record).tolist()))
    return filled


def strict_error(first: Rejected) -> InputError:
    return InputError(f"{first}. Without --strict, such records are listed and skipped.")


def nothing_read_error(rejected: int, first: Rejected | None) -> InputError:
    if first is None:
        return InputError("The input holds no graphs.")
    return InputError(f"No record of the {rejected:,} could be read. The first is {first}.")


def check_mostly_read(graphs: int, rejected: int, first: Rejected | None) -> None:
    """Refuse an input without graphs, or with more bad records than good ones."""
    if not graphs:
        raise nothing_read_error(rejected, first)
    if rejected > graphs:
        raise InputError(
            f"Most records cannot be read ({rejected:,} of {graphs + rejected:,}). {_SUSPICION} "
            f"The first is {first}."
        )
