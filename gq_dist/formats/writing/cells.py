"""Rows of text for spreadsheets."""

import codecs
import csv
import re
from collections.abc import Iterable
from typing import IO, Any

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_PLAIN_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def as_text(cell: str) -> str:
    """A spreadsheet would run some texts as a formula, unless an apostrophe comes first."""
    return f"'{cell}" if _FORMULA.match(cell) and not _PLAIN_NUMBER.fullmatch(cell) else cell


def from_text(cell: str) -> str:
    """What `as_text` was given."""
    return cell[1:] if cell.startswith("'") and as_text(cell[1:]) == cell else cell


def write_rows(rows: Iterable[Iterable[Any]], file: IO[bytes]) -> None:
    writer = csv.writer(codecs.getwriter("utf-8")(file))
    writer.writerows([as_text(c) if isinstance(c, str) else c for c in row] for row in rows)
