"""The opened sources of an ingest, and what tells them from any others."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from gq_dist.corpus.manifest import digest_of
from gq_dist.errors import InputError
from gq_dist.formats.interface import Source, passed_over
from gq_dist.formats.options import ReadOptions
from gq_dist.locations import is_remote, stamp
from gq_dist.runtime.storage import file_digest

_REQUESTS_AT_ONCE = 16


class _File(NamedTuple):
    path: Path | None  # None for graphs in memory
    stamp: object
    key: str  # of its name and its content, so that it may be moved or touched


def _subset(source: Any, files: list[_File], other: str) -> Source:
    if getattr(source, "subset", None) is None:
        raise InputError(
            f"{other} is in the corpus already, but {files[0].path}, which is read together with "
            "it, is not. Name only new graphs."
        )
    paths = {file.path for file in files}
    return source.subset([file for file in source.inputs if file.path in paths])


class Inputs:
    def __init__(self, sources: Sequence[Source], options: ReadOptions) -> None:
        """Reads every file once."""
        self.sources, self.options = list(sources), options
        self._files = [self._files_of(source) for source in sources]

    @property
    def keys(self) -> list[str]:
        return [file.key for files in self._files for file in files]

    @property
    def passed_over(self) -> list[str]:
        return passed_over(self.sources)

    @property
    def digest(self) -> str:
        described = [source.description for source in self.sources]
        return digest_of([described, self.keys, asdict(self.options)])

    @cached_property
    def size(self) -> int:
        """About how many bytes of SMILES would take as long to parse."""
        return sum(getattr(source, "work", 0) for source in self.sources)

    def have_changed(self) -> bool:
        return any(f.path and stamp(f.path) != f.stamp for files in self._files for f in files)

    def drop_known(self, keys: Collection[str]) -> list[str]:
        """Leave out the files that have one of these keys, and return their names."""
        dropped, kept = [], []
        for source, files in zip(self.sources, self._files, strict=True):
            new = [file for file in files if file.key not in keys]
            old = [str(file.path or source.description) for file in files if file.key in keys]
            if new:
                kept.append((_subset(source, new, old[0]) if old else source, new))
            dropped += old
        self.sources, self._files = [each for each, _ in kept], [files for _, files in kept]
        return dropped

    def _files_of(self, source: Source) -> list[_File]:
        if hasattr(source, "digest"):
            return [_File(None, None, source.digest())]
        if any(map(is_remote, source.files)):
            with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
                return list(pool.map(self._file, source.files))
        return list(map(self._file, source.files))

    def _file(self, path: Path) -> _File:
        try:
            before, content = stamp(path), file_digest(path)
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror or error}.") from None
        part = self.options.sheet, self.options.smiles_field  # one file may hold several inputs
        return _File(path, before, digest_of([path.name, content, part]))
