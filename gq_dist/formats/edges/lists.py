"""Edge lists: a file is one graph, and a line is two vertices and perhaps a weight."""

import ast
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, groupby, islice, takewhile, zip_longest
from typing import Any

import numpy as np
import pyarrow as pa

from gq_dist.errors import InputError
from gq_dist.formats.edges import roles
from gq_dist.formats.edges.building import built
from gq_dist.formats.edges.rows import (
    FAULT,
    FILE,
    LINE,
    SOURCE,
    TARGET,
    Rows,
    filled,
    plain_cells,
    plain_column,
)
from gq_dist.formats.files import File
from gq_dist.formats.interface import BadRecord, Parsed, Rejected, check_some_vertices
from gq_dist.formats.options import ReadOptions
from gq_dist.formats.pieces import Bundle, FileSource, Job, file_ids
from gq_dist.formats.spans import Span, bundled, contents
from gq_dist.formats.tables.cells import (
    TOTALS,
    is_number,
    is_total,
    starts_with_error,
    whole_number,
)
from gq_dist.formats.tables.columns import as_text, regular_columns
from gq_dist.formats.tables.dialect import SPACES, Dialect, Record, find_header, find_separator
from gq_dist.formats.tables.table import Table
from gq_dist.graphs.convert.arrays import WEIGHT_COLUMN
from gq_dist.graphs.convert.checks import check_attributes
from gq_dist.graphs.ragged import Integers

_PIECE_BYTES = 1 << 21
_HEAD_LINES = 40
_SAMPLED_BYTES = 1 << 16
_COMMENTS = "#%"
_LONGEST_MAPPING = 1 << 20
_NUMPY_SCALAR = re.compile(r"np\.\w+\(([^()]*)\)")
_FEW_LINES = 200
_MAY_BE_TOTALS = re.compile("total|sum", re.IGNORECASE).search
_Cells = dict[str, Any]  # texts, in a list or in an Arrow array
_Found = tuple[Sequence[int] | Integers, _Cells]  # with the line of each row


def open_files(files: Sequence[File], options: ReadOptions) -> FileSource:
    keys = {roles.pair_key(file) for file in files if not roles.is_of_vertices(file)}
    of_vertices = {
        k: f for f in files if roles.is_of_vertices(f) and (k := roles.pair_key(f)) in keys
    }
    companions = {file.name for file in of_vertices.values()}
    lists = [file for file in files if file.name not in companions]

    def jobs() -> Iterator[Job]:
        ids = file_ids(lists)
        for run in bundled(lists, File.unpacked_size, _PIECE_BYTES):
            beside = [of_vertices.get(roles.pair_key(f)) if of_vertices else None for f in run]
            parts = [
                _Part(
                    file, own, roles.without_edges_word(ids[file.name]) if own else ids[file.name]
                )
                for file, own in zip(run, beside, strict=True)
            ]
            runs = groupby(parts, key=lambda part: part.vertices is None)
            yield Bundle([EdgeListJob(list(alike), options) for _, alike in runs])

    kind = "a directed" if options.directed else "an undirected"
    how = f"{kind} edge list a file{', with its vertices' * bool(companions)}, ids from file names"
    return FileSource(files, how, jobs, options.id_field)


@dataclass(frozen=True)
class _Part:
    edges: File
    vertices: File | None
    id: str


@dataclass(frozen=True)
class EdgeListJob:
    parts: Sequence[_Part]
    options: ReadOptions

    @property
    def size(self) -> int:
        return sum(part.edges.size for part in self.parts)

    def parse(self) -> Parsed:
        faults: dict[int, Rejected] = {}
        edges = self._rows([part.edges for part in self.parts], faults, _edge_cells)
        beside = [part.vertices for part in self.parts if part.vertices]
        vertices = self._rows(beside, faults, _vertex_cells) if beside else None
        return built([p.id for p in self.parts], edges, vertices, None, (), self.options.directed)

    def _rows(
        self,
        files: Sequence[File],
        faults: dict[int, Rejected],
        read: Callable[[Table, bytes], _Found],
    ) -> Rows:
        found: list[_Found] = []
        for graph, (span, data) in enumerate(contents(map(Span, files))):
            try:
                found.append(read(Table(span.file, self.options), data))
            except BadRecord as fault:
                faults.setdefault(graph, fault.at(span.file.label))
                found.append(([], {}))
        names = dict.fromkeys(chain((SOURCE, TARGET, FAULT), *(cells for _, cells in found)))
        check_attributes(len(names) - 3)
        graph_of = np.repeat(np.arange(len(files)), [len(lines) for lines, _ in found])
        lines = np.concatenate([np.asarray(lines, np.int64) for lines, _ in found])
        arrays = {name: _column(name, found) for name in names}
        table = pa.table(arrays | {FILE: graph_of, LINE: lines})
        return Rows(table, graph_of, [f"{file.label}, line" for file in files], faults)


def _column(name: str, found: list[_Found]) -> pa.Array:
    """Short files share an array, since making one costs more than their rows do."""
    parts = (cells[name] if name in cells else [""] * len(lines) for lines, cells in found)
    arrays: list[pa.Array] = []
    for ready, run in groupby(parts, key=lambda part: isinstance(part, pa.Array)):
        alike = list(run)
        arrays += alike if ready else [pa.array(list(chain.from_iterable(alike)), pa.string())]
    return as_text(pa.concat_arrays(arrays))


def _edge_cells(table: Table, data: bytes) -> _Found:
    _refuse_giant(table, data)
    lines = table.lines(data)
    dialect = _dialect(table, lines[:_HEAD_LINES])
    ends = (dialect.names and roles.end_columns(dialect.names)) or (0, 1)
    if (rivals := roles.other_id_columns(dialect.names)) and table.options.format is None:
        raise InputError(
            f"If the column {rivals[0]!r} of {table.file.label} says which graph an edge is in, "
            f"add --id {rivals[0]!r}. If the file is one graph, add --format edgelist."
        )
    keys = {ends[0]: SOURCE, ends[1]: TARGET}
    if len(lines) > _FEW_LINES and (found := _regular(table, dialect, lines, keys)):
        return found
    records = _whole_records(dialect, lines)
    if not records and not any(map(str.strip, lines)):
        raise BadRecord("it is empty")
    if len(records) > 1 and _sums_up(records):
        raise BadRecord(TOTALS, records[-1][0])
    if dialect.separator == SPACES and any(c[2:3] and c[2][0] == "{" for _, c in records[:1]):
        return _with_mappings(records)
    if not dialect.names:
        _check_widths(records, ended=not lines[-1].strip())
    return _columns(table, dialect, records, keys)


def _regular(
    table: Table, dialect: Dialect, lines: list[str], keys: dict[int, str]
) -> _Found | None:
    """Arrow's reading, if every line under the first row is a plain row like it."""
    start = list(islice(dialect.records(lines[:_HEAD_LINES]), 1))
    if not start or (width := len(dialect.names or start[0][1])) < 2:
        return None
    text = "\n".join(lines[start[0][0] - 1 :]).rstrip("\n")
    if any(mark in text for mark in "{(`") or _MAY_BE_TOTALS(text.rpartition("\n")[2]):
        return None
    if not (arrays := regular_columns(text, dialect, width, list(range(width)))):
        return None
    found: _Cells = {}
    for number, name in _names(dialect, width, keys).items():
        array = arrays[number]
        if number in keys:
            found[name] = array
        elif filled(as_text(array)).any():
            found[name] = plain_column(array, dialect, number, table.file.label)
    if (
        not dialect.names
        and WEIGHT_COLUMN in found
        and not is_number(found[WEIGHT_COLUMN][0].as_py())
    ):
        return None  # perhaps labels
    return np.arange(len(arrays[0])) + start[0][0], found


def _refuse_giant(table: Table, data: bytes) -> None:
    """Judged from stretches of a long file, before it is split into cells."""
    if len(data) < _PIECE_BYTES or not table.is_text or table.options.encoding != "utf-8":
        return
    starts = range(0, len(data), len(data) // 16)
    stretches = [data[at : at + _SAMPLED_BYTES].decode(errors="replace") for at in starts]
    dialect = _dialect(table, stretches[0].removeprefix("\ufeff").splitlines()[:_HEAD_LINES])
    ends = roles.end_columns(dialect.names) or (0, 1)
    rows = (row for text in stretches for _, row in dialect.records(text.splitlines()[1:-1]))
    found = {row[end].strip() for row in rows for end in ends if end < len(row)}
    check_some_vertices(len({whole_number(name) or name for name in found} - {""}))


def _vertex_cells(table: Table, data: bytes) -> _Found:
    lines = table.lines(data)
    head = lines[:_HEAD_LINES]
    separator = find_separator(head) if table.is_text else "\t"
    dialect = find_header(
        head, separator, lambda names: roles.vertex_column(names, None) is not None
    )
    if (key := roles.vertex_column(dialect.names, None)) is None:
        raise BadRecord("a table of vertices needs a column named id")
    dialect = dialect.with_decimal(head, table.options.decimal)
    return _columns(table, dialect, _whole_records(dialect, lines), {key: SOURCE})


def _dialect(table: Table, head: list[str]) -> Dialect:
    first = next((line for line in head if line.strip() and line[0] not in _COMMENTS), "")
    if first == head[0] and first.replace(" ", "").replace(".", "").isdecimal():
        return Dialect(SPACES, decimal=table.options.decimal, comments=_COMMENTS)
    separator = SPACES if " {" in first else find_separator(head) if table.is_text else "\t"
    bare = Dialect(separator, comments=_COMMENTS)
    rows = [(line, [cell.strip() for cell in cells]) for line, cells in bare.records(head) if cells]
    for line, names in rows[:20]:
        if not any(map(is_number, names)) and roles.end_columns(names):
            bare = replace(bare, names=tuple(names), skipped_lines=line)
            break
    else:
        bare = _under_words(bare, rows)
    return bare.with_decimal(head, table.options.decimal)


def _under_words(dialect: Dialect, rows: list[Record]) -> Dialect:
    """Rows of words above rows with numbers are titles, and the last may name the columns."""
    numeric = [
        n for n in range(3) if rows and all(n < len(c) and is_number(c[n]) for _, c in rows[-3:])
    ]
    above = list(takewhile(lambda row: not any(is_number(c) for c in row[1][:3]), rows))
    if not numeric or not above:
        return dialect
    line, names = above[-1]
    fits = len(names) == len(rows[-1][1]) and all(names[1:2])
    return replace(dialect, names=tuple(names) if fits else (), skipped_lines=line)


def _whole_records(dialect: Dialect, lines: list[str]) -> list[Record]:
    records = list(dialect.records(lines))
    for line, cells in records if dialect.names or dialect.separator != SPACES else ():
        if fault := dialect.fault(cells):
            raise BadRecord(fault, line)
    return records


def _sums_up(records: list[Record]) -> bool:
    """In a network of words, "total" would be joined to another word."""
    return any(map(is_total, records[-1][1][:1])) and all(
        is_number(cell) or not cell for cell in records[-1][1][1:]
    )


def _check_widths(records: list[Record], ended: bool) -> None:
    for _, cells in records:
        for at in range(2, len(cells)):
            if cells[at][:1] == "#" and not starts_with_error(cells[at]):
                del cells[at:]
                break
    if (
        len(records) > 2
        and not ended
        and len(records[-1][1]) < min(len(c) for _, c in records[:-1])
    ):
        raise BadRecord("the file seems to be truncated within its last line", records[-1][0])


def _columns(table: Table, dialect: Dialect, records: list[Record], keys: dict[int, str]) -> _Found:
    columns = list(zip_longest(*(cells for _, cells in records), fillvalue=""))
    found: _Cells = {}
    for number, name in _names(dialect, len(columns), keys).items():
        cells = columns[number]
        if number in keys:
            found[name] = cells
        elif "".join(cells).strip():
            values = plain_cells(list(map(str.strip, cells)), dialect, number, table.file.label)
            is_word = not dialect.names and number == 2 and not any(map(is_number, values))
            found["label" if is_word else name] = values
    return [line for line, _ in records], found


def _names(dialect: Dialect, width: int, keys: dict[int, str]) -> dict[int, str]:
    """By the number of their column. pandas leaves its index unnamed."""
    given = dialect.names or ("source", "target", WEIGHT_COLUMN)
    names = roles.attribute_names([*given, *[""] * (width - len(given))])
    return {n: keys.get(n, names[n]) for n in range(width) if n or given[0] or n in keys}


def _with_mappings(records: list[Record]) -> _Found:
    """networkx writes an edge's attributes as a Python dictionary."""
    rows = []
    for line, cells in records:
        text = _NUMPY_SCALAR.sub(r"\1", " ".join(cells[2:]) or "{}")
        try:
            values = {} if text == "{}" else ast.literal_eval(text[:_LONGEST_MAPPING])
            row = {str(k): "" if v is None else str(v) for k, v in values.items()}
            rows.append(row | {SOURCE: cells[0], TARGET: cells[1]})
        except (
            ValueError,
            SyntaxError,
            TypeError,
            AttributeError,
            IndexError,
            RecursionError,
            MemoryError,
        ):
            raise BadRecord(f"{text!r:.60} is not a dictionary of plain values", line) from None
    names = {name: None for row in rows for name in row if name}
    return [line for line, _ in records], {n: [row.get(n, "") for row in rows] for n in names}
