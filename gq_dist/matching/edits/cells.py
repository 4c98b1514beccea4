"""Graphs as edit costs see them: which cells are filled, and with which kind."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.decoding import raw_table
from gq_dist.graphs.features import Floats
from gq_dist.graphs.limits import MAX_ORDER
from gq_dist.graphs.ragged import Integers, offsets_of, owners
from gq_dist.graphs.table import DOMAINS, Domain, GraphTable
from gq_dist.matching.edits.costs import EditCosts, Prices
from gq_dist.matching.edits.kinds import Kinds
from gq_dist.matching.edits.values import Values

_SIDE = 2 * MAX_ORDER  # a place may lie beyond a code graph's vertices
_seen: WeakKeyDictionary[GraphBatch, EditGraphs] = WeakKeyDictionary()


def cell_keys(graphs: Integers, rows: Integers, columns: Integers) -> Integers:
    return (graphs.astype(np.int64) * _SIDE + rows) * _SIDE + columns


def split_keys(keys: Integers) -> tuple[Integers, Integers, Integers]:
    return keys // _SIDE**2, keys // _SIDE % _SIDE, keys % _SIDE


class Filled(NamedTuple):
    """The cells of one domain, by graph, row and column. An undirected edge fills two."""

    offsets: Integers
    keys: Integers
    rows: Integers
    columns: Integers
    kind: Integers
    kinds: Kinds  # in the order of their hashes
    contents: Kinds  # of each cell, with the attributes that the costs ignore


@dataclass(frozen=True, eq=False)
class EditGraphs:
    """In the input's vertex numbers."""

    costs: EditCosts
    vertex: Filled
    edge: Filled
    directed: NDArray[np.bool_]

    @classmethod
    def of(cls, graphs: GraphBatch, costs: EditCosts) -> EditGraphs:
        known = _seen.get(graphs)
        if known is None or known.costs.prices != costs.prices:
            table = raw_table(graphs)
            vertex, edge = (
                _filled(table, Values.of(table, graphs.schema, domain), costs.prices[domain])
                for domain in DOMAINS
            )
            known = _seen[graphs] = cls(costs, vertex, edge, table.directed)
        return known

    def __getitem__(self, domain: Domain) -> Filled:
        return self.vertex if domain == "vertex" else self.edge


def arc_shares(xs: EditGraphs, ys: EditGraphs, left: Integers, right: Integers) -> Floats:
    """An undirected edge counts once, but as two arcs beside a directed graph."""
    return np.where(xs.directed[left] | ys.directed[right], 1.0, 0.5)


def _filled(table: GraphTable, values: Values, prices: Prices) -> Filled:
    graph = owners(table.offsets(values.domain))
    items = np.arange(len(graph))
    if values.domain == "vertex":
        keys = cell_keys(graph, *[items - table.vertex_offsets[graph]] * 2)
    else:
        tails, heads = table.edges.T
        back = np.flatnonzero(~table.directed[graph] & (tails != heads))
        keys = np.append(cell_keys(graph, tails, heads), cell_keys(graph, heads, tails)[back])
        items = np.append(items, back)
    order = np.lexsort((values.hashes(prices.reads(values))[items], keys))
    keys, starts = np.unique(keys[order], return_index=True)
    each = Kinds(prices, values.take(items[order]), np.append(starts, len(order)))
    _, firsts, kind = np.unique(each.hashes, return_index=True, return_inverse=True)
    graph, rows, columns = split_keys(keys)
    offsets = offsets_of(np.bincount(graph, minlength=len(table)))
    return Filled(offsets, keys, rows, columns, kind, each.take(firsts), each)
