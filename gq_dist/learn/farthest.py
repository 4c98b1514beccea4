"""Farthest-first traversal: each pick is the graph farthest from all that came before.

It is lazy. A graph keeps its least distance to the *references* (what the user has, then the picks)
that it has met so far, which bounds its true gap, and meets more only while it could still win.
Passes over the data keep those bounds on a shelf and send back a pool of the leaders. The driver
picks from the pool until a graph outside it could be farther. So the picks are exactly those of
the plain algorithm, with ties going to the earlier graph, however the work is cut.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.features import Floats
from gq_dist.graphs.ragged import Integers, owners, ranges
from gq_dist.learn.data import PARTITION_CELLS, Data, part_name
from gq_dist.learn.measure import Measure
from gq_dist.learn.search.sketches import Sketcher, best_candidates, positions_of, shard_of
from gq_dist.learn.shelf import Shelf
from gq_dist.runtime.events import Advanced

_PICKS = "picks"  # saved before any standing depends on them
_PAIRS_AT_ONCE = 1 << 18
_GUESSES = 3  # of the nearest among many references, which a graph meets first
_SLACK = 0.95  # a pass settles every graph whose gap exceeds this share of the best one known


class Standing(NamedTuple):
    """Graphs that have met the first `met` references, and are at most `bounds` from them."""

    positions: Integers
    bounds: Floats
    met: Integers

    def take(self, chosen: Integers) -> Standing:
        return Standing(self.positions[chosen], self.bounds[chosen], self.met[chosen])


class _References(NamedTuple):
    measure: Measure
    groups: tuple[tuple[GraphBatch, Integers], ...]  # rows of batches, numbered on from 0

    @property
    def total(self) -> int:
        return sum(len(rows) for _, rows in self.groups)

    def plus(self, graphs: GraphBatch, rows: Sequence[int] | None = None) -> _References:
        chosen = np.arange(len(graphs)) if rows is None else np.array(rows, np.int64)
        return self._replace(groups=(*self.groups, (graphs, chosen)))

    def distances(self, graphs: GraphBatch, left: Integers, numbers: Integers) -> Floats:
        distances, first = np.empty(len(left)), 0
        for batch, rows in self.groups:
            own = (first <= numbers) & (numbers < first + len(rows))
            right = rows[numbers[own] - first]
            distances[own] = self.measure.between(graphs, batch, left[own], right)
            first += len(rows)
        return distances


def farthest_first(
    data: Data, measure: Measure, have: GraphBatch, n: int, shelf: Shelf
) -> tuple[Integers, Floats]:
    """Up to `n` positions, and each one's gap. Fewer come if the rest are copies of references.

    It goes on from whatever an interrupted call with the same arguments left on the shelf.
    """
    picked, gaps, floor = np.zeros(0, np.int64), np.zeros(0), np.inf
    if shelf.has(_PICKS):
        saved, header = shelf.get(_PICKS)
        picked, gaps, floor = saved["picked"], saved["gaps"], header["floor"]
    base, sketcher = _References(measure, ()).plus(have), Sketcher.suiting(data)
    size = max(16, PARTITION_CELLS * len(data) // max(data.cells, 1))
    plain = Data(data.source, data.schema)  # for workers, which read only the unsettled graphs
    compared = 0

    def advance(partition: range) -> None:
        """Only the first pass reads every graph, so its pace says nothing of the picks'."""
        nonlocal compared
        if (compared := compared + len(partition)) <= len(data):
            data.listener(Advanced("Comparing", compared, len(data)))

    advance(range(0))
    while len(picked) < n:
        references = base.plus(data.gather(picked)) if len(picked) else base
        shared = _Pass(plain, references, picked, sketcher, floor, size + 1, shelf)
        combine = partial(_leaders, size + 1)
        leaders = data.executor.reduce("Picking", _pass, data.partitions, shared, combine, advance)
        pool = leaders.take(np.argsort(leaders.positions[:size]))
        rival = (leaders.bounds[size], -leaders.positions[size]) if len(data) > size else (0, 1)
        for position, gap in islice(_picks_from(data, pool, references), n - len(picked)):
            if gap == 0 or (gap, -position) < rival:
                break
            picked, gaps = np.append(picked, position), np.append(gaps, gap)
            data.listener(Advanced("Picking", len(picked), n))
        if gap == 0 == rival[0]:
            break
        floor = _SLACK * gap
        shelf.put(_PICKS, {"picked": picked, "gaps": gaps}, {"floor": floor})
    return picked, gaps


def _picks_from(data: Data, pool: Standing, earlier: _References) -> Iterator[tuple[int, float]]:
    """The traversal of the pool alone. It goes on with gaps of 0 once nothing is left."""
    graphs, rows = data.gather(pool.positions), list[int]()
    while True:
        references, count = earlier.plus(graphs, rows), 4
        while pool.met[top := int(pool.bounds.argmax())] < references.total and pool.bounds[top]:
            settled = pool.met == references.total
            leading = np.argsort(np.where(settled, 0, -pool.bounds), kind="stable")[:count]
            floor = np.nextafter(pool.bounds[settled].max(initial=0), 0)
            _meet(graphs, leading, pool, references, floor)
            count *= 4
        yield int(pool.positions[top]), float(pool.bounds[top])
        pool.bounds[top] = 0
        rows.append(top)


def _meet(
    graphs: GraphBatch, rows: Integers, standing: Standing, references: _References, floor: float
) -> None:
    """These graphs meet more references, until they have met all or are down to `floor`."""
    _, bounds, met = standing
    width = 1.0
    while len(rows := rows[(bounds[rows] > floor) & (met[rows] < references.total)]):
        counts = np.minimum(references.total - met[rows], int(width))
        offsets, numbers = ranges(met[rows], counts)
        distances = references.distances(graphs, rows[owners(offsets)], numbers)
        bounds[rows] = np.minimum(bounds[rows], np.minimum.reduceat(distances, offsets[:-1]))
        met[rows] += counts
        width = min(max(1.5 * width, 32 / len(rows)), max(1, _PAIRS_AT_ONCE / len(rows)))


class _Pass(NamedTuple):
    data: Data
    references: _References
    picked: Integers
    sketcher: Sketcher
    floor: float
    leaders: int
    shelf: Shelf


def _pass(partition: range, shared: _Pass) -> Standing:
    """Harmless to repeat: whichever standing is on the shelf, its bounds hold."""
    data, references, picked, sketcher, floor, leaders, shelf = shared
    name, positions = f"gaps-{part_name(partition.start)}", np.array(partition)
    if not shelf.has(name):
        standing = _first_standing(data.gather(positions), positions, references, sketcher)
    else:
        stored, _ = shelf.get(name)
        standing = Standing(positions, stored["bounds"].copy(), stored["met"].copy())
        standing.bounds[np.isin(positions, picked)] = 0
        unsettled = np.flatnonzero((standing.bounds > floor) & (standing.met < references.total))
        if len(unsettled):
            some = standing.take(unsettled)
            _meet(data.gather(some.positions), np.arange(len(unsettled)), some, references, floor)
            standing.bounds[unsettled], standing.met[unsettled] = some.bounds, some.met
    shelf.put(name, {"bounds": standing.bounds, "met": standing.met}, {})
    return _leaders(leaders, [standing])


def _first_standing(
    graphs: GraphBatch, positions: Integers, references: _References, sketcher: Sketcher
) -> Standing:
    ((have, numbers),), rows = references.groups, np.arange(len(graphs))
    count = min(_GUESSES, len(numbers))
    shard = shard_of(sketcher.of(have, numbers), np.zeros_like(numbers), numbers)
    no_penalty = np.zeros((len(rows), 1), np.int64)
    guesses = positions_of(best_candidates([shard], sketcher.of(graphs, rows), no_penalty, count))
    distances = references.distances(graphs, np.repeat(rows, count), guesses.ravel())
    met = np.full(len(rows), count if count == len(numbers) else 0)
    return Standing(positions, distances.reshape(-1, count).min(axis=1), met)


def _leaders(count: int, parts: list[Standing]) -> Standing:
    everyone = Standing(*map(np.concatenate, zip(*parts, strict=True)))
    return everyone.take(np.lexsort((everyone.positions, -everyone.bounds))[:count])
