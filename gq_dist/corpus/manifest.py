"""What a corpus says about itself, in the attributes of its group. See docs/corpus-format.md."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any, Literal

from gq_dist.corpus.shards import TEXT, ZSTD_LEVEL, Grid
from gq_dist.errors import DamagedError
from gq_dist.graphs.kinds import Kind
from gq_dist.graphs.schema import Schema
from gq_dist.graphs.table import Origin
from gq_dist.locations import make_folder
from gq_dist.runtime.storage import atomic_path, check_format

KIND = "corpus"
FORMAT = "gq_dist corpus"
VERSION = 1
GROUP_FILE = "zarr.json"

OFFSETS, EDGES, DIRECTED = "offsets", "edges", "directed"
IDS, METADATA, REJECTED, UNMATCHED = "ids", "metadata", "rejected", "unmatched"
SOURCES, FILES, PASSED_OVER, APPENDED = "sources", "files", "passed_over", "appended"
Role = Literal["vertex", "edge", "names"]


@dataclass(frozen=True)
class StoredColumn:
    """A raw column: numbers or texts in `array`, or codes into the texts of the array `labels`."""

    role: Role
    name: str
    kind: Kind
    array: str
    labels: str | None


@dataclass(frozen=True)
class IdCounts:
    by_position: int = 0  # graphs that came without an id
    blank: int = 0
    repeated: int = 0  # graphs whose id an earlier graph has


@dataclass(frozen=True)
class Manifest:
    """Of one segment. `fingerprint`, `schema` and `id_counts` cover the earlier segments too."""

    fingerprint: str
    origin: Origin
    schema: Schema
    id_counts: IdCounts
    largest_order: int
    keep_salts: bool
    reduced: int
    columns: tuple[StoredColumn, ...]
    metadata: tuple[str, ...]
    grids: Mapping[str, Grid]
    index_checksums: Mapping[str, list[int]]
    appended: tuple[tuple[str, str], ...] = ()  # each later segment's folder and fingerprint


def digest_of(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def write_manifest(folder: Path, manifest: Manifest, is_first: bool) -> None:
    """Write the zarr.json of the group and of each array."""
    import zarr  # only here, so that readers and workers are spared the import
    from zarr.codecs import Crc32cCodec, ZstdCodec

    documents: dict[str, Any] = {}
    group = zarr.create_group(documents, zarr_format=3, attributes=_attributes(manifest))
    for name, grid in manifest.grids.items():
        group.create_array(
            name,
            shape=grid.shape,
            dtype=str if grid.dtype == TEXT else grid.dtype,
            chunks=(grid.chunk_rows, *grid.shape[1:]),
            shards=(grid.shard_rows, *grid.shape[1:]),
            compressors=[ZstdCodec(level=ZSTD_LEVEL), Crc32cCodec()],
            chunk_key_encoding={"name": "default", "separator": "."},
        )
    if is_first:  # so that replacing the corpus replaces what is appended later as well
        group.create_group(APPENDED)
    for key, document in documents.items():
        make_folder((folder / key).parent)
        with atomic_path(folder / key) as temporary:
            temporary.write_bytes(document.to_bytes())


def replace_manifest(folder: Path, manifest: Manifest) -> None:
    """In one step. The arrays must be those that the old manifest describes."""
    document = json.loads((folder / GROUP_FILE).read_bytes())
    with atomic_path(folder / GROUP_FILE) as temporary:
        temporary.write_text(json.dumps(document | {"attributes": _attributes(manifest)}, indent=2))


def _attributes(manifest: Manifest) -> dict[str, Any]:
    attributes = {"format": FORMAT, "version": VERSION, **asdict(manifest)}
    attributes["schema"] = manifest.schema.to_dict()
    return attributes | {"sha256": digest_of(attributes)}


def read_manifest(folder: Path) -> Manifest:
    path = folder / GROUP_FILE
    try:
        stored = json.loads(path.read_bytes())["attributes"]
        intact = stored.pop("sha256") == digest_of(stored)
    except FileNotFoundError:
        raise DamagedError(f"{path} is missing") from None
    except (ValueError, KeyError, TypeError, AttributeError):
        intact = False
    if not intact:
        raise DamagedError(f"{path} is damaged: it fails its checksum")
    check_format(stored, FORMAT, VERSION, folder)
    stored["schema"] = Schema.from_dict(stored["schema"])
    stored["id_counts"] = IdCounts(**stored["id_counts"])
    stored["columns"] = tuple(StoredColumn(**column) for column in stored["columns"])
    stored["metadata"] = tuple(stored["metadata"])
    stored["appended"] = tuple(map(tuple, stored["appended"]))
    stored["grids"] = {
        name: Grid(**grid | {"shape": tuple(grid["shape"])})
        for name, grid in stored["grids"].items()
    }
    return Manifest(**{field.name: stored[field.name] for field in fields(Manifest)})
