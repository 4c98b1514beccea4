"""Tables as CSV, Parquet or Zarr, written a block of rows at a time."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gq_dist.errors import InputError
from gq_dist.formats.writing.cells import write_rows
from gq_dist.locations import zarr_store

Columns = dict[str, NDArray[Any]]  # text has the type `object`

_SUFFIXES = (".csv", ".parquet", ".zarr")
_ZARR_CHUNK = 1 << 16
_UNFIT_FOR_ZARR = re.compile(r"[^\w -]|^_")


def is_table(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES


def check_suffix(path: Path) -> None:
    if not is_table(path):
        raise InputError(f"{path} must end in {', '.join(_SUFFIXES[:-1])} or {_SUFFIXES[-1]}.")


def is_folder(table: Path) -> bool:
    return table.suffix.lower() == ".zarr"


def joined(blocks: Iterable[Columns]) -> Columns:
    blocks = list(blocks)
    return {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}


def with_metadata(columns: Columns, metadata: Mapping[str, NDArray[Any]]) -> Columns:
    """A user's column never replaces one of ours: its name gets a prefix."""
    result = dict(columns)
    for name, values in metadata.items():
        title = name
        while not title or title in result or (title != name and title in metadata):
            title = f"metadata_{title}"
        result[title] = values
    return result


def write_table(blocks: Iterable[Columns], name: Path, path: Path) -> None:
    """Write one or more blocks to `path`, in the format that the suffix of `name` stands for."""
    writers = {".csv": _write_csv, ".parquet": _write_parquet, ".zarr": _write_zarr}
    rest = iter(blocks)
    first = next(rest)
    writers[name.suffix.lower()](first, chain([first], rest), path)


def _write_csv(first: Columns, blocks: Iterator[Columns], path: Path) -> None:
    with path.open("wb") as file:
        write_rows([first], file)
        for block in blocks:
            write_rows(zip(*map(_cells, block.values()), strict=True), file)


def _cells(column: NDArray[Any]) -> list[Any]:
    if column.dtype.kind == "f" and np.isnan(column).any():
        column = np.where(np.isnan(column), np.array(None), column)
    return column.tolist()


def _write_parquet(first: Columns, blocks: Iterator[Columns], path: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    schema = pa.schema(
        (name, pa.string() if column.dtype == object else pa.from_numpy_dtype(column.dtype))
        for name, column in first.items()
    )
    with pq.ParquetWriter(path, schema, write_page_checksum=True) as writer:
        for block in blocks:
            writer.write_table(pa.table(block, schema))


def _write_zarr(first: Columns, blocks: Iterator[Columns], path: Path) -> None:
    import zarr
    from zarr.codecs import Crc32cCodec, ZstdCodec

    group = zarr.create_group(zarr_store(path), overwrite=True)
    arrays = {
        name: group.create_array(
            _UNFIT_FOR_ZARR.sub(lambda found: "%" + found[0].encode().hex("%"), name),
            shape=(0,),
            chunks=(_ZARR_CHUNK,),
            dtype=str if column.dtype == object else column.dtype,
            compressors=[ZstdCodec(), Crc32cCodec()],
            config={"write_empty_chunks": True},
        )
        for name, column in first.items()
    }
    for block in _of_at_least(_ZARR_CHUNK, blocks):
        for name, array in arrays.items():
            array.append(block[name])


def _of_at_least(rows: int, blocks: Iterator[Columns]) -> Iterator[Columns]:
    """Appending rewrites the last chunk, so small blocks are gathered first."""
    waiting, count = [], 0
    for block in blocks:
        waiting.append(block)
        if (count := count + len(next(iter(block.values())))) >= rows:
            yield joined(waiting)
            waiting, count = [], 0
    if count:
        yield joined(waiting)
