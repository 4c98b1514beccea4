"""How much of a clustering is the graphs' size alone."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.features import Floats
from gq_dist.graphs.ragged import Integers, owners
from gq_dist.learn.data import Data, Part
from gq_dist.monitor.report.association import information_share, variance_share

_GRAPHS_PER_LEVEL, _LEVELS_PER_CLUSTER, _FEWEST_LEVELS = 4, 4, 64
_WEIGHED_CELLS, _FEWEST_WEIGHED = 1 << 22, 64


@dataclass(frozen=True)
class Sizes:
    """`by_count` and `by_weight` are shares of the information in a label that size gives away."""

    uniform: bool  # whether all graphs have as many vertices and edges
    by_count: float | None
    by_weight: float | None
    order_variance: float | None  # the share that lies between the clusters
    orders: dict[int, tuple[int, int]]  # the least and the greatest in each region
    means: tuple[float, float]  # of the orders and of the sizes

    @classmethod
    def of(cls, data: Data, positions: Integers, labels: Integers, k: int) -> Sizes:
        orders, sizes = _orders_and_sizes(data, positions)
        least, most = np.full(k, orders.max()), np.zeros(k, np.int64)
        np.minimum.at(least, labels, orders)
        np.maximum.at(most, labels, orders)
        by_weight = None
        if any(each.kind in ("weight", "tensor") for each in data.schema.attributes):
            count = max(_FEWEST_WEIGHED, _WEIGHED_CELLS // (int(sizes.mean()) + 1))
            some = np.sort(np.random.default_rng(0).permutation(len(labels))[:count])
            lengths = data.map("Weighing", _squared_lengths, data.split(positions[some]), None)
            by_weight = _given_away(labels[some], np.concatenate(list(lengths)), k)
        return cls(
            sizes.min() == sizes.max(),
            _given_away(labels, sizes, k),
            by_weight,
            variance_share(orders.astype(np.float64), labels),
            {j: (int(least[j]), int(most[j])) for j in np.unique(labels).tolist()},
            (float(orders.mean()), float(sizes.mean())),
        )

    @property
    def most(self) -> float | None:
        return max((s for s in (self.by_count, self.by_weight) if s is not None), default=None)


def _given_away(labels: Integers, sizes: Integers | Floats, k: int) -> float | None:
    """Too many different sizes are put into levels that hold equally many graphs."""
    count = min(len(sizes) // _GRAPHS_PER_LEVEL, max(_LEVELS_PER_CLUSTER * k, _FEWEST_LEVELS))
    distinct, levels = np.unique(sizes, return_inverse=True)
    if len(distinct) > count:
        levels = np.searchsorted(np.sort(sizes), sizes) * max(count, 2) // len(sizes)
    return information_share(labels, levels)


def _squared_lengths(part: Part, _: None) -> Floats:
    return part.graphs.prepared.squared_lengths[part.rows]


def _orders_and_sizes(data: Data, positions: Integers) -> tuple[Integers, Integers]:
    """A graph's size is the number of its vertices and edges."""
    source = data.source
    if not isinstance(source, GraphBatch):
        before, after = np.split(source.cells_before(np.append(positions, positions + 1)), 2)
        return source.orders(positions), after - before
    orders = source.features.orders[positions]
    if source.table is not None:
        return orders, orders + np.diff(source.table.edge_offsets)[positions]
    entries = source.features.take(positions)
    ends = np.sort([entries.rows, entries.columns], axis=0)
    graphs, low, high = np.unique([owners(entries.entry_offsets), *ends], axis=1)
    return orders, orders + np.bincount(graphs[low != high], minlength=len(positions))
