"""Reading a corpus."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gq_dist.corpus.lazy import LazyArray, checked_row, checked_rows
from gq_dist.corpus.manifest import (
    DIRECTED,
    EDGES,
    GROUP_FILE,
    IDS,
    KIND,
    METADATA,
    OFFSETS,
    REJECTED,
    StoredColumn,
    read_manifest,
)
from gq_dist.corpus.shards import StoredArray
from gq_dist.errors import DamagedError
from gq_dist.formats.interface import Rejected
from gq_dist.graphs.batch import GraphBatch, graph_from_table
from gq_dist.graphs.graph import Graph
from gq_dist.graphs.ragged import Integers, ranges
from gq_dist.graphs.table import Categories, Column, GraphTable, Texts
from gq_dist.runtime.output import output_kind, require_finished
from gq_dist.runtime.storage import StrPath

_ITERATED_AT_ONCE = 256
Rows = range | Integers


def is_corpus(path: StrPath) -> bool:
    """Whether ingest wrote `path` or began to. `open_corpus` says if it is not whole."""
    return Path(path).is_dir() and output_kind(path) == KIND


def open_corpus(path: StrPath) -> Corpus:
    require_finished(path, KIND)
    return Corpus(Path(path).resolve())


class Corpus(Sequence[Graph]):
    """Graphs on disk. Nothing is read until it is asked for, and all that is read is checked."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._stamp = _stamp(path)
        self._manifest = manifest = read_manifest(path)
        self.schema = manifest.schema
        self.fingerprint = manifest.fingerprint
        self.origin = manifest.origin
        self.largest_order = manifest.largest_order
        self.keep_salts = manifest.keep_salts
        self.reduced = manifest.reduced  # how many molecules were replaced by their parent
        self._arrays = {
            name: StoredArray(path / name, grid, manifest.index_checksums[name])
            for name, grid in manifest.grids.items()
        }
        self._vocabularies: dict[str, tuple[str, ...]] = {}

    def __len__(self) -> int:
        return len(self._arrays[IDS])

    @property
    def vertex_count(self) -> int:
        return int(self._read(OFFSETS, range(len(self), len(self) + 1))[0, 0])

    @property
    def edge_count(self) -> int:
        """An undirected edge counts once."""
        return len(self._arrays[EDGES])

    @property
    def ids(self) -> LazyArray:
        return CorpusTexts(self, IDS)

    @property
    def metadata(self) -> Mapping[str, LazyArray]:
        """Columns of text that are not features. A missing value is the empty text."""
        return {n: CorpusTexts(self, METADATA, i) for i, n in enumerate(self._manifest.metadata)}

    @property
    def rejected(self) -> LazyArray:
        """A `Rejected` for each record that was skipped."""
        return RejectedRecords(self, REJECTED)

    def orders(self, indices: slice | ArrayLike = slice(None)) -> Integers:
        """The number of vertices of each of these graphs, without reading them."""
        with self._unchanged():
            return np.diff(self._extents(checked_rows(indices, len(self)))[0][0])

    def cells_before(self, positions: Integers) -> Integers:
        """How many vertices and edges the graphs before each of these positions have."""
        return self._read(OFFSETS, positions).sum(axis=1)

    def table(self, indices: slice | ArrayLike, texts: bool = True) -> GraphTable:
        """The raw values of these graphs, in the order given; ids and metadata if `texts`."""
        graphs = checked_rows(indices, len(self))
        with self._unchanged():
            (vertex_offsets, vertices), (edge_offsets, edges) = self._extents(graphs)
            groups: dict[str, Any] = {"vertex": {}, "edge": {}, "names": {}}
            for stored in self._manifest.columns:
                rows = edges if stored.role == "edge" else vertices
                groups[stored.role][stored.name] = self._column(stored, rows)
            names = groups["names"].get("")
            return GraphTable(
                vertex_offsets,
                edge_offsets,
                self._arrays[EDGES].read(edges).astype(np.int32),
                self._arrays[DIRECTED].read(graphs),
                self._arrays[IDS].read(graphs) if texts else np.full(len(graphs), "", object),
                groups["vertex"],
                groups["edge"],
                names if names is not None and (names.codes >= 0).any() else None,
                self._metadata(graphs) if texts else {},
                self.origin,
            )

    def as_of(self, fingerprint: str) -> Corpus | None:
        """This corpus as it was when it had that fingerprint, if it ever did."""
        return self if fingerprint == self.fingerprint else None

    def verify(self) -> None:
        """Read everything, and raise `DamagedError` at the first fault."""
        with self._unchanged():
            for array in self._arrays.values():
                array.verify()

    @overload
    def __getitem__(self, index: int) -> Graph: ...
    @overload
    def __getitem__(self, index: slice | list[int] | Integers) -> GraphBatch: ...
    def __getitem__(self, index: Any) -> Graph | GraphBatch:
        if not isinstance(index, int | np.integer):
            batch = GraphBatch.from_table(self.table(index), self.schema)
            batch.keep_salts = self.keep_salts
            return batch
        row = checked_row(index, len(self))
        return graph_from_table(self.table(slice(row, row + 1)), self.schema)

    def __iter__(self) -> Iterator[Graph]:
        for start in range(0, len(self), _ITERATED_AT_ONCE):
            table = self.table(slice(start, start + _ITERATED_AT_ONCE))
            yield from (graph_from_table(table.take([i]), self.schema) for i in range(len(table)))

    def __reduce__(self) -> tuple[Any, ...]:
        return _reopen, (str(self.path), self.fingerprint)

    def __repr__(self) -> str:
        return f"Corpus({str(self.path)!r}, {len(self):,} graphs)"

    def _extents(self, graphs: Rows) -> list[tuple[Integers, Rows]]:
        """For vertices and for edges: the offsets of a table of these graphs, and its rows."""
        if isinstance(graphs, range):
            offsets = self._arrays[OFFSETS].read(range(graphs.start, graphs.stop + 1))
            return [(each - each[0], range(each[0], each[-1])) for each in offsets.T]
        starts, stops = np.split(self._arrays[OFFSETS].read(np.append(graphs, graphs + 1)), 2)
        return [ranges(a, b - a) for a, b in zip(starts.T, stops.T, strict=True)]

    def _column(self, stored: StoredColumn, rows: Rows) -> Column:
        values = self._arrays[stored.array].read(rows)
        if stored.labels is None:
            return values
        if stored.labels not in self._vocabularies:
            labels = self._arrays[stored.labels]
            self._vocabularies[stored.labels] = tuple(labels.read(range(len(labels))))
        column = Categories(values.astype(np.int32), self._vocabularies[stored.labels])
        # Choosing rows cuts a huge vocabulary down to the labels in use.
        return column[np.arange(len(column))] if len(column.labels) > len(column) else column

    def _metadata(self, graphs: Rows) -> dict[str, Categories]:
        if not self._manifest.metadata:
            return {}
        columns = self._arrays[METADATA].read(graphs).T.tolist()
        return dict(zip(self._manifest.metadata, map(_categories, columns), strict=True))

    def _read(self, array: str, rows: Rows) -> NDArray[Any]:
        with self._unchanged():
            return self._arrays[array].read(rows)

    @contextmanager
    def _unchanged(self) -> Iterator[None]:
        """Checked after reading, so that no read can mix two corpora."""
        try:
            yield
        finally:
            if (stamp := _stamp(self.path)) != self._stamp:
                _reopen(str(self.path), self.fingerprint)
                self._stamp = stamp


class CorpusTexts(LazyArray):
    dtype = np.dtype(object)

    def __init__(self, corpus: Corpus, array: str, column: int | None = None) -> None:
        self._corpus, self._array, self._column = corpus, array, column

    def __len__(self) -> int:
        return len(self._corpus._arrays[self._array])

    def _read(self, start: int, stop: int) -> Texts:
        return self._values(self._corpus._read(self._array, range(start, stop)))

    def _take(self, rows: Integers) -> Texts:
        return self._values(self._corpus._read(self._array, rows))

    def _values(self, stored: Texts) -> Texts:
        return stored if self._column is None else stored[:, self._column].copy()


class RejectedRecords(CorpusTexts):
    def _values(self, stored: Texts) -> NDArray[np.object_]:
        return np.array([Rejected(place, reason) for place, reason in stored], object)


def _categories(texts: list[str]) -> Categories:
    labels = dict.fromkeys(texts)
    if len(labels) == len(texts) and "" not in labels:  # as SMILES mostly are
        return Categories(np.arange(len(texts), dtype=np.int32), tuple(texts))
    labels.pop("", None)
    codes = dict(zip(labels, range(len(labels)), strict=True)) | {"": -1}
    return Categories(np.fromiter(map(codes.get, texts), np.int32, len(texts)), tuple(labels))


def _stamp(path: Path) -> tuple[int, ...] | None:
    """Changes whenever the corpus is replaced, from the first file that moves."""
    try:
        folder, group = path.stat(), (path / GROUP_FILE).stat()
    except OSError:
        return None
    return folder.st_mtime_ns, group.st_ino, group.st_size, group.st_ctime_ns


def _reopen(path: str, fingerprint: str) -> Corpus:
    if not Path(path).exists():
        raise DamagedError(f"{path} is gone, or cannot be seen from this machine")
    corpus = _opened(path, _stamp(Path(path)))
    if corpus.fingerprint != fingerprint:
        raise DamagedError(f"{path} has changed since it was opened: it holds other graphs now")
    return corpus


@lru_cache(maxsize=4)
def _opened(path: str, stamp: object) -> Corpus:
    """A worker is sent the same corpus with every step of a fit."""
    return open_corpus(path)
