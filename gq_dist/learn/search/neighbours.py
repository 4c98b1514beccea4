"""The nearest graphs to some queries, among candidates or among all.

A result is a `Members` whose labels number the queries. Of equally near graphs, the earlier wins.
"""

from functools import partial

import numpy as np

from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.ragged import Integers
from gq_dist.learn.data import Data, Part
from gq_dist.learn.measure import Measure
from gq_dist.learn.members import Members
from gq_dist.learn.search.index import Index
from gq_dist.learn.search.sketches import positions_of

_PAIRS_AT_ONCE = 1 << 20


def full_scan(data: Data, measure: Measure, queries: GraphBatch, n: int) -> Members:
    """Aligns every query with every graph."""
    shared, best = (measure, queries, n), partial(_best, n)
    return data.reduce("Scanning", _scan, data.partitions, shared, best, report=True)


def indexed_search(
    data: Data, measure: Measure, queries: GraphBatch, n: int, index: Index, candidates: int
) -> Members:
    positions = positions_of(index.candidates(data, queries, candidates)).ravel()
    order = np.argsort(positions, kind="stable")
    shared = measure, queries, n, positions[order], order // candidates
    return data.reduce(
        "Aligning", _align, data.split(np.unique(positions)), shared, partial(_best, n)
    )


def _best(n: int, parts: list[Members]) -> Members:
    found = Members(*map(np.concatenate, zip(*parts, strict=True)))
    found = found.take(np.lexsort((found.positions, found.distances, found.labels)))
    return found.take(found.ranks < n)


def _scan(part: Part, shared: tuple[Measure, GraphBatch, int]) -> Members:
    measure, queries, n = shared
    found, width, last = [], max(1, _PAIRS_AT_ONCE // len(part.rows)), min(n, len(part.rows)) - 1
    for start in range(0, len(queries), width):
        some = np.arange(start, min(start + width, len(queries)))
        distances = measure.matrix(queries, part.graphs, some, part.rows)
        near = distances <= np.partition(distances, last, axis=1)[:, last, None]
        asking, answering = np.nonzero(near)
        found.append(_best(n, [Members(some[asking], part.positions[answering], distances[near])]))
    return _best(n, found)


def _align(part: Part, shared: tuple[Measure, GraphBatch, int, Integers, Integers]) -> Members:
    measure, queries, n, positions, askers = shared
    own = slice(*np.searchsorted(positions, [part.positions[0], part.positions[-1] + 1]))
    rows = part.rows[np.searchsorted(part.positions, positions[own])]
    distances = measure.between(queries, part.graphs, askers[own], rows)
    return _best(n, [Members(askers[own], positions[own], distances)])
