"""A table that is one adjacency matrix, perhaps with its vertices' names around it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np

from gq_dist.formats.files import File
from gq_dist.formats.interface import BadRecord, Parsed, Rejected, check_order, check_some_vertices
from gq_dist.formats.matrices import flat
from gq_dist.formats.matrices.layout import flat_hint
from gq_dist.formats.matrices.stacks import matrix_table, mirrored, named
from gq_dist.formats.options import ReadOptions
from gq_dist.formats.pieces import FileSource, file_ids, without
from gq_dist.formats.spans import Span, bundled, contents
from gq_dist.formats.tables.cells import is_missing, is_number, words
from gq_dist.formats.tables.dialect import SPACES, Dialect, Record, find_separator, trimmed
from gq_dist.formats.tables.table import Table
from gq_dist.graphs.limits import MAX_ORDER
from gq_dist.graphs.table import Numbers

_PIECE_BYTES = 1 << 22


def open_files(files: Sequence[File], options: ReadOptions) -> FileSource:
    if options.flat:
        return flat.open_files(files, options)

    def jobs() -> Iterator[MatrixJob]:
        ids = file_ids(files)
        for run in bundled(files, File.unpacked_size, _PIECE_BYTES):
            yield MatrixJob(run, [ids[file.name] for file in run], options)

    how = "an adjacency matrix a file, ids from file names"
    return FileSource(files, how, jobs, options.id_field)


class _Matrix(NamedTuple):
    label: str
    id: str
    cells: Numbers
    names: list[str] | None = None
    fault: Rejected | None = None


@dataclass(frozen=True)
class MatrixJob:
    files: Sequence[File]
    ids: Sequence[str]
    options: ReadOptions

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files)

    def parse(self) -> Parsed:
        runs = groupby(self._matrices(), key=lambda found: (len(found.cells), found.names))
        return Parsed.concatenate([self._stacked(list(run)) for _, run in runs])

    def _matrices(self) -> Iterator[_Matrix]:
        for (span, data), name in zip(contents(map(Span, self.files)), self.ids, strict=True):
            table, label = Table(span.file, self.options), span.file.label
            try:
                yield _Matrix(label, name, *_matrix(table.lines(data), table))
            except BadRecord as fault:
                yield _Matrix(label, name, np.zeros((0, 0)), fault=fault.at(label))

    def _stacked(self, run: list[_Matrix]) -> Parsed:
        stack = np.stack([found.cells for found in run])
        table, faults = matrix_table(stack, self.options, lambda at: run[at].label)
        faults |= {at: found.fault for at, found in enumerate(run) if found.fault}
        return without(named(table, [found.id for found in run], run[0].names), faults)


def _matrix(lines: list[str], table: Table) -> tuple[Numbers, list[str] | None]:
    if len(lines) > MAX_ORDER:
        check_some_vertices(sum(any(map(str.isdigit, line[-200:])) for line in lines) - 1)
    separator = find_separator(lines[:8]) if table.is_text else "\t"
    if (matrix := _bare(lines, separator)) is not None:
        return matrix, None
    dialect = Dialect(separator, comments="#%").with_decimal(lines[:50], table.options.decimal)
    rows = list(dialect.records(lines))
    if not rows or not all(cells for _, cells in rows):
        raise BadRecord("a quoted cell is not closed" if rows else "it is empty")
    rows, across, down = _without_margins(_without_titles(rows))
    check_order(len(rows))
    for line, cells in rows:
        if len(cells) > len(rows) and (width := len(trimmed(cells))) > len(rows):
            raise BadRecord(_not_square(len(rows), width), line)
    matrix = _filled([(line, cells[: len(rows)]) for line, cells in rows], dialect, table.is_text)
    if across and down:
        matrix = matrix[:, _as_the_rows(across, down)]
    return matrix, down or across


def _as_the_rows(across: list[str], down: list[str]) -> list[int] | slice:
    """The columns in the order of the rows, if both have the same names."""
    for spelled in (str, words):
        columns, rows = {spelled(n): at for at, n in enumerate(across)}, list(map(spelled, down))
        if len(columns) == len(across) and columns.keys() == set(rows):
            return [columns[name] for name in rows]
    return slice(None)


def _bare(lines: list[str], separator: str) -> Numbers | None:
    """The matrix if the file is nothing but a square of plain numbers."""
    if not any(map(str.strip, lines)):
        return None
    try:
        delimiter = None if separator == SPACES else separator
        matrix = np.loadtxt(lines, delimiter=delimiter, ndmin=2, comments=None)
    except ValueError:
        return None
    if len(matrix) != matrix.shape[1] or _has_numbers_as_names(matrix):
        return None
    check_order(len(matrix))
    return matrix


def _has_numbers_as_names(matrix: Numbers) -> bool:
    """A corner of NaN, as MATLAB writes above a column of region numbers."""
    return len(matrix) > 2 and np.isnan(matrix[0, 0]) and (np.diff(matrix[0, 1:]) == 1).all()


def _without_titles(rows: list[Record]) -> list[Record]:
    width = max(len(trimmed(cells)) for _, cells in rows)
    for at, (_, cells) in enumerate(rows):
        filled = [cell.strip() for cell in cells if cell.strip()]
        if len(filled) >= max(width - 1, min(width, 2)) or any(map(is_number, filled[:2])):
            return rows[at:]
    return rows


def _without_margins(rows: list[Record]) -> tuple[list[Record], list[str] | None, list[str] | None]:
    """The rows of numbers, and the names above them and to their left."""
    top = [cell.strip() for cell in trimmed(rows[0][1])]
    side = [cells[0].strip() for _, cells in rows]
    width = max(len(trimmed(cells)) for _, cells in rows)
    corner = is_missing(top[0]) and len(rows) > 1 and top[1:] == side[1:] and _count_up(side[1:])
    has_side = corner or 2 * sum(map(_is_name, side[1:] or side)) > len(side[1:])
    has_top = corner or 2 * sum(map(_is_name, top[1:] or top)) > len(top[1:])
    has_top = has_top or (len(rows) == width + 1 - has_side and _count_up(top[has_side:]))
    has_side = has_side or (width == len(rows) + 1 - has_top and _count_up(side[has_top:]))
    body = [(line, cells[has_side:]) for line, cells in rows[has_top:]]
    across = top[has_side and len(top) > len(body) :] if has_top else None
    if across is not None and len(across) != len(body):
        raise BadRecord(_not_square(len(body), len(across)))
    return body, across, side[has_top:] if has_side else None


def _is_name(cell: str) -> bool:
    return not (is_number(cell) or is_missing(cell) or cell.lower().lstrip("+-") == "inf")


def _count_up(cells: list[str]) -> bool:
    if not cells or not all(cell.isdecimal() and len(cell) < 10 for cell in cells):
        return False
    return bool((np.diff(list(map(int, cells))) > 0).all())


def _filled(rows: list[Record], dialect: Dialect, is_text: bool) -> Numbers:
    """A blank cell is no edge, but where a whole triangle is blank it mirrors the other."""
    order = len(rows)
    matrix, blank = np.zeros((order, order)), np.ones((order, order), np.bool_)
    for at, (line, cells) in enumerate(rows):
        blank[at, : len(cells)] = [not cell.strip() for cell in cells]
        matrix[at, : len(cells)] = dialect.numbers(cells, line)
    matrix[blank] = 0
    above = ~np.tri(order, dtype=np.bool_)
    if blank[above].all() != blank[above.T].all():
        return mirrored(matrix[None])[0][0]
    for line, cells in rows:
        if blank[:, -1].all() or (is_text and len(cells) < order):  # a sheet drops blank ends
            raise BadRecord(_not_square(order, len(trimmed(cells))), line)
    return matrix


def _not_square(rows: int, columns: int) -> str:
    cause = f"a matrix must be square, but it has {rows:,} rows and a row of {columns:,} numbers"
    hint = flat_hint(columns) if columns > 9 and abs(rows - columns) > 1 else ""
    return f"{cause}. {hint.rstrip('.')}" if hint else cause
