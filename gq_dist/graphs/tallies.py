"""Summaries of one raw column. Merging them gives the same result in any order or grouping."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gq_dist.graphs.features import number_label
from gq_dist.graphs.moments import Moments
from gq_dist.graphs.naming import names_a_category
from gq_dist.graphs.ragged import Integers, owners
from gq_dist.graphs.table import Categories, Column, Numbers


class LabelTally(NamedTuple):
    present: int
    labels: frozenset[str]
    distinct_in_graphs: int  # each graph's number of different labels, summed

    @classmethod
    def of(cls, column: Categories, offsets: Integers) -> LabelTally:
        present = column.codes >= 0
        codes = column.codes[present]
        used = np.bincount(codes).nonzero()[0].tolist()
        pairs = owners(offsets)[present] * len(column.labels) + codes
        pairs.sort()
        repeats = int(np.count_nonzero(pairs[1:] == pairs[:-1]))
        return cls(len(codes), frozenset(column.labels[i] for i in used), len(codes) - repeats)

    def merged(self, other: LabelTally) -> LabelTally:
        return LabelTally(
            self.present + other.present,
            self.labels | other.labels,
            self.distinct_in_graphs + other.distinct_in_graphs,
        )

    @property
    def width(self) -> int:
        return 0


class NumberTally(NamedTuple):
    moments: Moments
    labels: frozenset[str] | None  # the values, for as long as they can be class codes

    @classmethod
    def of(cls, column: Numbers, name: str) -> NumberTally:
        values = column[~np.isnan(column[:, 0])]
        labels = None
        if names_a_category(name) and (values == np.rint(values)).all():
            distinct = set(map(tuple, values.tolist()))
            labels = frozenset(",".join(map(number_label, row)) for row in distinct)
        return cls(Moments.of(values), labels)

    def merged(self, other: NumberTally) -> NumberTally:
        labels = None if self.labels is None or other.labels is None else self.labels | other.labels
        return NumberTally(self.moments.merged(other.moments), labels)

    @property
    def present(self) -> int:
        return self.moments.rows

    @property
    def width(self) -> int:
        return len(self.moments.sums)


Tally = LabelTally | NumberTally


def tally(column: Column, name: str, offsets: Integers) -> Tally:
    if isinstance(column, Categories):
        return LabelTally.of(column, offsets)
    return NumberTally.of(column, name)
