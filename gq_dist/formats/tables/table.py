"""Any file of rows and columns: its first lines, and the chunks that workers parse."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

from gq_dist.errors import InputError
from gq_dist.formats import spans
from gq_dist.formats.files import File
from gq_dist.formats.options import ReadOptions
from gq_dist.formats.tables import workbook
from gq_dist.formats.tables.dialect import SPACES, Dialect, Record, find_separator, row_end

if TYPE_CHECKING:
    from gq_dist.formats.tables.columns import Columns

PARQUET_SUFFIXES = (".parquet", ".pq")
TEXT_SUFFIXES = (".csv", ".tsv", ".tab", ".txt")
SUFFIXES = TEXT_SUFFIXES + workbook.SUFFIXES + PARQUET_SUFFIXES


class Chunk(Protocol):
    """Some whole rows."""

    @property
    def dialect(self) -> Dialect: ...

    @property
    def size(self) -> int: ...

    def place(self, line: int) -> str: ...

    def records(self) -> list[Record]: ...

    def columns(self, wanted: list[int] | None = None) -> Columns: ...


@dataclass(frozen=True)
class TextChunk:
    span: spans.Span
    dialect: Dialect

    @property
    def size(self) -> int:
        return self.span.size

    def place(self, line: int) -> str:
        return self.span.place(line)

    def records(self, data: bytes | None = None) -> list[Record]:
        lines = self.span.text(data).split("\n")
        records = list(self.dialect.records(lines, self.span.first_line))
        if len(records) > 1 and records[-1][0] == self.span.first_line + len(lines) - 1:
            self._check_unended(records[-1][1], [cells for _, cells in records[-50:-1]])
        header = list(self.dialect.names)  # repeated where files were joined end to end
        return [record for record in records if record[1] != header] if header else records

    def _check_unended(self, cells: list[str], before: list[list[str]]) -> None:
        is_table = self.dialect.names or self.dialect.separator != SPACES
        if is_table and len(cells) < min(map(len, before)):
            raise self.span.truncated("its last line is not ended, and has too few cells")

    def columns(self, wanted: list[int] | None = None) -> Columns:
        from gq_dist.formats.tables.columns import text_columns

        return text_columns(self, wanted)


@dataclass(frozen=True)
class Table:
    file: File
    options: ReadOptions

    @property
    def is_text(self) -> bool:
        return self.file.suffix not in workbook.SUFFIXES + PARQUET_SUFFIXES

    @property
    def has_names(self) -> bool:
        """Whether the format itself names the columns."""
        return self.file.suffix in PARQUET_SUFFIXES

    @cached_property
    def _head(self) -> tuple[list[str], bool]:
        if self.has_names:
            return self._parquet_lines(spans.HEAD_LINES)
        return spans.head(self.file, self._blocks())

    @property
    def head(self) -> list[str]:
        """Its first lines. Those of a workbook or a Parquet file are tab-separated."""
        return self._head[0]

    @property
    def head_is_all(self) -> bool:
        return self._head[1]

    @cached_property
    def separator(self) -> str:
        return find_separator(self.head) if self.is_text else "\t"

    def lines(self, data: bytes | None = None) -> list[str]:
        """All of them, for a table that is one record. `data` is the file, if it was read."""
        if self.is_text:
            return spans.Span(self.file, self.options.encoding).text(data).split("\n")
        if self.has_names:
            return self._parquet_lines(None)[0]
        return (
            next(spans.cut_blocks(self.file, self._blocks(), 1, lambda *_: None)).text().split("\n")
        )

    def _parquet_lines(self, count: int | None) -> tuple[list[str], bool]:
        from gq_dist.formats.tables.parquet import first_rows

        rows, ended = first_rows(self.file, count)
        written = io.StringIO()
        csv.writer(written, delimiter="\t", lineterminator="\n").writerows(rows)
        return written.getvalue().split("\n"), ended

    def chunks(self, dialect: Dialect, size: int) -> Iterator[Chunk]:
        if self.has_names:
            from gq_dist.formats.tables.parquet import parquet_chunks

            return parquet_chunks(self.file, dialect, spans.scaled(size))
        if self.is_text:
            found = spans.cut(self.file, self.options.encoding, size, row_end)
        else:
            found = spans.cut_blocks(self.file, self._blocks(), size, row_end)
        return (TextChunk(span, dialect) for span in found)

    def _blocks(self) -> Iterator[bytes]:
        if self.file.suffix in (".xls", ".ods", ".numbers"):
            raise InputError(f"gq cannot read {self.file.label}; save it as .xlsx or .csv.")
        if self.is_text:
            return spans.blocks(self.file, self.options.encoding)
        return workbook.sheet_blocks(self.file, self.options.sheet)
