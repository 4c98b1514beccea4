"""A table of subjects, costs or the like, read whole into columns of text."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from gq_dist.errors import InputError
from gq_dist.formats.files import File
from gq_dist.formats.options import DEFAULTS, ReadOptions
from gq_dist.formats.tables.cells import ID_NAMES, best_column, distinct_names, named_column
from gq_dist.formats.tables.dialect import SPACES, Dialect, find_header, top_rows
from gq_dist.formats.tables.table import Table

_CHUNK_BYTES = 1 << 22


@dataclass(frozen=True)
class TextTable:
    label: str
    names: list[str]  # distinct; a column without a name is "column 3"
    columns: list[list[str]]  # as written, without stray spaces; "" where blank
    lines: list[int]  # of each row
    dialect: Dialect
    numbers: list[int]  # of each column in the file, where some may be empty

    def __len__(self) -> int:
        return len(self.lines)

    def column(self, name: str) -> int:
        """Which column has this name, in any letter case; an error lists the names."""
        return named_column(self.names, name, self.label)

    def id_column(self) -> int | None:
        return best_column(self.names, ID_NAMES)

    def values(self, column: int) -> Sequence[str]:
        """With numbers written plainly: 1.234,5 is 1234.5. Not for ids."""
        return self.dialect.values(self.numbers[column], self.columns[column])

    def place(self, row: int) -> str:
        return f"{self.label}, line {self.lines[row]}"


def read_text_table(
    path: Path | File,
    options: ReadOptions = DEFAULTS,
    is_header: Callable[[Sequence[str]], bool] | None = None,
) -> TextTable:
    """CSV, TSV, Excel or Parquet. `is_header` helps to tell the header from a title above it."""
    table = Table(path if isinstance(path, File) else File.at(path), options)
    label, dialect = table.file.label, headed(table, is_header)
    if not dialect.names:
        raise InputError(f"{label} is empty.")
    columns: list[list[str]] = [[] for _ in dialect.names]
    lines = []
    for chunk in table.chunks(dialect, _CHUNK_BYTES):
        records = chunk.records()
        for line, cells in records:
            if fault := dialect.fault(cells):
                raise InputError(f"{chunk.place(line)}: {fault}.")
            lines.append(line)
        for number, column in enumerate(columns):
            column += [c[number].strip() if number < len(c) else "" for _, c in records]
    used = [n for n, name in enumerate(dialect.names) if name or any(columns[n])]
    names = distinct_names([dialect.names[n] for n in used])
    return TextTable(label, names, [columns[n] for n in used], lines, dialect, used)


def headed(table: Table, is_header: Callable[[Sequence[str]], bool] | None = None) -> Dialect:
    """The dialect of a table that has a header."""
    separator = table.separator
    if separator == SPACES and table.file.suffix == ".csv":
        rows = top_rows(table.head, SPACES)
        separator = SPACES if len({len(cells) for _, cells in rows}) == 1 else ","
    if table.has_names:
        return Dialect("\t", tuple(Dialect("\t").cells(table.head[0])), 1, ".")
    return find_header(table.head, separator, is_header).with_decimal(
        table.head, table.options.decimal
    )
