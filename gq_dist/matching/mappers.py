"""Mappings that come from elsewhere than our search: a user's function, or a group."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gq_dist.callbacks import call, name_of
from gq_dist.errors import InputError
from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.graph import Graph
from gq_dist.graphs.limits import MAX_ORDER
from gq_dist.graphs.ragged import Integers
from gq_dist.matching.cost_kernels import CostScratch
from gq_dist.matching.group_kernels import try_all_elements
from gq_dist.matching.pairs import Pairs

MOST_ELEMENTS, _MOST_ENTRIES = 500_000, 1 << 25
_MAPPINGS_PER_CALL = 1 << 17  # so that Ctrl-C works

UserAligner = Callable[[Graph, Graph], Any]


@dataclass(frozen=True, init=False)
class PermutationGroup:
    """As an `aligner`, it allows only the mappings that its generators can make.

    A generator lists where each position goes. Every element is tried, so distances are exact.
    """

    generators: tuple[tuple[int, ...], ...]

    def __init__(self, generators: Iterable[Sequence[int]]) -> None:
        try:
            rows = np.array([list(generator) for generator in generators])
        except (TypeError, ValueError):
            rows = np.empty(0)
        if rows.ndim != 2 or rows.dtype.kind not in "iu" or rows.shape[1] > MAX_ORDER:
            raise InputError(
                f"A group needs one or more generators: lists of up to {MAX_ORDER:,} whole "
                "numbers, all of one length."
            )
        for row in rows[(np.sort(rows) != np.arange(rows.shape[1])).any(axis=1)][:1]:
            raise InputError(f"{row.tolist()} is not a permutation of 0 to {len(row) - 1}.")
        vars(self)["generators"] = tuple(map(tuple, rows.tolist()))

    @property
    def degree(self) -> int:
        return len(self.generators[0])

    def __len__(self) -> int:
        return len(self.elements)

    def __bool__(self) -> bool:
        return True

    @property
    def elements(self) -> NDArray[np.int16]:
        return _closure(self.generators)

    def check_orders(self, orders: Integers) -> None:
        for order in orders[orders != self.degree][:1]:
            raise InputError(
                f"The group permutes {self.degree} positions, but a graph has {order}."
            )

    def set_mappings(self, xs: GraphBatch, ys: GraphBatch, pairs: Pairs) -> None:
        x, y, scratch = xs.prepared, ys.prepared, CostScratch.allocate(self.degree)
        numbers, mapping = np.empty((2, self.degree), np.int32)
        step = max(1, _MAPPINGS_PER_CALL // len(self))
        for start in range(0, len(pairs.left), step):
            stop = min(start + step, len(pairs.left))
            try_all_elements(x, y, pairs, start, stop, self.elements, numbers, mapping, scratch)


@lru_cache(maxsize=4)
def _closure(generators: tuple[tuple[int, ...], ...]) -> NDArray[np.int16]:
    """All products, the identity first."""
    steps, degree = np.array(generators, np.int16), len(generators[0])
    most = min(MOST_ELEMENTS, _MOST_ENTRIES // degree)
    found = [np.arange(degree, dtype=np.int16).tobytes()]
    seen, done = set(found), 0
    while done < len(found):
        newest = found[done : done + max(1, _MAPPINGS_PER_CALL // steps.size)]
        done += len(newest)
        products = steps[:, np.frombuffer(b"".join(newest), np.int16)].reshape(-1, degree)
        for element in map(np.ndarray.tobytes, products):
            if element not in seen:
                seen.add(element)
                found.append(element)
        if len(found) > most:
            raise InputError(
                f"The group has more than {most:,} elements, too many to try each. To allow every "
                f"permutation, give order={degree} and no group."
            )
    return np.frombuffer(bytearray().join(found), np.int16).reshape(-1, degree)


def mappings_by_function(
    function: UserAligner, xs: GraphBatch, ys: GraphBatch, pairs: Pairs, order: int | None
) -> Integers:
    """In the input's numbers. Both graphs come with the same channels."""
    schema = ys.schema.united(xs.schema)
    graph_of = cache(lambda graphs, row: replace(graphs[row], schema=schema))
    mappings: list[int] = []
    for left, right in zip(pairs.left.tolist(), pairs.right.tolist(), strict=True):
        x, y = graph_of(xs, left), graph_of(ys, right)
        given = call("The aligner", function, x, y)
        try:
            mappings += _checked(given, x.order, y.order, order)
        except ValueError as problem:
            raise InputError(
                f"The aligner {name_of(function)} returned {given!r:.200} for graphs of {x.order} "
                f"and {y.order} vertices. {problem}"
            ) from None
    return np.array(mappings, np.int64)


def _checked(given: Any, n: int, m: int, order: int | None) -> list[int]:
    if isinstance(given, Mapping) and all(vertex in range(n) for vertex in given):
        given = [given.get(vertex) for vertex in range(n)]
    given = given.tolist() if isinstance(given, np.ndarray) else given
    if not isinstance(given, Sequence) or len(given) != n:
        raise ValueError("A mapping has one entry for each vertex of the first graph.")
    images = [-1 if image is None else image for image in given]
    if not all(
        isinstance(a, Integral) and not isinstance(a, bool) and -1 <= int(a) < m for a in images
    ):
        raise ValueError("Each entry is the number of a vertex of the second graph, or -1.")
    matched = [image for image in images if image >= 0]
    if len(set(matched)) < len(matched):
        raise ValueError("Two vertices have the same image.")
    if order is not None and n - len(matched) > order - m:
        raise ValueError(f"With order={order}, at most {order - m} may stay unmatched.")
    return images
