"""Gathering each graph's rows from tables of any length, in any order.

A first pass reads the graph ids alone. Where the rows of a graph lie together, a piece is told
which stretches of the files hold them. Otherwise the rows are dealt out through a temporary file.
"""

import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, groupby

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gq_dist.errors import InputError
from gq_dist.formats.edges.headers import Header
from gq_dist.formats.edges.rows import GRAPH, joined, names_too_many
from gq_dist.formats.spans import scaled
from gq_dist.formats.tables.table import Chunk
from gq_dist.graphs.limits import MAX_ORDER
from gq_dist.graphs.ragged import Integers, offsets_of

_PIECE_ROWS = 400_000
_MOST_ROWS = 2 * MAX_ORDER**2
_FEWEST_PENDING = 100_000
_MOST_READINGS = 3  # of a stretch, on average, before rows are dealt out


@dataclass(frozen=True)
class Stretch:
    header: Header
    chunk: Chunk

    @property
    def kind(self) -> str:
        return self.header.kind

    @property
    def size(self) -> int:
        return self.chunk.size

    def rows(self) -> pa.Table:
        return self.header.rows(self.chunk)


@dataclass(frozen=True)
class _Dealt:
    kind: str
    data: bytes

    @property
    def size(self) -> int:
        return len(self.data)

    def rows(self) -> pa.Table:
        return pa.ipc.open_stream(self.data).read_all()


@dataclass(frozen=True)
class Group:
    """Some graphs. Their stretches may also hold rows of others."""

    ids: pa.Array
    stretches: Sequence[Stretch | _Dealt]

    @property
    def size(self) -> int:
        return sum(stretch.size for stretch in self.stretches)

    def tables(self) -> dict[str, list[pa.Table]]:
        found: dict[str, list[pa.Table]] = {}
        giants = set()  # of which one stretch is enough to have them rejected
        for stretch in self.stretches:
            rows = stretch.rows()
            if len(rows) > MAX_ORDER and len(ids := pc.unique(rows[GRAPH])) == 1:
                if (stretch.kind, ids[0]) in giants:
                    continue
                if names_too_many(rows):
                    giants.add((stretch.kind, ids[0]))
            found.setdefault(stretch.kind, []).append(rows)
        return found


@dataclass
class _Census:
    """The ids in the order of their first rows, with the number of rows of each."""

    ids: pa.Array = field(default_factory=lambda: pa.array([], pa.string()))
    rows: Integers = field(default_factory=lambda: np.zeros(0, np.int64))
    reach: list[tuple[int, int]] = field(default_factory=list)  # each stretch's first and last id
    _pending: list[pa.StructArray] = field(default_factory=list)

    def add(self, ids: pa.Array) -> None:
        self._pending.append(pc.value_counts(ids))
        if sum(map(len, self._pending)) > max(len(self.ids), _FEWEST_PENDING):
            self.settle()

    def settle(self) -> None:
        """Numbering all ids again costs little, as it waits until as many new ones have come."""
        parts = [self.ids, *(counts.field("values") for counts in self._pending)]
        encoded = pa.concat_arrays(parts).dictionary_encode()
        ranks = encoded.indices.to_numpy()
        rows = np.concatenate([self.rows, *(c.field("counts").to_numpy() for c in self._pending)])
        for own in np.split(ranks, offsets_of(list(map(len, parts)))[1:-1])[1:]:
            self.reach.append((int(own.min()), int(own.max())) if len(own) else (0, 0))
        self.ids, self._pending = encoded.dictionary, []
        self.rows = np.bincount(ranks, rows, len(self.ids)).astype(np.int64)


def grouped(files: Sequence[int], stretches: Callable[[int], Iterator[Stretch]]) -> Iterator[Group]:
    """`stretches` reads one of the files from its start."""
    census, owners = _Census(), []
    for stretch in chain.from_iterable(map(stretches, files)):
        census.add(stretch.header.ids(stretch.chunk))
        owners.append(stretch.header.file)
    census.settle()
    if not len(census.ids):
        return
    if census.rows.max() > _MOST_ROWS:
        raise InputError(
            f"The graph {census.ids[census.rows.argmax()].as_py()!r:.60} has "
            f"{census.rows.max():,} rows; the limit is {_MOST_ROWS:,}, and {MAX_ORDER:,} vertices."
        )
    starts = np.diff(offsets_of(census.rows)[:-1] // scaled(_PIECE_ROWS), prepend=-1) > 0
    piece_of, cuts = np.cumsum(starts) - 1, np.append(np.flatnonzero(starts), len(starts))
    reach = piece_of[np.array(census.reach)]
    readings = int((reach[:, 1] - reach[:, 0] + 1).sum())
    if readings <= _MOST_READINGS * len(reach) + min(len(files), 3) * len(cuts):
        parts = _in_place(stretches, np.array(owners), reach, len(cuts) - 1)
    else:
        parts = _dealt(
            chain.from_iterable(map(stretches, files)), census.ids, piece_of, len(cuts) - 1
        )
    for piece, held in enumerate(parts):
        yield Group(census.ids.take(np.arange(cuts[piece], cuts[piece + 1])), held)


def _in_place(
    stretches: Callable[[int], Iterator[Stretch]], files: Integers, reach: Integers, pieces: int
) -> Iterator[Sequence[Stretch | _Dealt]]:
    """Each file is read on as far as a piece needs, and a stretch is held while any needs it."""
    streams = {file: stretches(file) for file in dict.fromkeys(files.tolist())}
    unread = {file: iter(np.flatnonzero(files == file).tolist()) for file in streams}
    held: dict[int, Stretch] = {}
    for piece in range(pieces):
        wanted = np.flatnonzero((reach[:, 0] <= piece) & (piece <= reach[:, 1])).tolist()
        for number in wanted:
            while number not in held:
                file = int(files[number])
                held[next(unread[file])] = next(streams[file])
        yield [held[number] for number in wanted]
        held = {number: stretch for number, stretch in held.items() if reach[number, 1] > piece}


def _dealt(
    stretches: Iterator[Stretch], ids: pa.Array, piece_of: Integers, pieces: int
) -> Iterator[Sequence[Stretch | _Dealt]]:
    places: defaultdict[int, list[tuple[str, int, int]]] = defaultdict(list)
    with tempfile.TemporaryFile(prefix="gq-rows-") as spill:
        for kind, table in _long_tables(stretches, max(len(ids), scaled(_PIECE_ROWS))):
            piece = piece_of[pc.index_in(table[GRAPH], ids).to_numpy()]
            table = table.take(np.argsort(piece, kind="stable")).combine_chunks()
            offsets = offsets_of(counts := np.bincount(piece))
            for number in np.flatnonzero(counts).tolist():
                with pa.ipc.new_stream(sink := pa.BufferOutputStream(), table.schema) as writer:
                    writer.write_table(table.slice(offsets[number], counts[number]))
                places[number].append((kind, spill.tell(), spill.write(sink.getvalue())))
        for number in range(pieces):
            parts = []
            for kind, start, size in places.pop(number):
                spill.seek(start)
                parts.append(_Dealt(kind, spill.read(size)))
            yield parts


def _long_tables(stretches: Iterator[Stretch], rows: int) -> Iterator[tuple[str, pa.Table]]:
    """Looking ids up costs as much as there are ids, so it is done for as many rows at once."""
    for kind, alike in groupby(stretches, key=lambda stretch: stretch.kind):
        tables: list[pa.Table] = []
        for stretch in alike:
            tables.append(stretch.rows())
            if sum(map(len, tables)) >= rows:
                yield kind, joined(tables)
                tables = []
        if tables:
            yield kind, joined(tables)
