"""Rows as Arrow columns, for tables that are too long to go through cell by cell."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from gq_dist.formats.tables.dialect import SPACES, Dialect, Record
from gq_dist.graphs.ragged import Integers

if TYPE_CHECKING:
    from gq_dist.formats.tables.table import TextChunk

_SHORT = 1 << 15  # characters


@dataclass(frozen=True)
class Columns:
    arrays: dict[int, pa.Array]  # by the column's number
    lines: Integers
    faults: dict[int, str] = field(default_factory=dict)  # by line


def as_text(array: pa.Array) -> pa.Array:
    """Without stray spaces, and blank where there is no value."""
    if pa.types.is_floating(array.type):
        array = pc.if_else(pc.is_nan(array), None, array)
    try:
        text = array.cast(pa.string())
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # lists, structs and bytes
        text = pa.array([None if v is None else str(v) for v in array.to_pylist()], pa.string())
    return pc.utf8_trim_whitespace(text.fill_null(""))


def text_columns(chunk: TextChunk, wanted: list[int] | None) -> Columns:
    dialect, data = chunk.dialect, chunk.span.read()
    chosen = list(range(len(dialect.names))) if wanted is None else wanted
    skipped = max(0, dialect.skipped_lines + 1 - chunk.span.first_line)
    body = chunk.span.text(data).split("\n", skipped)[skipped:]
    if body and (arrays := regular_columns(body[0], dialect, len(dialect.names), chosen)):
        first = chunk.span.first_line + skipped
        return Columns(arrays, np.arange(len(arrays[chosen[0]])) + first)
    return record_columns(chunk.records(data), dialect, chosen)


def regular_columns(
    text: str, dialect: Dialect, width: int, chosen: list[int]
) -> dict[int, pa.Array] | None:
    """Arrow's reading, where each line is one full row and so both readings agree."""
    separator, names = dialect.separator, list(map(str, range(width)))
    if separator == SPACES and ("\t" in text or "  " in text or " \n" in text or "\n " in text):
        return None
    if any(mark in text for mark in dialect.comments) or ('"' in text and ' "' in text):
        return None
    if dialect.names and separator.join(dialect.names) in text:
        return None
    if len(text) < _SHORT and not any(mark in text for mark in '"\r'):
        return _split(text, separator, width, chosen)
    try:
        table = pa.csv.read_csv(
            pa.BufferReader(text.encode()),
            pa.csv.ReadOptions(use_threads=False, column_names=names, block_size=1 << 30),
            pa.csv.ParseOptions(delimiter=separator),
            pa.csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(names, pa.string()),
                include_columns=[names[number] for number in chosen],
            ),
        )
    except pa.ArrowInvalid:
        return None
    if len(table) != text.count("\n") + (not text.endswith("\n")):
        return None
    return {number: table[names[number]].combine_chunks() for number in chosen}


def _split(text: str, separator: str, width: int, chosen: list[int]) -> dict[int, pa.Array] | None:
    """Setting up Arrow's CSV reader takes longer than splitting a short text does."""
    lines = pc.split_pattern(pa.array([text.removesuffix("\n")]), "\n").values
    rows = pc.split_pattern(lines, separator)
    starts = rows.offsets.to_numpy()
    if (np.diff(starts) != width).any() or "\n\n" in f"\n{text}":
        return None
    return {number: rows.values.take(starts[:-1] + number) for number in chosen}


def record_columns(records: Sequence[Record], dialect: Dialect, chosen: list[int]) -> Columns:
    arrays = {
        n: pa.array([cells[n] if n < len(cells) else "" for _, cells in records], pa.string())
        for n in chosen
    }
    faults = {line: fault for line, cells in records if (fault := dialect.fault(cells))}
    if len(dialect.names) > 2:  # such as a note under the table
        faults |= {line: "it has only one cell" for line, cells in records if len(cells) == 1}
    return Columns(arrays, np.array([line for line, _ in records], np.int64), faults)
