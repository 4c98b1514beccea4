"""How lines of text split into cells, and where the header stands."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from gq_dist.formats.interface import BadRecord
from gq_dist.formats.spans import line_end
from gq_dist.formats.tables.cells import (
    decimal_mark,
    is_missing,
    is_number,
    plain_numbers,
    starts_with_error,
)
from gq_dist.graphs.table import Numbers

SPACES = " "  # as a separator: any run of white space
SEPARATORS = ("\t", ";", ",", "|")
UNCLOSED = "a quoted cell is not closed properly, or is too long"
Record = tuple[int, list[str]]  # a row's line and cells; none if its quotes do not close

_MOST_LINES_IN_A_CELL = 1000
_JUDGED_ROWS = 40
_JUDGED_CELLS = 4000
_DECIMAL_COMMA = re.compile(r'(?<![^;\t])[ "]*[-+]?[\d.]+,\d+(?:[eE][-+]?\d+)?[ "]*(?![^;\t])')
_IS_FRAME = re.compile(r"```\w*\s*|\(\d+ rows?( affected)?\)\s*").fullmatch  # of Markdown or SQL
_QUOTED = re.compile(r'(?<![^\s,;|])"(?:[^"]|"")*+"(?![^\s,;|])')


@dataclass(frozen=True)
class Dialect:
    separator: str
    names: tuple[str, ...] = ()  # of the columns; none without a header
    skipped_lines: int = 0  # the header and what stands above it
    decimal: str | None = None
    text_columns: frozenset[int] = frozenset()  # whose commas and points are left alone
    comments: str = ""  # a line that starts with one of these is no row

    def cells(self, line: str) -> list[str]:
        if '"' in line:
            spaced = line.strip().replace("\t", " ") if self.separator == SPACES else line
            return next(csv.reader([spaced], delimiter=self.separator, skipinitialspace=True), [])
        return line.split(None if self.separator == SPACES else self.separator)

    def records(self, lines: Sequence[str], first_line: int = 1) -> Iterator[Record]:
        """The rows under the header that are not empty. Cells keep their stray spaces."""
        may_span = self.separator != SPACES
        blank = f' \t\xa0"\x1a{self.separator}'
        done = max(0, self.skipped_lines + 1 - first_line)
        while done < len(lines):
            line, number = lines[done], first_line + done
            done += 1
            if (
                not line.strip(blank)
                or (line[0] in self.comments and self._is_comment(line))
                or (line[0] in "`(" and _IS_FRAME(line))
            ):
                continue
            try:
                if may_span and line.count('"') % 2:
                    cells, length = self._spanning_cells(lines, done - 1)
                    done += length - 1
                else:
                    cells = self.cells(line)
            except csv.Error:
                cells = []
            yield number, cells

    def _is_comment(self, line: str) -> bool:
        """Under a header, a full row is one whatever it starts with, such as a hashtag."""
        is_row = self.separator != SPACES and 1 < len(self.names) == line.count(self.separator) + 1
        return not (is_row and line[1:2] != " ") and not starts_with_error(line)

    def _spanning_cells(self, lines: Sequence[str], start: int) -> tuple[list[str], int]:
        window = range(start, min(start + _MOST_LINES_IN_A_CELL, len(lines)))
        reader = csv.reader(
            (lines[i] + "\n" for i in window),
            delimiter=self.separator,
            skipinitialspace=True,
            strict=True,
        )
        return next(reader), reader.line_num

    def fault(self, cells: Sequence[str]) -> str | None:
        if not cells:
            return UNCLOSED
        if 0 < (width := len(self.names)) < len(cells) and "".join(cells[width:]).strip():
            return f"it has {len(cells)} cells, and the header has {width}"
        return None

    def with_decimal(self, lines: Sequence[str], given: str | None) -> Self:
        """Judge from the first lines which columns hold numbers, and how those are written."""
        sign_of_commas = '"' if self.separator == "," else ","
        if given is None and not any(sign_of_commas in line for line in lines):
            return self
        columns: dict[int, set[str]] = {}
        for _, cells in self.records(lines):
            for number, cell in enumerate(cells[:_JUDGED_CELLS]):
                columns.setdefault(number, set()).add(cell.strip())
        texts = frozenset(n for n, cells in columns.items() if _is_text(cells))
        numbers = (cell for n, cells in columns.items() if n not in texts for cell in cells)
        semicolons = self.separator == ";"
        return replace(self, decimal=given or decimal_mark(numbers, semicolons), text_columns=texts)

    def values(self, column: int, cells: Sequence[str]) -> Sequence[str]:
        """A column's cells, with its numbers written plainly."""
        if column in self.text_columns:
            return cells
        mark = self.decimal or decimal_mark(cells, self.separator == ";")
        return plain_numbers(cells, mark)

    def numbers(self, cells: Sequence[str], line: int) -> Numbers:
        """A row of numbers, with NaN for those that are missing."""
        if self.decimal != ",":
            with suppress(ValueError):
                return np.array(cells, np.float64)
        cells = [cell.strip() for cell in cells]
        found = []
        for cell in plain_numbers(
            cells, self.decimal or decimal_mark(cells, self.separator == ";")
        ):
            try:
                found.append(np.nan if is_missing(cell) else float(cell))
            except ValueError:
                advice = "; name the decimal mark with --decimal" if is_number(cell) else ""
                raise BadRecord(f"{cell!r:.40} is not a number{advice}", line) from None
        return np.array(found)


def _is_text(cells: set[str]) -> bool:
    filled = [cell for cell in cells if not is_missing(cell)]
    return 2 * sum(map(is_number, filled)) < len(filled)


def row_end(data: bytes, position: int) -> int | None:
    """The end of a line that is not within a quoted cell. A stray quote delays it only so long."""
    end = line_end(data, position)
    quotes = data.count(b'"', 0, end)
    for _ in range(_MOST_LINES_IN_A_CELL):
        if end is None or quotes % 2 == 0:
            break
        start, end = end, line_end(data, end)
        quotes += data.count(b'"', start, end)
    return end


def find_separator(lines: Sequence[str]) -> str:
    """The one that gives most rows the same number of cells."""
    lines = _QUOTED.sub("x", "\n".join(lines[: 2 * _JUDGED_ROWS])).split("\n")
    rows = [line for line in lines if line.strip() and line[0] not in "#%"][:_JUDGED_ROWS]
    scores = {}
    for separator in SEPARATORS:
        counts = [_count(separator, row) for row in rows if separator in row]
        if counts := [count for count in counts if count]:
            scores[separator] = len(counts) + Counter(counts).most_common(1)[0][1]
    best = max(scores, key=scores.__getitem__, default=",")
    if rows and best == "," and _are_spaced_numbers(rows[-1]):  # with decimal commas, if any
        return SPACES
    spaced = 2 * sum(len(row.split()) > 1 for row in rows) > len(rows)
    return SPACES if spaced and scores.get(best, 0) < len(rows) else best


def _are_spaced_numbers(row: str) -> bool:
    return len(cells := row.split()) > 1 and all(map(is_number, cells))


def _count(separator: str, row: str) -> int:
    if separator == "," and (";" in row or "\t" in row):
        row = _DECIMAL_COMMA.sub("", row)
    return row.count(separator)


def trimmed(cells: list[str]) -> list[str]:
    """Without the blank cells at the end."""
    stop = len(cells)
    while stop > 1 and not cells[stop - 1].strip():
        stop -= 1
    return cells[:stop]


def top_rows(lines: Sequence[str], separator: str) -> list[Record]:
    records = Dialect(separator).records(lines)
    return [(line, [cell.strip() for cell in cells]) for line, cells in records if cells]


def first_full_row(rows: Sequence[Record]) -> int:
    """Where the table starts, under any titles and notes, which fill fewer cells."""
    rows = rows[:_JUDGED_ROWS]
    filled = [sum(map(bool, cells)) for _, cells in rows]
    usual = sorted(filled[len(rows) // 2 :])[len(rows) // 4] if rows else 0
    for at, (line, cells) in enumerate(rows):
        corner = not cells[0] and filled[at] > 0  # above a column of row names
        if filled[at] + corner < usual and not _lacks_only_a_corner(cells, usual):
            continue
        if _is_note(line, cells, rows[at + 1 :]):
            continue
        return at
    return 0


def _lacks_only_a_corner(cells: list[str], usual: int) -> bool:
    """R writes no cell above the row names."""
    return len(cells) == usual - 1 > 2 and all(cells) and not any(" " in cell for cell in cells)


def _is_note(line: int, cells: list[str], later: Sequence[Record]) -> bool:
    """A comment, or a row set off from a header that has numbers under it."""
    if len(later) < 2:
        return False
    has_numbers = [any(map(is_number, row)) for _, row in later[:2]]
    if cells[0].startswith("sep="):
        return True
    return (later[0][0] > line + 1 or cells[0].startswith("#")) and has_numbers == [False, True]


def find_header(
    lines: Sequence[str],
    separator: str,
    is_header: Callable[[Sequence[str]], bool] | None = None,
) -> Dialect:
    """The header is the first row that `is_header` accepts, or else the first full row."""
    if not (rows := top_rows(lines, separator)):
        return Dialect(separator)
    accepted = (row for row in rows[:_JUDGED_ROWS] if is_header and is_header(row[1]))
    line, names = next(accepted, None) or rows[first_full_row(rows)]
    widths = {len(cells) for number, cells in rows if number > line and cells[-1]}
    if widths == {len(names) + 1} and '"' in lines[line - 1]:
        names = ["", *names]  # R writes no cell above the row names
    return Dialect(separator, tuple(names), line + sum(name.count("\n") for name in names))
