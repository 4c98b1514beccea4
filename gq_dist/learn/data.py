"""The graphs of a job, and tasks over parts of them. Only this file knows where either runs."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from gq_dist.errors import InputError
from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.features import Floats
from gq_dist.graphs.limits import MAX_MAGNITUDE
from gq_dist.graphs.ragged import Integers
from gq_dist.graphs.schema import Schema
from gq_dist.graphs.table import Texts
from gq_dist.runtime.events import Advanced, Listener, ignore
from gq_dist.runtime.executor import Executor, InlineExecutor

if TYPE_CHECKING:
    from gq_dist.corpus.reader import Corpus

Result = TypeVar("Result")
Rows = range | Integers

PARTITION_CELLS = 1 << 19  # vertices and edges; about 11,000 drug-like molecules
_FEWEST_PARTITIONS, _FEWEST_CELLS = 16, 1 << 14  # a small corpus is shared out too
_TINY_CELLS = 1 << 15
_SMALLEST_SHARE = 1 << 11
_STRATA, _RUN = 512, 128
_SLIVERS = 8  # a partition is made of about this many runs of graphs, whose sizes are looked up


class Part(NamedTuple):
    """Graphs `rows` of `graphs`, which stand at `positions` in the data."""

    graphs: GraphBatch
    rows: Integers
    positions: Integers
    corpus: Corpus | None = None
    all_weights: Floats | None = None  # of the whole data

    @property
    def weights(self) -> Floats:
        if self.all_weights is None:
            return np.ones(len(self.rows))
        return self.all_weights[self.positions]

    def own_graphs(self) -> GraphBatch:
        """Without the others in `graphs`, and knowing where they came from."""
        graphs = self.graphs.take(self.rows) if self.corpus is None else self.graphs
        if graphs.positions is None:
            graphs.positions = self.positions
        return graphs

    @property
    def ids(self) -> Texts:
        if self.corpus is None:
            return self.graphs.ids[self.rows]
        return self.corpus.ids[self.positions]

    @property
    def name(self) -> str:
        return part_name(self.positions[0])


def part_name(first_position: int) -> str:
    return f"{first_position:012d}"


@dataclass(frozen=True, eq=False)
class Data:
    """A batch is under `schema` already; a corpus's graphs are put under it as they are read."""

    source: GraphBatch | Corpus
    schema: Schema
    executor: Executor = field(default_factory=InlineExecutor)
    listener: Listener = ignore
    weights: Floats | None = None

    def __len__(self) -> int:
        return len(self.source)

    @property
    def vertices(self) -> int:
        if isinstance(self.source, GraphBatch):
            return int(self.source.features.vertex_offsets[-1])
        return self.source.vertex_count

    @cached_property
    def cells(self) -> int:
        """A measure of size, only roughly equal for a batch and a corpus. No result may use it."""
        return int(self._cells_before(np.array([len(self)]))[0])

    @property
    def is_tiny(self) -> bool:
        """Whether all work is done in this process, on so little that the disk would slow it."""
        return isinstance(self.executor, InlineExecutor) and self.cells < _TINY_CELLS

    @cached_property
    def partitions(self) -> list[range]:
        """They depend on the data alone, so that a job can go on with other workers."""
        size = PARTITION_CELLS
        if not isinstance(self.source, GraphBatch):
            size = min(size, max(_FEWEST_CELLS, self.cells // _FEWEST_PARTITIONS))
        stride = max(1, size * len(self) // max(self.cells, 1) // _SLIVERS)
        starts = np.arange(0, len(self), stride)
        firsts = starts[np.flatnonzero(np.diff(self._cells_before(starts) // size, prepend=-1))]
        return [range(a, b) for a, b in pairwise([*firsts.tolist(), len(self)])]

    def weighted(self, weights: Any) -> Data:
        """A graph of weight 2 counts as two copies do."""
        if weights is None:
            return self
        try:
            numbers = np.array(weights, np.float64)
        except (TypeError, ValueError) as error:
            raise InputError(f"Weights must be numbers: {error}.") from None
        if numbers.shape != (len(self),):
            raise InputError(f"There are {len(self):,} graphs, and {numbers.size:,} weight(s).")
        if not (numbers.min() >= 0 and 0 < numbers.max() <= MAX_MAGNITUDE):
            raise InputError("Weights must be finite, not negative, and not all 0.")
        return replace(self, weights=numbers)

    def split(self, positions: Integers) -> list[Integers]:
        """Shares of some graphs: no larger than a partition, and worth the cost of a task."""
        cells = len(positions) * self.cells // len(self)
        workers = min(self.executor.workers, 2 + cells // _SMALLEST_SHARE)
        rounds = 1 + cells // PARTITION_CELLS // workers
        return np.array_split(positions, min(rounds * workers, len(positions)))

    def gather(self, positions: Integers) -> GraphBatch:
        return _load(self.source, self.schema, positions).own_graphs()

    def draw(self, size: int, random: np.random.Generator) -> Integers:
        """Sorted positions of `size` graphs, each as likely as any other.

        A large corpus is cut into equal strata, and the draw takes from one short run of each. That
        bounds the chunks that are read, and covers a sorted corpus as evenly as a shuffled one.
        """
        strata = max(_STRATA, size // 16)
        if len(self) <= 2 * strata * _RUN:
            return np.sort(random.choice(len(self), size, replace=False))
        bounds = np.arange(strata + 1) * len(self) // strata
        stratum, along = np.divmod(random.choice(strata * _RUN, size, replace=False), _RUN)
        lengths = np.diff(bounds)
        starts = random.integers(lengths)
        return np.sort(bounds[stratum] + (starts[stratum] + along) % lengths[stratum])

    def sample(self, count: int, random: np.random.Generator, raw: bool = True) -> Data:
        """Some graphs in random order, in memory, whose tasks still run on the workers."""
        positions = random.choice(len(self), min(count, len(self)), replace=False)
        graphs = self.gather(positions)
        if not raw:  # they would only weigh on every message
            graphs.table = None
        weights = None if self.weights is None else self.weights[positions]
        return replace(self, source=graphs, listener=ignore, weights=weights)

    def map(
        self, stage: str, task: Callable[[Part, Any], Result], parts: Sequence[Rows], shared: Any
    ) -> Iterator[Result]:
        return self.executor.map(stage, _run, parts, self._with(task, shared))

    def reduce(
        self,
        stage: str,
        task: Callable[[Part, Any], Result],
        parts: Sequence[Rows],
        shared: Any,
        combine: Callable[[list[Result]], Result],
        report: bool = False,
    ) -> Result:
        done, total = 0, sum(map(len, parts))

        def advance(rows: Rows) -> None:
            nonlocal done
            done += len(rows)
            if report:
                self.listener(Advanced(stage, done, total))

        advance(range(0))
        return self.executor.reduce(stage, _run, parts, self._with(task, shared), combine, advance)

    def _with(self, task: Callable[[Part, Any], Any], shared: Any) -> tuple[Any, ...]:
        return self.source, self.schema, self.weights, task, shared

    def _cells_before(self, positions: Integers) -> Integers:
        if isinstance(self.source, GraphBatch):
            features = self.source.features
            return (features.vertex_offsets[positions] + features.entry_offsets[positions]) // 2
        return self.source.cells_before(positions)


def _run(positions: Rows, shared: tuple[Any, ...]) -> Any:
    source, schema, weights, task, arguments = shared
    return task(_load(source, schema, positions)._replace(all_weights=weights), arguments)


def _load(source: GraphBatch | Corpus, schema: Schema, positions: Rows) -> Part:
    if isinstance(positions, range):
        positions = np.arange(positions.start, positions.stop)
    if isinstance(source, GraphBatch):
        return Part(source, positions, positions)
    graphs = GraphBatch.from_table(source.table(positions, texts=False), schema)
    return Part(graphs, np.arange(len(positions)), positions, source)
