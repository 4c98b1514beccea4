"""The opened sources of an ingest, and what tells them from any others."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from functools import cached_property
from itertools import compress
from operator import not_
from pathlib import Path
from typing import NamedTuple

from gq_dist.corpus.manifest import digest_of
from gq_dist.errors import InputError
from gq_dist.formats.interface import Source
from gq_dist.formats.options import ReadOptions
from gq_dist.locations import is_remote, stamp
from gq_dist.runtime.storage import file_digest

_REQUESTS_AT_ONCE = 16


class _File(NamedTuple):
    path: Path | None  # None for graphs in memory
    stamp: object
    key: str  # of its name and its content, so that it may be moved or touched


class Inputs:
    def __init__(self, sources: Sequence[Source], options: ReadOptions) -> None:
        """Reads every file once."""
        self.sources, self.options = list(sources), options
        self._files = [self._files_of(source) for source in sources]

    @property
    def keys(self) -> list[str]:
        return [file.key for files in self._files for file in files]

    @property
    def digest(self) -> str:
        described = [source.description for source in self.sources]
        return digest_of([described, self.keys, asdict(self.options)])

    @cached_property
    def size(self) -> int:
        """About how many bytes there are to parse."""
        return sum(f.unpacked_size() for each in self.sources for f in getattr(each, "inputs", ()))

    def have_changed(self) -> bool:
        return any(f.path and stamp(f.path) != f.stamp for files in self._files for f in files)

    def drop_known(self, keys: Collection[str]) -> list[Source]:
        """Remove the sources whose files all have one of these keys, and return them."""
        known = [all(file.key in keys for file in files) for files in self._files]
        for whole, files in zip(known, self._files, strict=True):
            if not whole and (old := next((file for file in files if file.key in keys), None)):
                raise InputError(
                    f"{old.path} is in the corpus already, and other files of the same input are "
                    "not. Name only the new files."
                )
        dropped = list(compress(self.sources, known))
        self.sources = list(compress(self.sources, map(not_, known)))
        self._files = list(compress(self._files, map(not_, known)))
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
