"""The nearest graphs to a query."""

from __future__ import annotations

from collections.abc import Generator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from gq_dist.api.exports import Columns
from gq_dist.api.indexes import index_for
from gq_dist.api.resources import Resources
from gq_dist.api.subjects import Subject
from gq_dist.api.tables import save_table
from gq_dist.errors import InputError, whole_number
from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.features import Floats
from gq_dist.graphs.ragged import Integers
from gq_dist.graphs.table import Texts
from gq_dist.learn.search.index import Index
from gq_dist.learn.search.neighbours import full_scan, indexed_search
from gq_dist.locations import as_path
from gq_dist.matching.efforts import Effort
from gq_dist.runtime.events import Advanced
from gq_dist.runtime.executor import InlineExecutor
from gq_dist.runtime.storage import StrPath

if TYPE_CHECKING:
    from gq_dist.corpus.reader import Corpus

_CANDIDATES, _CANDIDATES_PER_NEIGHBOUR = 500, 50
_LEAST_SAVING = 4  # an index must spare three alignments in four, or all graphs are scanned
_PAIRS_AT_ONCE, _QUERIES_AT_ONCE = 1 << 20, 1024
_HELD_BYTES = 1 << 29  # a larger index is read again for each call
_TIE = 1e-9


@dataclass(frozen=True, eq=False)
class Neighbours:
    """A row for each query, nearest first. Of equally near graphs the earlier comes first."""

    query_ids: Texts
    positions: Integers
    distances: Floats
    _subject: Subject = field(repr=False)

    @property
    def ids(self) -> Texts:
        return self._subject.graphs.ids[self.positions.ravel()].reshape(self.positions.shape)

    def table(self) -> Columns:
        """A row for each neighbour, with its metadata."""
        queries, n = self.positions.shape
        columns: Columns = {
            "query": np.repeat(self.query_ids, n),
            "rank": np.tile(np.arange(1, n + 1), queries),
            "id": self.ids.ravel(),
            "distance": self.distances.ravel(),
        }
        return self._subject.described(columns, self.positions.ravel())

    def save(self, path: StrPath, *, overwrite: bool = False) -> None:
        save_table(lambda: [self.table()], as_path(path), overwrite)

    def recall(self, truth: Neighbours) -> float:
        """The share of these that are no farther than their query's last in `truth`."""
        if self.distances.shape != truth.distances.shape:
            raise InputError("Recall compares two searches with the same queries and the same n.")
        return float(np.mean(self.distances <= truth.distances[:, -1:] * (1 + _TIE)))


@dataclass(frozen=True)
class Request:
    n: int = 10
    candidates: int | None = None
    exhaustive: bool = False
    effort: Effort | None = None

    def __post_init__(self) -> None:
        whole_number("n", self.n, 1)
        if self.candidates is not None:
            whole_number("candidates", self.candidates, self.n)

    def aligned_among(self, graphs: int) -> int:
        """How many of so many graphs each query is aligned with."""
        count = self.candidates or _CANDIDATES + _CANDIDATES_PER_NEIGHBOUR * self.n
        return graphs if self.exhaustive or _LEAST_SAVING * count > graphs else count


@dataclass(eq=False)
class Searcher:
    subject: Subject
    index_path: Path | None
    holding: bool = False  # whether to keep the index in memory for the next call
    _stored: Index | None = None
    _held: Index | None = None

    def blocks(
        self, resources: Resources, queries: GraphBatch | Corpus, request: Request
    ) -> Generator[Neighbours]:
        subject, measure = self.subject, self.subject.measure(request.effort)
        if not len(queries):
            raise InputError("There are no queries.")
        count, n = request.aligned_among(len(subject.graphs)), min(request.n, len(subject.graphs))
        indexed = count < len(subject.graphs)
        height = min(_QUERIES_AT_ONCE, max(1, _PAIRS_AT_ONCE // (count if indexed else n)))
        with subject.data(resources, len(queries) * count) as data:
            index = self._index(resources, data.executor) if indexed else None
            for start in range(0, len(queries), height):
                some = queries[start : start + height].under(subject.schema)
                if index is None:
                    found = full_scan(data, measure, some, n)
                else:
                    found = indexed_search(data, measure, some, n, index, count)
                    data.listener(Advanced("Searching", start + len(some), len(queries), "queries"))
                rows = found.positions.reshape(-1, n), found.distances.reshape(-1, n)
                yield Neighbours(queries.ids[start : start + height], *rows, subject)

    def _index(self, resources: Resources, executor: object) -> Index:
        if self._stored is None:
            self._stored = index_for(resources, self.subject, self.index_path)
        here = isinstance(executor, InlineExecutor)
        if not (self.holding and here and self._stored.bytes <= _HELD_BYTES):
            return self._stored
        self._held = self._held or self._stored.in_memory()
        return self._held


class SearchIndex:
    """Answers many searches of one collection. The index is built when a search first needs it.

    model   a fitted estimator, or the path of a run
    graphs  the graphs to search; by default a run's training corpus
    path    a folder for the index; by default `index` in the run, or for other graphs none
    """

    def __init__(
        self,
        model: Any,
        graphs: Any = None,
        *,
        path: StrPath | None = None,
        workers: int | None = None,
        cluster: StrPath | None = None,
    ) -> None:
        where = None if path is None else as_path(path)
        self._searcher = Searcher(Subject.of(model, graphs), where, holding=True)
        self._where = workers, cluster

    def search(
        self,
        queries: Any,
        n: int = 10,
        *,
        candidates: int | None = None,
        exhaustive: bool = False,
        effort: Effort | None = None,
    ) -> Neighbours:
        """The `n` nearest graphs to each query.

        candidates  how many graphs each query is aligned with; by default 500 + 50 n
        exhaustive  align it with all, and use no index
        effort      of those alignments; by default the model's
        """
        searcher, request = self._searcher, Request(n, candidates, exhaustive, effort)
        resources = Resources(*self._where, dashboard=False)
        blocks = searcher.blocks(resources, searcher.subject.read(queries), request)
        parts = [(block.query_ids, block.positions, block.distances) for block in blocks]
        ids, positions, distances = map(np.concatenate, zip(*parts, strict=True))
        return Neighbours(ids, positions, distances, searcher.subject)
