"""Reading a corpus."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gq_dist.corpus.lazy import LazyArray, checked_row, checked_rows
from gq_dist.corpus.manifest import (
    APPENDED,
    DIRECTED,
    EDGES,
    FILES,
    IDS,
    KIND,
    OFFSETS,
    PASSED_OVER,
    REJECTED,
    SOURCES,
    UNMATCHED,
)
from gq_dist.corpus.segment import Rows, Segment
from gq_dist.errors import DamagedError
from gq_dist.formats.interface import Rejected
from gq_dist.graphs.batch import GraphBatch, graph_from_table
from gq_dist.graphs.graph import Graph
from gq_dist.graphs.ragged import Integers, offsets_of
from gq_dist.graphs.table import GraphTable
from gq_dist.locations import as_path, occupied, resolved, stamp
from gq_dist.runtime.output import output_kind, require_finished
from gq_dist.runtime.storage import StrPath

_ITERATED_AT_ONCE = 256
_JOB_RECORD = ".gq-job.json"  # the first file to go when a corpus is replaced


def is_corpus(path: StrPath) -> bool:
    """Whether ingest wrote `path` or began to. `open_corpus` says if it is not whole."""
    return as_path(path).is_dir() and output_kind(path) == KIND


def is_finished(path: Path) -> bool:
    return stamp(path / _JOB_RECORD) is not None


def open_corpus(path: StrPath) -> Corpus:
    require_finished(path, KIND)
    folder = resolved(as_path(path))
    opened_at, segments = stamp(folder / _JOB_RECORD), [Segment(folder)]
    for name, fingerprint in segments[0].manifest.appended:
        segments.append(Segment(folder / APPENDED / name))
        if segments[-1].manifest.fingerprint != fingerprint:
            raise DamagedError(f"{folder / APPENDED / name} is not what was appended there")
    return Corpus(folder, segments, opened_at)


class Corpus(Sequence[Graph]):
    """Graphs on disk. Nothing is read until it is asked for, and all that is read is checked.

    It keeps the graphs that it was opened with. To see any that are appended, open it again.
    """

    def __init__(self, path: Path, segments: Sequence[Segment], opened_at: object) -> None:
        self.path, self.segments, self._stamp = path, segments, opened_at
        manifests = [segment.manifest for segment in segments]
        self.schema, self.fingerprint = manifests[-1].schema, manifests[-1].fingerprint
        self.id_counts = manifests[-1].id_counts
        self.origin, self.keep_salts = manifests[0].origin, manifests[0].keep_salts
        self.largest_order = max(each.largest_order for each in manifests)
        self.reduced = sum(each.reduced for each in manifests)  # molecules replaced by their parent
        self._starts = self._starts_in(IDS)

    def __len__(self) -> int:
        return int(self._starts[-1])

    @property
    def vertex_count(self) -> int:
        return int(self._cell_starts[-1, 0])

    @property
    def edge_count(self) -> int:
        """An undirected edge counts once."""
        return int(self._starts_in(EDGES)[-1])

    @property
    def directed_count(self) -> int:
        arrays = (segment.arrays[DIRECTED] for segment in self.segments)
        with self._unchanged():
            return sum(int(array.read(range(len(array))).sum()) for array in arrays)

    @property
    def ids(self) -> LazyArray:
        return StoredTexts(self, IDS)

    @property
    def metadata(self) -> Mapping[str, LazyArray]:
        """Columns of text that are not features. A missing value is the empty text."""
        names = (name for segment in self.segments for name in segment.manifest.metadata)
        return {name: _MetadataColumn(self, name) for name in names}

    @property
    def rejected(self) -> LazyArray:
        """A `Rejected` for each record that was skipped."""
        return _RejectedRecords(self, REJECTED)

    @property
    def unmatched(self) -> LazyArray:
        """The graphs and the rows that joining a table of metadata left over, in words."""
        return StoredTexts(self, UNMATCHED)

    @property
    def sources(self) -> LazyArray:
        """How each input was read, in words."""
        return StoredTexts(self, SOURCES)

    @property
    def passed_over(self) -> LazyArray:
        """The files of a folder, a zip or a glob that were not read as graphs."""
        return StoredTexts(self, PASSED_OVER)

    @property
    def file_keys(self) -> LazyArray:
        return StoredTexts(self, FILES)

    def orders(self, indices: slice | ArrayLike = slice(None)) -> Integers:
        """The number of vertices of each of these graphs, without reading them."""
        return self._gather(
            self._starts,
            checked_rows(indices, len(self)),
            lambda at, rows: np.diff(self.segments[at].extents(rows)[0][0]),
        )

    def cells_before(self, positions: Integers) -> Integers:
        """How many vertices and edges the graphs before each of these positions have."""

        def read(at: int, rows: Rows) -> Integers:
            return self.segments[at].arrays[OFFSETS].read(rows) + self._cell_starts[at]

        return self._gather(self._starts, positions, read).sum(axis=1)

    def table(self, indices: slice | ArrayLike, texts: bool = True) -> GraphTable:
        """The raw values of these graphs, in the order given; ids and metadata if `texts`."""
        shares, order = _shares(self._starts, checked_rows(indices, len(self)))
        with self._unchanged():
            tables = [self.segments[at].table(rows, texts) for at, rows in shares]
            if len(self.segments) > 1:
                tables.insert(0, self._all_columns[texts])
        table = GraphTable.concatenate(tables)
        return table if order is None else table.take(order)

    def as_of(self, fingerprint: str) -> Corpus | None:
        """This corpus as it was when it had that fingerprint, if it ever did."""
        for count, segment in enumerate(self.segments, 1):
            if segment.manifest.fingerprint == fingerprint:
                whole = count == len(self.segments)
                return self if whole else Corpus(self.path, self.segments[:count], self._stamp)
        return None

    def verify(self) -> None:
        """Read everything, and raise `DamagedError` at the first fault."""
        with self._unchanged():
            for segment in self.segments:
                for array in segment.arrays.values():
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
        return _reopen, (self.path, self.fingerprint)

    def __repr__(self) -> str:
        return f"Corpus({str(self.path)!r}, {len(self):,} graphs)"

    def _starts_in(self, array: str) -> Integers:
        return offsets_of([len(segment.arrays[array]) for segment in self.segments])

    @cached_property
    def _cell_starts(self) -> Integers:
        """The vertices and the edges before each segment, and then in all."""
        with self._unchanged():
            ends = [s.arrays[OFFSETS].read(range(len(s), len(s) + 1))[0] for s in self.segments]
        return np.cumsum([(0, 0), *ends], axis=0)

    @cached_property
    def _all_columns(self) -> dict[bool, GraphTable]:
        """No graphs. Joined to any, it gives them the columns that only other segments have."""
        return {
            texts: GraphTable.concatenate([each.table(range(0), texts) for each in self.segments])
            for texts in (False, True)
        }

    def _gather(
        self, starts: Integers, rows: Rows, read: Callable[[int, Rows], NDArray[Any]]
    ) -> NDArray[Any]:
        shares, order = _shares(starts, rows)
        with self._unchanged():
            values = np.concatenate([read(at, own) for at, own in shares])
        return values if order is None else values[order]

    @contextmanager
    def _unchanged(self) -> Iterator[None]:
        """Checked after reading, so that no read can mix two corpora."""
        try:
            yield
        finally:
            if (now := stamp(self.path / _JOB_RECORD)) != self._stamp:
                _reopen(self.path, self.fingerprint)
                self._stamp = now


def _shares(starts: Integers, rows: Rows) -> tuple[list[tuple[int, Rows]], Integers | None]:
    """Each segment's own rows among these, and how to put what they hold in the order asked for."""
    if len(starts) == 2 or not len(rows):
        return [(0, rows if len(rows) else range(0))], None
    if isinstance(rows, range):
        spans = np.clip([rows.start, rows.stop], starts[:-1, None], starts[1:, None])
        own = (range(*span) for span in (spans - starts[:-1, None]).tolist())
        return [(at, span) for at, span in enumerate(own) if span], None
    owners = np.searchsorted(starts[1:-1], rows, side="right")
    shares: Any = [(at, rows[owners == at] - starts[at]) for at in np.unique(owners).tolist()]
    return shares, np.argsort(np.argsort(owners, kind="stable"))


class StoredTexts(LazyArray):
    dtype = np.dtype(object)

    def __init__(self, corpus: Corpus, array: str) -> None:
        self._corpus, self._array, self._starts = corpus, array, corpus._starts_in(array)

    def __len__(self) -> int:
        return int(self._starts[-1])

    def _read(self, start: int, stop: int) -> NDArray[Any]:
        return self._corpus._gather(self._starts, range(start, stop), self._values)

    def _take(self, rows: Integers) -> NDArray[Any]:
        return self._corpus._gather(self._starts, rows, self._values)

    def _values(self, segment: int, rows: Rows) -> NDArray[Any]:
        return self._corpus.segments[segment].arrays[self._array].read(rows)


class _MetadataColumn(StoredTexts):
    def __init__(self, corpus: Corpus, name: str) -> None:
        super().__init__(corpus, IDS)
        self._name = name

    def _values(self, segment: int, rows: Rows) -> NDArray[Any]:
        return self._corpus.segments[segment].metadata_column(self._name, rows)


class _RejectedRecords(StoredTexts):
    def _values(self, segment: int, rows: Rows) -> NDArray[Any]:
        return np.array([Rejected(*pair) for pair in super()._values(segment, rows)], object)


def _reopen(path: Path, fingerprint: str) -> Corpus:
    if (now := stamp(path / _JOB_RECORD)) is None and not occupied(path):
        raise DamagedError(f"{path} is gone, or cannot be seen from this machine")
    return _opened(path, fingerprint, now)


@lru_cache(maxsize=4)
def _opened(path: Path, fingerprint: str, version: object) -> Corpus:
    """A worker is sent the same corpus with every step of a fit."""
    if (corpus := open_corpus(path).as_of(fingerprint)) is None:
        raise DamagedError(f"{path} has changed since it was opened: it holds other graphs now")
    return corpus
