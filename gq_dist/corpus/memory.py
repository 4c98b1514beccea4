"""Graphs in memory or in a corpus, as sources."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import Any

import numpy as np

from gq_dist.corpus.parts import as_arrays, from_arrays
from gq_dist.corpus.reader import Corpus
from gq_dist.formats.interface import Parsed
from gq_dist.graphs.table import Categories, Column, GraphTable

PIECE_ROWS = 1 << 20
_SPOOLED_IN_MEMORY = 1 << 25


@dataclass(frozen=True)
class ReadyPiece:
    key: str
    parsed: Parsed

    def parse(self) -> Parsed:
        return self.parsed


class TableSource:
    def __init__(self, table: GraphTable) -> None:
        self._table = table
        self.files: list[Path] = []
        self.description = f"{len(table):,} graphs in memory"

    def pieces(self) -> Iterator[ReadyPiece]:
        table = self._table
        by_position = all(name == str(position) for position, name in enumerate(table.ids))
        for start, stop in _cuts((table.vertex_offsets + table.edge_offsets)[:-1]):
            own = table.take(np.arange(start, stop))
            parsed = Parsed(own, np.arange(len(own))) if by_position else Parsed.named(own)
            yield ReadyPiece(f"{start}-{stop}", parsed)

    def digest(self) -> str:
        return _digest(self._table)


class StreamSource:
    """Pieces that can be had only once. They wait in a temporary file, since a job must know its
    input before it starts."""

    def __init__(self, stream: Iterable[Parsed]) -> None:
        self._file = SpooledTemporaryFile(_SPOOLED_IN_MEMORY)  # noqa: SIM115 (see `close`)
        self._contents: list[tuple[list[str], dict[str, Any]]] = []
        self._digest, count = hashlib.sha256(), 0
        for parsed in stream:
            arrays, header = as_arrays(parsed)
            for array in arrays.values():
                np.save(self._file, array, allow_pickle=False)
            self._contents.append((list(arrays), header))
            self._digest.update(f"{_digest(parsed.table)} {parsed.rejected}".encode())
            count += parsed.records
        self.files: list[Path] = []
        self.description = f"{count:,} graphs in memory"

    def pieces(self) -> Iterator[ReadyPiece]:
        self._file.seek(0)
        for number, (names, header) in enumerate(self._contents):
            arrays = {name: np.lib.format.read_array(self._file) for name in names}
            yield ReadyPiece(str(number), from_arrays(arrays, header))

    def digest(self) -> str:
        return self._digest.hexdigest()

    def close(self) -> None:
        self._file.close()


class CorpusSource:
    """To give a corpus another schema or more metadata, or to join corpora."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self.files: list[Path] = []
        self.description = f"{corpus.path.name}: a corpus"

    def pieces(self) -> Iterator["CorpusPiece"]:
        count, cells = len(self._corpus), self._corpus.vertex_count + self._corpus.edge_count
        step = max(1, PIECE_ROWS // 4 * count // (cells + count))
        return (CorpusPiece(self._corpus, start, start + step) for start in range(0, count, step))

    def digest(self) -> str:
        return self._corpus.fingerprint


@dataclass(frozen=True)
class CorpusPiece:
    corpus: Corpus
    start: int
    stop: int

    @property
    def key(self) -> str:
        return f"{self.start}-{self.stop}"

    def parse(self) -> Parsed:
        return Parsed.named(self.corpus.table(slice(self.start, self.stop)))


def _cuts(cells_before: np.ndarray) -> Iterator[tuple[int, int]]:
    rows_before = cells_before + np.arange(len(cells_before))
    starts = np.flatnonzero(np.diff(rows_before // PIECE_ROWS, prepend=-1)).tolist()
    return pairwise([*starts, len(cells_before)])


def _digest(table: GraphTable) -> str:
    digest = hashlib.sha256()
    columns: dict[str, Column | None] = {"names": table.vertex_names}
    for role in ("vertex_columns", "edge_columns", "metadata"):
        columns |= {f"{role} {name}": column for name, column in getattr(table, role).items()}
    arrays = [table.vertex_offsets, table.edge_offsets, table.edges, table.directed]
    labels = {}
    for name, column in columns.items():
        if isinstance(column, Categories):
            labels[name] = column.labels
            arrays.append(column.codes)
        elif column is not None:
            arrays.append(column)
    for array in arrays:
        digest.update(np.ascontiguousarray(array).data)
    digest.update(json.dumps([table.origin, table.ids.tolist(), [*columns], labels]).encode())
    return digest.hexdigest()
