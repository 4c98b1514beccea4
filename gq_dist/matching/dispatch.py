"""Runs the pair kernels from Python, in slices short enough for Ctrl-C and on all cores."""

import os
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

from gq_dist.cores import default_cores
from gq_dist.graphs.features import Floats
from gq_dist.graphs.prepared import Prepared
from gq_dist.matching.efforts import Search
from gq_dist.matching.pair_kernels import Workspace, align_listed
from gq_dist.matching.pairs import Pairs
from gq_dist.matching.proof_kernels import Tree, prove_listed

Item = TypeVar("Item")

_TERM_PRODUCTS_PER_SLICE = 1e7  # a rough measure of work; this much takes some tens of milliseconds
_SMALLEST_SLICE = 0.02  # of that; less is not worth waking a thread
_LIGHT_TARGET = 200  # terms
_LARGEST_KEPT = 1 << 18  # cells; a larger workspace is freed after use
_own = threading.local()


def search_pairs(x: Prepared, y: Prepared, channels: int, pairs: Pairs, search: Search) -> None:
    """Fill in the mappings, costs and kernels of `pairs`. No graph has more than `channels`."""
    order, terms = max(x.largest_order, y.largest_order), max(x.most_terms, y.most_terms)
    channels = min(terms, 3 * channels)
    heavier, targets = (y, pairs.right) if y.most_terms >= x.most_terms else (x, pairs.left)
    # Grouping by target saves spreading it again, but reads the other graphs out of order.
    grouping = terms > _LIGHT_TARGET or len(targets) > len(heavier.orders)
    visits = heavier.certificates[targets].argsort() if grouping else np.arange(len(targets))

    def run(some: Any) -> None:
        align_listed(x, y, pairs, some, search, _workspace(order, terms, channels))

    scale = max(search.budget, 0.1) / _TERM_PRODUCTS_PER_SLICE
    most = len(visits) * scale * terms * order
    if most < _SMALLEST_SLICE or (most < 1 and thread_count() == 1):
        run(visits)
        return
    work = x.term_counts[pairs.left] * y.orders[pairs.right]
    work += y.term_counts[pairs.right] * x.orders[pairs.left]
    done = np.cumsum(work[visits] + 100) * (2 * scale)
    size = min(1, max(_SMALLEST_SLICE, (done[-1] + scale) / thread_count()))
    slices = (done / size).astype(np.int64)
    cuts = [0, *(np.flatnonzero(np.diff(slices)) + 1).tolist(), len(visits)]
    in_threads(run, [visits[start:stop] for start, stop in pairwise(cuts)])


def prove_pairs(
    x: Prepared, y: Prepared, pairs: Pairs, order: int, time_limit: float | None
) -> Floats:
    """Improve the pairs' mappings for up to `time_limit` seconds each. Returns proven least costs.

    With a limit of 0 nothing is searched.
    """
    tree = Tree.allocate(max(x.largest_order, y.largest_order), max(x.most_terms, y.most_terms) + 1)
    floors = np.empty(len(pairs.left))
    current, deadline = -1, np.inf
    while (pair := int(tree.cursor[0])) < len(floors):
        now = time.monotonic()
        if pair != current and time_limit is not None:
            current, deadline = pair, now + time_limit
        give_up = len(floors) if time_limit == 0 else int(now > deadline)
        prove_listed(x, y, pairs, order, give_up, floors, tree)
    return floors


def in_threads(function: Callable[[Item], None], items: Sequence[Item]) -> None:
    threads = thread_count()
    list((map if min(threads, len(items)) <= 1 else _pool(threads).map)(function, items))


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    """It lasts, because new threads and their workspaces cost more than a short call saves."""
    return ThreadPoolExecutor(threads, "gq-align")


os.register_at_fork(after_in_child=_pool.cache_clear)


def thread_count() -> int:
    """The cores that we may use, or OMP_NUM_THREADS, which Dask and batch systems set."""
    wanted = os.environ.get("OMP_NUM_THREADS", "")
    if wanted.isdigit():
        return max(1, int(wanted))
    return default_cores()


def _workspace(order: int, terms: int, channels: int) -> Workspace:
    """This thread's scratch arrays, at least as large as asked."""
    kept = getattr(_own, "sizes", (64, 1024, 64))
    sizes = max(order, kept[0]), max(terms, kept[1]), max(channels, kept[2])
    if sizes != kept or not hasattr(_own, "workspace"):
        if sizes[0] ** 2 + sizes[1] > _LARGEST_KEPT:
            return Workspace.allocate(order, terms, channels)
        _own.sizes, _own.workspace = sizes, Workspace.allocate(*sizes)
    return _own.workspace
