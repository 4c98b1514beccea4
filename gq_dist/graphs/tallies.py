"""Summaries of one raw column. Merging them gives the same result in any order or grouping."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gq_dist.graphs.kinds import are_whole
from gq_dist.graphs.limits import MAX_LABELS
from gq_dist.graphs.moments import Moments
from gq_dist.graphs.naming import names_a_category, names_a_position
from gq_dist.graphs.ragged import Integers, owners
from gq_dist.graphs.table import Categories, Column, Numbers, are_one_hot

FEW_VALUES = 256  # a quantity with no more than these may yet be a code for something else


class Tally(NamedTuple):
    present: int = 0
    labels: frozenset[str] | None = frozenset()  # the values, unless there are too many to keep
    moments: Moments | None = None  # of numbers
    categorical: bool = True  # text, or numbers that are class codes
    distinct_in_graphs: int = 0  # each graph's number of different labels, summed
    most_in_a_graph: int = 0
    as_names: int = 0  # rows whose label is the name or the number of their vertex

    def merged(self, other: Tally) -> Tally:
        categorical = self.categorical and other.categorical
        labels = None if self.labels is None or other.labels is None else self.labels | other.labels
        return Tally(
            self.present + other.present,
            _kept(labels, categorical),
            self.moments and other.moments and self.moments.merged(other.moments),
            categorical,
            self.distinct_in_graphs + other.distinct_in_graphs,
            max(self.most_in_a_graph, other.most_in_a_graph),
            self.as_names + other.as_names,
        )


def tally(
    column: Column, name: str, offsets: Integers, names: Categories | None
) -> tuple[Tally, Categories | None]:
    """Also the column as labels, if the tally kept them."""
    if isinstance(column, Categories):
        return _of_labels(column.used(), offsets, names)
    values = column[~np.isnan(column[:, 0])]
    found, labelled = Tally(len(values), None), None
    categorical = names_a_category(name) and are_whole(values)
    categorical |= are_one_hot(values) and not names_a_position(name)
    if categorical or (not names_a_position(name) and _has_few_values(values)):
        found, labelled = _of_labels(Categories.of_column(column), offsets, names)
    return found._replace(moments=Moments.of(values), categorical=categorical), labelled


def _has_few_values(values: Numbers) -> bool:
    if values.shape[1] > 1 or len(np.unique(values[: 4 * FEW_VALUES])) > FEW_VALUES:
        return False
    return len(np.unique(values)) <= FEW_VALUES


def _of_labels(
    column: Categories, offsets: Integers, names: Categories | None
) -> tuple[Tally, Categories]:
    present, size = column.codes >= 0, max(1, len(column.labels))
    pairs = owners(offsets)[present] * size + column.codes[present]
    pairs.sort()
    distinct = np.bincount(pairs[np.diff(pairs, prepend=-1) > 0] // size)
    found = Tally(
        len(pairs),
        _kept(frozenset(column.labels), categorical=True),
        distinct_in_graphs=int(distinct.sum()),
        most_in_a_graph=int(distinct.max(initial=0)),
        as_names=0 if names is None else _agreements(column, names),
    )
    return found, column


def _agreements(column: Categories, names: Categories) -> int:
    codes = {label: code for code, label in enumerate(column.labels)}
    expected = names.lookup([codes.get(name, -2) for name in names.labels], -2)
    return int(np.count_nonzero(expected == column.codes))


def _kept(labels: frozenset[str] | None, categorical: bool) -> frozenset[str] | None:
    most = MAX_LABELS if categorical else FEW_VALUES
    return None if labels is None or len(labels) > most else labels
