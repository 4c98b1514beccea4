"""Parquet files, a batch of rows at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from gq_dist.errors import InputError
from gq_dist.formats.files import File, check_expansion
from gq_dist.formats.tables.columns import Columns, as_text
from gq_dist.formats.tables.dialect import Dialect, Record

_SAMPLE_ROWS, _PROBED_ROWS = 200, 8


@dataclass(frozen=True)
class ParquetChunk:
    label: str
    first_row: int
    batch: pa.RecordBatch
    dialect: Dialect

    @property
    def size(self) -> int:
        return self.batch.nbytes

    def place(self, line: int) -> str:
        return f"{self.label}, row {line}"

    def records(self) -> list[Record]:
        return [(n, row) for n, row in enumerate(_rows(self.batch), self.first_row) if any(row)]

    def columns(self, wanted: list[int] | None = None) -> Columns:
        chosen = range(self.batch.num_columns) if wanted is None else wanted
        rows = np.arange(len(self.batch)) + self.first_row
        return Columns({number: self.batch[number] for number in chosen}, rows)


def first_rows(file: File, count: int | None) -> tuple[list[list[str]], bool]:
    """The names and some rows, and whether those are all."""
    with _opened(file) as stored:
        if count is None:
            file.check_record(8 * stored.metadata.num_rows * stored.metadata.num_columns)
        batch = next(stored.iter_batches(count or 1 << 25, use_threads=False), None)
        rows = [] if batch is None else _rows(batch)
        return [stored.schema_arrow.names, *rows], len(rows) == stored.metadata.num_rows


def parquet_chunks(file: File, dialect: Dialect, size: int) -> Iterator[ParquetChunk]:
    with _opened(file) as stored:
        sample = next(stored.iter_batches(_SAMPLE_ROWS, use_threads=False), None)
        if sample is None:
            return
        done = unpacked = 0
        rows = max(1, size * len(sample) // max(sample.nbytes, len(sample), 1))
        for batch in stored.iter_batches(rows, use_threads=False):
            check_expansion(file.label, file.size, unpacked := unpacked + batch.nbytes)
            yield ParquetChunk(file.label, done + 1, batch, dialect)
            done += len(batch)


@contextmanager
def _opened(file: File) -> Iterator[Any]:
    with file.open() as stream:
        try:
            source = stream if file.seekable else pa.BufferReader(file.read())
            stored = pq.ParquetFile(source, buffer_size=1 << 20, pre_buffer=False)
            groups = map(stored.metadata.row_group, range(stored.num_row_groups))
            check_expansion(file.label, file.size, sum(group.total_byte_size for group in groups))
            # The sizes above count a text once, however many rows repeat it.
            for first in islice(stored.iter_batches(_PROBED_ROWS, use_threads=False), 1):
                expected = first.nbytes * stored.metadata.num_rows // len(first)
                check_expansion(file.label, file.size, expected)
            yield stored
        except pa.ArrowException as error:
            raise InputError(
                f"{file.label} is not a whole Parquet file. Is it truncated? {error}"
            ) from None


def _rows(batch: pa.RecordBatch) -> list[list[str]]:
    columns = [as_text(column).to_pylist() for column in batch.columns]
    return list(map(list, zip(*columns, strict=True)))
