"""Labels as a table of id, cluster and distance, written a partition at a time."""

import csv
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from gq_dist.errors import InputError
from gq_dist.learn.labelling import Labelling, column_of
from gq_dist.runtime.output import claim_file, claim_output

KIND = "label table"

_COLUMNS = {"id": "ids", "cluster": "labels", "distance": "distances"}
_SUFFIXES = (".csv", ".parquet", ".zarr")
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_PLAIN_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")
_ZARR_CHUNK = 1 << 16


def check_suffix(path: Path) -> None:
    if path.suffix.lower() not in _SUFFIXES:
        raise InputError(f"{path} must end in {', '.join(_SUFFIXES[:-1])} or {_SUFFIXES[-1]}.")


def is_folder(table: Path) -> bool:
    return table.suffix.lower() == ".zarr"


def write_labels(labelling: Labelling, path: Path, fingerprint: str, overwrite: bool) -> bool:
    """Returns False if `path` holds these labels already, which `fingerprint` names."""
    check_suffix(path)
    if not is_folder(path):
        before = path.stat().st_ino if path.exists() else None
        with claim_file(path, overwrite) as temporary:
            write_table(labelling, temporary, path)
        return path.stat().st_ino != before
    with claim_output(path, {"kind": KIND, "labels": fingerprint}, overwrite) as output:
        if output.finished:
            return False
        try:
            write_table(labelling, output.path, path)
        except BaseException:
            output.discard()  # the next attempt could reuse none of it
            raise
        output.finish()
    return True


def write_table(labelling: Labelling, path: Path, name: Path) -> None:
    """Write to `path`, in the format that the suffix of `name` stands for."""
    writers = {".csv": _write_csv, ".parquet": _write_parquet, ".zarr": _write_zarr}
    writers[name.suffix.lower()](labelling, path)


def write_csv(path: Path, header: Iterable[str], rows: Iterable[Iterable[Any]]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        writer.writerows(rows)


def as_text(cell: str) -> str:
    """A spreadsheet would run some texts as a formula, unless an apostrophe comes first."""
    return f"'{cell}" if _FORMULA.match(cell) and not _PLAIN_NUMBER.fullmatch(cell) else cell


def _tables(labelling: Labelling) -> Iterator[dict[str, np.ndarray]]:
    for bundle in labelling.bundles():
        yield {title: column_of(bundle, name) for title, name in _COLUMNS.items()}


def _write_csv(labelling: Labelling, path: Path) -> None:
    rows = (
        row
        for table in _tables(labelling)
        for row in zip(
            map(as_text, table["id"]),
            table["cluster"].tolist(),
            table["distance"].tolist(),
            strict=True,
        )
    )
    write_csv(path, _COLUMNS, rows)


def _write_parquet(labelling: Labelling, path: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    schema = pa.schema({"id": pa.string(), "cluster": pa.int64(), "distance": pa.float64()})
    with pq.ParquetWriter(path, schema, write_page_checksum=True) as writer:
        for table in _tables(labelling):
            writer.write_table(pa.table(table, schema))


def _write_zarr(labelling: Labelling, path: Path) -> None:
    import zarr
    from zarr.codecs import Crc32cCodec, ZstdCodec

    group = zarr.create_group(path, overwrite=True)
    for title, name in _COLUMNS.items():
        column = labelling.column(name)
        array = group.create_array(
            title,
            shape=column.shape,
            chunks=(_ZARR_CHUNK,),
            dtype=str if name == "ids" else column.dtype,
            compressors=[ZstdCodec(), Crc32cCodec()],
            config={"write_empty_chunks": True},
        )
        for start in range(0, len(column), _ZARR_CHUNK):
            array[start : start + _ZARR_CHUNK] = column[start : start + _ZARR_CHUNK]
