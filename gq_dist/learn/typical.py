"""A subset that stands for the whole: the members nearest to the code graphs."""

import heapq

import numpy as np

from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.ragged import Integers
from gq_dist.learn.data import Data
from gq_dist.learn.labelling import Labelling
from gq_dist.learn.members import Members, distinct_members
from gq_dist.matching.aligner import Aligner


def typical_members(
    data: Data,
    labelling: Labelling,
    sizes: Integers,
    aligner: Aligner,
    n: int,
    without: GraphBatch | None = None,
) -> Members:
    """Up to `n` different graphs, in an order whose every beginning is such a subset too.

    Each region gives one, the largest first. Further ones come in proportion to the sizes.
    """
    available = sizes.copy()
    while True:
        turns = _turns(sizes, available, n)
        counts = np.bincount(turns, minlength=len(sizes))
        members = distinct_members(data, labelling, aligner, counts, without=without)
        given = np.bincount(members.labels, minlength=len(sizes))
        if (given == counts).all():
            return members.take(np.argsort(np.argsort(turns, kind="stable")))
        available = np.where(given < counts, given, available)


def _turns(sizes: Integers, available: Integers, n: int) -> Integers:
    """Adams's apportionment: the region that has given least for its size is next."""
    queue = [(0.0, -size, j, 0) for j, size in enumerate(sizes.tolist()) if available[j]]
    heapq.heapify(queue)
    turns: list[int] = []
    while queue and len(turns) < n:
        _, minus_size, j, given = heapq.heappop(queue)
        turns.append(j)
        if given + 1 < available[j]:
            heapq.heappush(queue, ((given + 1) / -minus_size, minus_size, j, given + 1))
    return np.array(turns, np.int64)
