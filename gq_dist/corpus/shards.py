"""Zarr v3 arrays that are cut along their first axis, read and written a shard file at a time.

A shard holds many small chunks, so that one graph is quick to read and a corpus is few files. zarr
itself spends a millisecond on any read and fills a missing chunk with zeros, so the bytes go
through its codecs directly.
"""

from __future__ import annotations

import hashlib
import math
import os
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numcodecs import VLenUTF8, Zstd
from numcodecs.checksum32 import CRC32C
from numpy.typing import NDArray

from gq_dist.corpus.lazy import by_block
from gq_dist.errors import DamagedError
from gq_dist.graphs.ragged import Integers
from gq_dist.locations import make_folder
from gq_dist.runtime.storage import atomic_path, open_seekable

TEXT = "string"
ZSTD_LEVEL = 1
CHUNK_BYTES = 1 << 14
SHARD_CHUNKS = 512
_SHARD_BYTES = 1 << 23
_TEXT_BYTES = 32  # taken as the size of a text
_ABSENT = 2**64 - 1
_CHECKSUM_BYTES = 4

_zstd, _checksum, _utf8 = Zstd(ZSTD_LEVEL), CRC32C(location="end"), VLenUTF8()


@dataclass(frozen=True)
class Grid:
    """An array's type and shape, and the rows in each of its chunks and shards."""

    dtype: str
    shape: tuple[int, ...]
    chunk_rows: int
    shard_rows: int

    @classmethod
    def of(cls, dtype: str, *shape: int) -> Grid:
        item_bytes = _TEXT_BYTES if dtype == TEXT else np.dtype(dtype).itemsize
        row_bytes = item_bytes * math.prod(shape[1:])
        chunk_rows = max(1, min(CHUNK_BYTES // row_bytes, shape[0]))
        needed, fitting = -(-shape[0] // chunk_rows), _SHARD_BYTES // (chunk_rows * row_bytes)
        return cls(
            dtype, shape, chunk_rows, chunk_rows * max(1, min(SHARD_CHUNKS, needed, fitting))
        )

    @property
    def item(self) -> np.dtype[Any]:
        return np.dtype(object) if self.dtype == TEXT else np.dtype(self.dtype).newbyteorder("<")

    @property
    def shards(self) -> int:
        return -(-self.shape[0] // self.shard_rows)

    @property
    def shard_chunks(self) -> int:
        return self.shard_rows // self.chunk_rows

    def rows_of(self, shard: int) -> range:
        return range(shard * self.shard_rows, min((shard + 1) * self.shard_rows, self.shape[0]))

    def file_name(self, shard: int) -> str:
        return f"c.{shard}" + ".0" * (len(self.shape) - 1)


class Written(NamedTuple):
    digest: str  # of the values, whatever the compressor made of them
    index_checksum: int


def write_shard(folder: Path, grid: Grid, shard: int, values: NDArray[Any]) -> Written:
    digest = hashlib.sha256()
    index = np.full((grid.shard_chunks, 2), _ABSENT, "<u8")
    make_folder(folder)
    with atomic_path(folder / grid.file_name(shard)) as temporary, temporary.open("wb") as file:
        for slot, start in enumerate(range(0, len(values), grid.chunk_rows)):
            plain = _chunk_bytes(grid, values[start : start + grid.chunk_rows])
            digest.update(plain)
            index[slot] = file.tell(), file.write(_checksum.encode(_zstd.encode(plain)))
        ending = bytes(_checksum.encode(index.tobytes()))
        file.write(ending)
    return Written(digest.hexdigest(), int.from_bytes(ending[-_CHECKSUM_BYTES:], "little"))


def _chunk_bytes(grid: Grid, values: NDArray[Any]) -> bytes:
    chunk = np.full((grid.chunk_rows, *grid.shape[1:]), "" if grid.dtype == TEXT else 0, grid.item)
    chunk[: len(values)] = values
    return bytes(_utf8.encode(chunk.ravel())) if grid.dtype == TEXT else chunk.tobytes()


class StoredArray:
    """Reads check every chunk that they touch, and that its shard is the one that was written."""

    def __init__(
        self, folder: Path, grid: Grid, index_checksums: list[int], identity: str | None = None
    ) -> None:
        """Downloads are kept for next time under `identity`, which must change with the values."""
        self.grid, self._identity = grid, identity
        self._folder, self._item, self._index_checksums = folder, grid.item, index_checksums
        self._last: tuple[int, NDArray[Any]] | None = None  # graphs are often read in turn

    def __len__(self) -> int:
        return self.grid.shape[0]

    def read(self, rows: range | Integers) -> NDArray[Any]:
        size = self.grid.chunk_rows
        values = np.empty((len(rows), *self.grid.shape[1:]), self._item)
        if not len(rows):
            return values
        if isinstance(rows, range):
            numbers = list(range(rows.start // size, (rows.stop - 1) // size + 1))
            for number, chunk in zip(numbers, self._chunks(numbers), strict=True):
                start, stop = max(rows.start, number * size), min(rows.stop, (number + 1) * size)
                within = slice(start - number * size, stop - number * size)
                values[start - rows.start : stop - rows.start] = chunk[within]
        else:
            groups = dict(by_block(rows, size))
            for (number, at), chunk in zip(groups.items(), self._chunks([*groups]), strict=True):
                values[at] = chunk[rows[at] - number * size]
        return values

    def verify(self) -> None:
        self._last = None
        for _ in self._chunks(list(range(-(-len(self) // self.grid.chunk_rows))), afresh=True):
            pass

    def _chunks(self, numbers: list[int], afresh: bool = False) -> Iterator[NDArray[Any]]:
        """The chunks with these ascending numbers. Each shard is opened once."""
        if (last := self._last) and numbers[:1] == [last[0]]:
            yield last[1]
            numbers = numbers[1:]
        per_shard = self.grid.shard_chunks
        for shard, wanted in groupby(numbers, lambda number: number // per_shard):
            path = self._folder / self.grid.file_name(shard)
            version = None if afresh else self._identity
            try:
                with open_seekable(path, version) as file:
                    index = self._index(file, shard)
                    for number in wanted:
                        offset, length = index[number % per_shard].tolist()
                        file.seek(offset)
                        chunk = self._decode(_checked(file.read(length), path))
                        self._last = number, chunk
                        yield chunk
            except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
                raise DamagedError(f"{path} is missing") from None

    def _index(self, file: BinaryIO, shard: int) -> NDArray[np.uint64]:
        length = 16 * self.grid.shard_chunks + _CHECKSUM_BYTES
        file.seek(max(0, file.seek(0, os.SEEK_END) - length))
        ending = file.read(length)
        index = _checked(ending, file.name)
        if int.from_bytes(ending[-_CHECKSUM_BYTES:], "little") != self._index_checksums[shard]:
            raise DamagedError(f"{file.name} is damaged: it is not the file that was written there")
        return np.frombuffer(index, "<u8").reshape(-1, 2)

    def _decode(self, compressed: Any) -> NDArray[Any]:
        plain = _zstd.decode(compressed)
        flat = _utf8.decode(plain) if self.grid.dtype == TEXT else np.frombuffer(plain, self._item)
        return flat.reshape(self.grid.chunk_rows, *self.grid.shape[1:])


def _checked(stored: bytes, path: object) -> Any:
    try:
        return _checksum.decode(stored)
    except (RuntimeError, ValueError):
        raise DamagedError(f"{path} is damaged: it fails its checksum") from None
