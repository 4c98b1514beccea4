"""A parsed piece in the work folder, where it waits until its place in the corpus is known."""

from __future__ import annotations

import hashlib
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numcodecs import VLenUTF8
from numpy.typing import NDArray

from gq_dist.corpus.manifest import DIRECTED, EDGES, IDS, METADATA, OFFSETS, REJECTED, Role
from gq_dist.errors import DamagedError
from gq_dist.formats.interface import Parsed, Rejected, filled_ids
from gq_dist.graphs.table import Categories, Column, GraphTable, Texts
from gq_dist.runtime.storage import read_arrays, write_arrays

UNNAMED = "unnamed"
_utf8 = VLenUTF8()


def raw_columns(table: GraphTable) -> dict[tuple[Role, str], Column]:
    columns: dict[tuple[Role, str], Column] = {}
    for domain in ("vertex", "edge"):
        columns |= {(domain, name): column for name, column in table.columns(domain).items()}
    if table.vertex_names is not None:
        columns["names", ""] = table.vertex_names
    return columns


def narrowest(least: int, most: int) -> str:
    kinds = ("int8", "uint8", "int16", "int32", "int64")
    return next(k for k in kinds if np.iinfo(k).min <= least and most <= np.iinfo(k).max)


def write_part(path: Path, parsed: Parsed) -> None:
    write_arrays(path, *as_arrays(parsed))


def read_part(path: Path) -> Parsed:
    return from_arrays(*read_arrays(path))


def write_metadata(path: Path, columns: Mapping[str, Categories]) -> None:
    """A part that holds nothing else."""
    write_arrays(path, _column_arrays({(METADATA, n): c for n, c in columns.items()}))


def as_arrays(parsed: Parsed) -> tuple[dict[str, NDArray[Any]], dict[str, Any]]:
    table = parsed.table
    arrays = {
        OFFSETS: np.stack([table.vertex_offsets, table.edge_offsets], axis=1),
        EDGES: table.edges.astype(narrowest(0, table.edges.max(initial=0))),
        DIRECTED: table.directed,
        IDS: _packed(table.ids),
        UNNAMED: parsed.unnamed,
        REJECTED: _packed([text for r in parsed.rejected for text in (r.place, r.reason)]),
    }
    columns = raw_columns(table) | {(METADATA, n): c for n, c in table.metadata.items()}
    return arrays | _column_arrays(columns), {"origin": table.origin, "columns": list(columns)}


def _column_arrays(columns: Mapping[Any, Column]) -> dict[str, NDArray[Any]]:
    arrays = {}
    for (role, name), column in columns.items():
        key = _key(role, name)
        if isinstance(column, Categories):
            arrays[key] = column.codes.astype(narrowest(-1, len(column.labels)))
            arrays[f"{key}-labels"] = _packed(column.labels)
        else:
            arrays[key] = column
    return arrays


def from_arrays(arrays: Mapping[str, NDArray[Any]], header: Mapping[str, Any]) -> Parsed:
    part = Part(arrays)
    groups: dict[str, Any] = {"vertex": {}, "edge": {}, "names": {}, METADATA: {}}
    for role, name in header["columns"]:
        groups[role][name] = part.column(role, name)
    table = GraphTable(
        arrays[OFFSETS][:, 0],
        arrays[OFFSETS][:, 1],
        arrays[EDGES].astype(np.int32),
        arrays[DIRECTED],
        part.texts(IDS),
        groups["vertex"],
        groups["edge"],
        groups["names"].get(""),
        groups[METADATA],
        header["origin"],
    )
    rejected = [Rejected(*pair) for pair in part.texts(REJECTED).reshape(-1, 2)]
    return Parsed(table, arrays[UNNAMED], rejected)


@contextmanager
def open_part(path: Path) -> Iterator[Part]:
    """For reading a few arrays, each under the zip's own checksum."""
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            yield Part(arrays)
    except (FileNotFoundError, zipfile.BadZipFile):
        raise DamagedError(f"{path} is missing or damaged; run the same command again") from None


class Part:
    def __init__(self, arrays: Any) -> None:
        self.arrays = arrays

    def texts(self, name: str) -> Texts:
        return _utf8.decode(self.arrays[name])

    def ids(self, first_record: int) -> Texts:
        return filled_ids(self.texts(IDS), self.arrays[UNNAMED], first_record)

    def column(self, role: str, name: str) -> Column | None:
        key = _key(role, name)
        if f"{key}-labels" in self.arrays:
            return Categories(self.arrays[key].astype(np.int32), tuple(self.texts(f"{key}-labels")))
        return self.arrays.get(key)


def _key(role: str, name: str) -> str:
    """Any text can name a column, but not a member of a zip."""
    return f"{role}-{hashlib.sha256(name.encode()).hexdigest()[:24]}"


def _packed(texts: Any) -> NDArray[np.uint8]:
    return np.frombuffer(_utf8.encode(np.array(texts, object)), np.uint8)
