"""Finding two columns of which each is only another spelling of the other."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import NamedTuple

import numpy as np

from gq_dist.graphs.table import Categories
from gq_dist.graphs.tallies import FEW_VALUES, Tally

_LEAST_REPEATS = 3  # with fewer rows for each value, columns could agree by chance


class Pairing(NamedTuple):
    """The rows of those pieces in which two columns correspond, and which values stand together."""

    rows: int
    values: frozenset[tuple[str, str]] | None  # None if they are too many

    def merged(self, other: Pairing) -> Pairing:
        values = None if self.values is None or other.values is None else self.values | other.values
        return Pairing(self.rows + other.rows, None if len(values or ()) > FEW_VALUES else values)

    def is_recoding(self, first: Tally, second: Tally) -> bool:
        count = len(self.values or ())
        return (
            count > 1
            and self.rows == first.present == second.present >= _LEAST_REPEATS * count
            and count == len(first.labels or ()) == len(second.labels or ())
        )


def pairings(columns: Mapping[str, Categories]) -> Iterator[tuple[tuple[str, str], Pairing]]:
    """Columns correspond if they are equal once their labels are numbered as they first appear."""
    few = {name: each for name, each in sorted(columns.items()) if len(each.labels) <= FEW_VALUES}
    if len(few) < 2:
        return
    alike: dict[bytes, list[tuple[str, list[str], int]]] = defaultdict(list)
    for name, column in few.items():
        rows = np.flatnonzero(column.codes >= 0)
        firsts = np.full(len(column.labels), len(column))
        np.minimum.at(firsts, column.codes[rows], rows)
        order = np.argsort(firsts)
        renumbered = np.append(np.argsort(order), -1).astype(np.int16)[column.codes]
        labels = [column.labels[code] for code in order.tolist()]
        alike[renumbered.tobytes()].append((name, labels, len(rows)))
    for group in alike.values():
        for (first, ours, count), (second, theirs, _) in combinations(group, 2):
            yield (first, second), Pairing(count, frozenset(zip(ours, theirs, strict=True)))
