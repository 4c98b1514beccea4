"""A table in which each row is a flattened matrix, beside an id and perhaps other columns."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gq_dist.errors import InputError
from gq_dist.formats.files import File
from gq_dist.formats.interface import BadRecord, Parsed, Rejected
from gq_dist.formats.matrices.stacks import (
    checked_flat_order,
    flat_order,
    matrix_table,
    named,
    unflattened,
)
from gq_dist.formats.options import ReadOptions
from gq_dist.formats.pieces import FileSource, bundles, file_ids, without
from gq_dist.formats.tables.cells import (
    ID_NAMES,
    TOTALS,
    best_column,
    distinct_names,
    is_missing,
    is_number,
    is_total,
    named_column,
    words,
)
from gq_dist.formats.tables.dialect import Dialect, first_full_row, top_rows
from gq_dist.formats.tables.table import Chunk, Table
from gq_dist.formats.tables.whole import headed
from gq_dist.graphs.table import Categories

_PIECE_BYTES = 1 << 22
_ABOUT_THE_SUBJECT = re.compile(r"class|label|group|split|target|y|age|sex|site|diagnosis|.* id")


@dataclass(frozen=True)
class _Layout:
    dialect: Dialect
    width: int
    id_column: int | None
    cells: list[int]
    order: int


def open_files(files: Sequence[File], options: ReadOptions) -> FileSource:
    def jobs() -> Iterator[FlatJob]:
        ids = file_ids(files)
        for table in (Table(file, options) for file in files):
            layout = _layout(table)
            alone = table.head_is_all and len(list(layout.dialect.records(table.head))) == 1
            for chunk in table.chunks(layout.dialect, _PIECE_BYTES):
                yield FlatJob(chunk, layout, options, ids[table.file.name] if alone else "")

    first = _layout(Table(files[0], options))
    names, at = first.dialect.names, first.id_column
    ids = "position" if at is None else f"column {names[at] if names else at + 1!r}"
    how = f"a matrix of order {first.order} a row ({options.flat}), ids from {ids}"
    return FileSource(files, how, lambda: bundles(jobs(), _PIECE_BYTES // 2))


def _layout(table: Table) -> _Layout:
    options, label = table.options, table.file.label
    flat = options.flat or "upper"
    if not (rows := top_rows(table.head[:40], table.separator)):
        raise InputError(f"{label} is empty.")
    dialect = _dialect(table, *rows[first_full_row(rows)])
    body = [cells for line, cells in rows if line > dialect.skipped_lines]
    names, width = dialect.names, len(dialect.names) or len(body[0])
    at = named_column(names, options.id_field, label) if options.id_field else None
    at = best_column(names, ID_NAMES) if at is None else at
    others = [n for n in range(width) if n != at]
    cells = _series(others, names, flat) or [
        n for n in others if _holds_numbers(body, n) and not _is_about_the_subject(names, n)
    ]
    if at is None and cells[:1] == [0] and (names[:1] == ("",) or not flat_order(len(cells), flat)):
        cells = cells[1:] if flat_order(len(cells) - 1, flat) else cells
    if at is None and 0 not in cells and not _is_about_the_subject(names, 0):
        at = 0
    return _Layout(dialect, width, at, cells, checked_flat_order(len(cells), flat, label))


def _dialect(table: Table, line: int, cells: list[str]) -> Dialect:
    rest = cells[1:]
    counts_up = len(rest) > 2 and rest[-3:] == [str(n) for n in _last_three(rest[-1])]
    if table.has_names or counts_up or 2 * sum(map(is_number, rest)) < len(rest):
        return headed(table)
    bare = Dialect(table.separator, skipped_lines=line - 1)
    return bare.with_decimal(table.head[:40], table.options.decimal)


def _last_three(last: str) -> range:
    """pandas names columns by their numbers."""
    return range(int(last) - 2, int(last) + 1) if re.fullmatch(r"\d{2,9}", last) else range(0)


def _holds_numbers(body: list[list[str]], column: int) -> bool:
    cells = [row[column] for row in body[:9] if column < len(row) and not is_missing(row[column])]
    is_used = any(column < len(row) and row[column] for row in body)
    return is_used and 2 * sum(map(is_number, cells)) >= len(cells)


def _is_about_the_subject(names: Sequence[str], column: int) -> bool:
    return bool(names and _ABOUT_THE_SUBJECT.fullmatch(words(names[column])))


def _series(cells: list[int], names: Sequence[str], flat: str) -> list[int]:
    """Columns that are named alike, as c1, c2 and c3 are, are the cells whatever they hold."""
    stems = {n: re.sub(r"\d+", "0", names[n]) for n in cells if names and names[n]}
    for stem, count in Counter(stems.values()).most_common(1):
        if count > 1 and 2 * count > len(stems) and flat_order(count, flat):
            return _by_number([n for n in stems if stems[n] == stem], names)
    return []


def _by_number(cells: list[int], names: Sequence[str]) -> list[int]:
    """Sorting columns by name puts c10 before c2."""
    numbers = {n: re.findall(r"\d{1,18}", names[n]) for n in cells}
    return (
        sorted(cells, key=lambda n: int(numbers[n][0]))
        if all(len(found) == 1 for found in numbers.values())
        else cells
    )


@dataclass(frozen=True)
class FlatJob:
    chunk: Chunk
    layout: _Layout
    options: ReadOptions
    file_id: str  # of a file's only row

    @property
    def size(self) -> int:
        return self.chunk.size

    def parse(self) -> Parsed:
        layout, records = self.layout, self.chunk.records()
        dialect = layout.dialect
        values, faults = np.zeros((len(records), len(layout.cells))), {}
        for at, (line, cells) in enumerate(records):
            try:
                if fault := dialect.fault(cells):
                    raise BadRecord(fault)
                if len(cells) <= layout.cells[-1] or "".join(cells[layout.width :]).strip():
                    raise BadRecord(f"it has {len(cells):,} cells, not {layout.width:,}")
                if at == len(records) - 1 and is_total(cells[0]):
                    raise BadRecord(TOTALS)
                values[at] = dialect.numbers([cells[n] for n in layout.cells], line)
            except BadRecord as fault:
                faults[at] = Rejected(self.chunk.place(line), str(fault))
        stack = unflattened(values, self.options.flat or "upper", layout.order)
        table, bad = matrix_table(stack, self.options, lambda at: self.chunk.place(records[at][0]))
        others = {
            n: [cells[n].strip() if n < len(cells) else "" for _, cells in records]
            for n in sorted(set(range(layout.width)) - set(layout.cells))
        }
        ids = (
            [self.file_id] * len(records)
            if layout.id_column is None
            else others.pop(layout.id_column)
        )
        names = distinct_names(dialect.names or [""] * layout.width)
        metadata = {
            names[n]: Categories.of_texts(list(dialect.values(n, column)))
            for n, column in others.items()
            if any(column)
        }
        parsed = without(replace(named(table, ids), metadata=metadata), bad | faults)
        return parsed if layout.id_column is None else parsed.with_blank_ids()
