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

_COLUMNS = {"id": "ids", "cluster": "labels", "distance": "distances"}
_SUFFIXES = (".csv", ".parquet", ".zarr")
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_PLAIN_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")
_ZARR_CHUNK = 1 << 16


def check_suffix(path: Path) -> None:
    if path.suffix.lower() not in _SUFFIXES:
        raise InputError(f"{path} must end in {', '.join(_SUFFIXES[:-1])} or {_SUFFIXES[-1]}.")


def write_labels(labelling: Labelling, path: Path, fingerprint: str, overwrite: bool) -> None:
    """`fingerprint` names the content, so that a folder can tell whether it holds it already."""
    check_suffix(path)
    if path.suffix.lower() == ".zarr":
        with claim_output(
            path, {"kind": "label table", "labels": fingerprint}, overwrite
        ) as output:
            if not output.finished:
                _write_zarr(labelling, output.path)
                output.finish()
        return
    with claim_file(path, overwrite) as temporary:
        (_write_csv if path.suffix.lower() == ".csv" else _write_parquet)(labelling, temporary)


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
