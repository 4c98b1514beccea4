"""Recognising inputs by their names, and reading them in memory."""

import struct
import zipfile
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from gq_dist.errors import InputError
from gq_dist.formats.interface import Rejected, Source, check_mostly_read, strict_error
from gq_dist.formats.npy import NpySource
from gq_dist.formats.options import DEFAULTS, ReadOptions
from gq_dist.formats.smiles import LIST_SUFFIXES, TABLE_SUFFIXES, SmilesSource
from gq_dist.formats.tudataset import TUSource
from gq_dist.graphs.table import GraphTable

__all__ = ["Rejected", "open_sources", "read_table", "source_bytes"]


def read_table(
    paths: Sequence[Path],
    strict: bool = False,
    options: ReadOptions = DEFAULTS,
    *,
    keep_salts: bool = False,
) -> tuple[GraphTable, list[Rejected]]:
    """All of the graphs in `paths`, and the records that were skipped."""
    tables: list[GraphTable] = []
    rejected: list[Rejected] = []
    records = 0
    for source in open_sources(paths, keep_salts or options):
        for piece in source.pieces():
            parsed = piece.parse()
            if strict and parsed.rejected:
                raise strict_error(parsed.rejected[0])
            tables.append(parsed.numbered_from(records))
            rejected += parsed.rejected
            records += parsed.records
    check_mostly_read(records - len(rejected), len(rejected), rejected[0] if rejected else None)
    return GraphTable.concatenate(tables), rejected


def source_bytes(paths: Sequence[Path], options: ReadOptions = DEFAULTS) -> int:
    """About how many bytes there are to parse, once unpacked."""
    return sum(
        _unpacked_bytes(file) for source in open_sources(paths, options) for file in source.files
    )


def open_sources(paths: Sequence[Path], options: ReadOptions | bool = DEFAULTS) -> list[Source]:
    keep_salts = options if isinstance(options, bool) else options.keep_salts
    if not paths:
        raise InputError("No input was given.")
    # Places are stored, so they name the file alone unless that would be ambiguous.
    paths = [Path(path) for path in paths]
    uses = Counter(path.name for path in paths)
    return [
        _open(path, path.name if path.name and uses[path.name] == 1 else str(path), keep_salts)
        for path in paths
    ]


def _open(path: Path, label: str, keep_salts: bool) -> Source:
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    if not (path.is_dir() or path.is_file()):
        raise InputError(f"{path} is not a regular file; save its content to a file first.")
    name = path.name.lower()
    if path.is_dir() or name.endswith(".zip"):
        return TUSource(path, label)
    if name.endswith(".npy"):
        return NpySource(path, label)
    if (name := name.removesuffix(".gz")).endswith(("_a.txt", "_graph_indicator.txt")) and any(
        path.parent.glob("*_graph_indicator.txt*")
    ):
        raise InputError(f"{path} is one file of a TUDataset; name its folder, {path.parent}.")
    if name.endswith(LIST_SUFFIXES + TABLE_SUFFIXES):
        return SmilesSource(path, label, name.endswith(TABLE_SUFFIXES), keep_salts)
    raise InputError(
        f"{path} has an unknown format. gq reads SMILES files ({', '.join(LIST_SUFFIXES)}) and "
        f"tables with a SMILES column ({', '.join(TABLE_SUFFIXES)}), also gzipped; TUDataset "
        "folders and zips; and .npy stacks."
    )


def _unpacked_bytes(file: Path) -> int:
    size = file.stat().st_size
    if file.suffix.lower() == ".zip":
        with zipfile.ZipFile(file) as archive:
            return sum(member.file_size for member in archive.infolist())
    if file.suffix.lower() == ".gz":
        with file.open("rb") as stored, suppress(OSError):
            stored.seek(-4, 2)  # the size of the last member only, modulo 4 GiB
            return max(size, struct.unpack("<I", stored.read())[0])
    return size
