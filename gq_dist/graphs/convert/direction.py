"""Lists of arcs that do not say whether they are directed."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gq_dist.graphs.ragged import Integers, offsets_of, owners
from gq_dist.graphs.table import Categories, Column, GraphTable

Flags = NDArray[np.bool_]


class Arcs(NamedTuple):
    """A flag or a number for each row of a table's edges."""

    graph: Integers
    backward: Flags
    loop: Flags
    pair: Integers  # the same for arcs between the same two vertices
    edge: Integers  # the same for those that also have the same values

    @classmethod
    def of(cls, table: GraphTable) -> "Arcs":
        graph = owners(table.edge_offsets)
        sources, targets = table.edges.astype(np.int64).T
        low = np.minimum(sources, targets) + table.vertex_offsets[graph]
        key = low * (targets.max(initial=0) + sources.max(initial=0) + 1) + np.abs(
            sources - targets
        )
        first, pair = np.unique(key, return_index=True, return_inverse=True)[1:]
        edge = _edge_numbers(pair, first, table.edge_columns)
        return cls(graph, sources > targets, sources == targets, pair, edge)

    def both_ways(self, number: Integers) -> Flags:
        """Whether each arc's pair, or its edge, is listed in both directions."""
        backward = np.bincount(number, self.backward)
        return ((backward > 0) & (backward < np.bincount(number)))[number]

    def graphs_with(self, flags: Flags, graphs: int) -> Flags:
        return np.bincount(self.graph[flags], minlength=graphs) > 0


def _edge_numbers(pair: Integers, first: Integers, columns: Mapping[str, Column]) -> Integers:
    if not columns or len(first) == len(pair):
        return pair
    values = [c.codes if isinstance(c, Categories) else c for c in columns.values()]
    bits = (np.column_stack(values).astype(np.float64) + 0.0).view(np.int64)
    if (bits == bits[first[pair]]).all():
        return pair
    rows = np.ascontiguousarray(np.column_stack([pair, bits]))
    return np.unique(rows.view(f"V{8 * rows.shape[1]}")[:, 0], return_inverse=True)[1]


def with_edges(table: GraphTable, listed: Flags, directed: Flags) -> GraphTable:
    if listed.all():
        return replace(table, directed=directed)
    rows = np.flatnonzero(listed)
    return replace(
        table,
        edge_offsets=offsets_of(listed)[table.edge_offsets],
        edges=table.edges[rows],
        directed=directed,
        edge_columns={name: column[rows] for name, column in table.edge_columns.items()},
    )


def as_arc_list(table: GraphTable, undirected: bool = False) -> GraphTable:
    """A graph is undirected if each arc has a reverse with the same values. Repeats count once."""
    arcs = Arcs.of(table)
    directed = arcs.graphs_with(~(arcs.both_ways(arcs.edge) | arcs.loop), len(table))
    directed &= not undirected
    reversed_too = arcs.backward & ~directed[arcs.graph] & arcs.both_ways(arcs.edge)
    distinct = np.zeros(len(arcs.edge), np.bool_)
    distinct[np.unique(2 * arcs.edge + arcs.backward, return_index=True)[1]] = True
    return with_edges(table, distinct & ~reversed_too, directed)


def as_edge_list(table: GraphTable) -> tuple[GraphTable, Flags]:
    """Undirected graphs, and which of them list some pair both ways yet are not symmetric.

    A graph that lists every edge as often in one direction as in the other has each once.
    """
    arcs = Arcs.of(table)
    balance = np.bincount(arcs.edge, np.where(arcs.loop, 0, 2 * arcs.backward - 1))
    lopsided = arcs.graphs_with(balance[arcs.edge] != 0, len(table))
    doubtful = lopsided & arcs.graphs_with(arcs.both_ways(arcs.pair), len(table))
    listed = lopsided[arcs.graph] | ~arcs.backward
    return with_edges(table, listed, np.zeros(len(table), np.bool_)), doubtful
