"""Rows of edges, vertices or graphs as an Arrow table, and their cells as attributes."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gq_dist.errors import InputError
from gq_dist.formats.interface import Rejected
from gq_dist.formats.tables.cells import MISSING, is_number, is_unclear, unclear_number
from gq_dist.formats.tables.columns import as_text
from gq_dist.formats.tables.dialect import Dialect
from gq_dist.graphs.convert.arrays import WEIGHT_COLUMN
from gq_dist.graphs.convert.checks import out_of_range, range_problem
from gq_dist.graphs.limits import MAX_ATTRIBUTE_WIDTH, MAX_ORDER
from gq_dist.graphs.ragged import Integers
from gq_dist.graphs.table import Categories, Column, Numbers

# No text file has a zero byte in a column's name.
GRAPH, SOURCE, TARGET, FILE, LINE, FAULT = (f"\0{n}" for n in range(6))
NO_ROWS = pa.table({name: pa.array([], pa.string()) for name in (SOURCE, TARGET, FAULT)})
_MAY_BE_WRITTEN_ODDLY = re.compile(b"[,' \xc2\xe2]").search


def plain_column(array: pa.Array, dialect: Dialect, number: int, place: str) -> pa.Array:
    """Text with its numbers written plainly. Numbers and lists stay as they are."""
    kind = array.type
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or _is_vector(kind):
        return array
    text = as_text(array)
    if dialect.decimal != "," and not _MAY_BE_WRITTEN_ODDLY(text.buffers()[2] or b""):
        return text
    encoded = text.dictionary_encode()
    cells = plain_cells(encoded.dictionary.to_pylist(), dialect, number, place)
    return pa.array(cells, pa.string()).take(encoded.indices)


def plain_cells(cells: list[str], dialect: Dialect, number: int, place: str) -> Sequence[str]:
    plain = dialect.values(number, cells)
    if "," in "".join(plain) and 2 * sum(map(is_number, plain)) > len(plain):
        for cell in filter(is_unclear, plain):
            raise unclear_number(place, cell)
    return plain


def _is_vector(kind: pa.DataType) -> bool:
    inner = getattr(kind, "value_type", None)
    is_list = pa.types.is_nested(kind) and inner is not None
    return is_list and (pa.types.is_floating(inner) or pa.types.is_integer(inner))


def joined(tables: Sequence[pa.Table]) -> pa.Table:
    try:
        return pa.concat_tables(tables, promote_options="permissive").combine_chunks()
    except pa.ArrowException as error:
        raise InputError(f"The tables disagree in the type of a column: {error}") from None


def categories(array: pa.Array) -> Categories:
    text = as_text(array)
    encoded = pc.if_else(pc.equal(text, ""), None, text).dictionary_encode()
    codes = encoded.indices.fill_null(-1).to_numpy().astype(np.int32)
    return Categories(codes, tuple(encoded.dictionary.to_pylist()))


@dataclass(frozen=True)
class Rows:
    """In the order of their graphs."""

    table: pa.Table
    graph: Integers
    labels: Sequence[str]  # of the files, each with its word for a line
    faults: dict[int, Rejected]  # by graph; shared by the rows of one piece

    def __len__(self) -> int:
        return len(self.graph)

    def __getitem__(self, name: str) -> pa.Array:
        return self.table[name].combine_chunks()

    @property
    def names(self) -> list[str]:
        return [name for name in self.table.column_names if name[0] != "\0"]

    def where(self, kept: np.ndarray) -> "Rows":
        if kept.all():
            return self
        return Rows(self.table.filter(kept), self.graph[kept], self.labels, self.faults)

    def place(self, row: int) -> str:
        return f"{self.labels[self.table[FILE][row].as_py()]} {self.table[LINE][row].as_py()}"

    def reject(self, bad: np.ndarray, reason: Callable[[int], str]) -> None:
        """The graphs that own these rows."""
        rows = np.flatnonzero(bad)
        for row in rows[np.unique(self.graph[rows], return_index=True)[1]].tolist():
            self.faults.setdefault(int(self.graph[row]), Rejected(self.place(row), reason(row)))

    def attributes(self, names: Sequence[str]) -> dict[str, Column]:
        return {name: self._attribute(name, self[name]) for name in names if len(self)}

    def _attribute(self, name: str, array: pa.Array) -> Column:
        if _is_vector(array.type):
            values = self._vectors(name, array)
        elif (found := _numbers(array)) is not None:
            values = found
        else:
            return self._words(name, array)
        bad = out_of_range(values) & ~np.isnan(values).all(axis=1, keepdims=True)
        self.reject(
            bad.any(axis=1), lambda row: f"{name!r} {range_problem(values[row][bad[row]][0])}"
        )
        return values

    def _vectors(self, name: str, array: pa.Array) -> Numbers:
        lengths = pc.list_value_length(array).fill_null(0).to_numpy()
        width = max(1, int(np.median(lengths[lengths > 0]))) if lengths.any() else 1
        if width > MAX_ATTRIBUTE_WIDTH:
            raise InputError(f"{self.place(0)}: {name!r} has over {MAX_ATTRIBUTE_WIDTH:,} numbers.")
        fits = lengths == width
        self.reject(
            ~fits & (lengths > 0), lambda r: f"{name!r} has {lengths[r]} numbers, not {width}"
        )
        values = np.full((len(array), width), np.nan)
        flat = array.filter(fits).flatten().cast(pa.float64(), safe=False)
        values[fits] = flat.to_numpy(zero_copy_only=False).reshape(-1, width)
        return values

    def _words(self, name: str, array: pa.Array) -> Column:
        """A stray word among weights is a fault, and must not make them all categories."""
        found = categories(array)
        if name.lower() != WEIGHT_COLUMN or not any(map(is_number, found.labels)):
            return found
        usable = [is_number(label) or label.lower() in MISSING for label in found.labels]
        bad = found.lookup(usable, True) == 0
        self.reject(bad, lambda row: f"the weight {array[row].as_py()!r:.40} is not a number")
        return found


def _numbers(array: pa.Array) -> Numbers | None:
    """None for words, and for codes such as 007 or those too long to be numbers."""
    if pa.types.is_string(array.type):
        if pc.any(pc.match_substring_regex(array, r"^-?(0\d|\d{16,}$)")).as_py():
            return None
        try:
            array = array.cast(pa.float64())
        except pa.ArrowInvalid:
            missing = pc.is_in(pc.utf8_lower(array), pa.array(sorted(MISSING)))
            if pc.all(missing).as_py():
                return None
            array = pc.if_else(missing, None, array)
    try:
        return array.cast(pa.float64()).to_numpy(zero_copy_only=False)[:, None] + 0.0
    except pa.ArrowInvalid:
        return None


def names_too_many(rows: pa.Table) -> bool:
    """Whether these rows surely cannot be of one graph, however it spells its vertices."""
    ends = (end for end in (SOURCE, TARGET) if end in rows.column_names)
    return any(pc.count_distinct(rows[end]).as_py() > 4 * MAX_ORDER for end in ends)


def filled(array: pa.Array) -> np.ndarray:
    return pc.not_equal(array, "").to_numpy(zero_copy_only=False)
