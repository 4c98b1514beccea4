"""The canonical order of graphs under edit costs, which may read other attributes than a schema."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from gq_dist.graphs.features import Features
from gq_dist.graphs.prepared import Prepared, prepare
from gq_dist.graphs.ragged import Integers, offsets_of, owners
from gq_dist.matching.edits.cells import EditGraphs, Filled, cell_keys, split_keys
from gq_dist.matching.edits.lifting_kernels import Outline

_seen: WeakKeyDictionary[EditGraphs, Outlined] = WeakKeyDictionary()


class OwnKinds(NamedTuple):
    """The kinds that each graph has, from `offsets[graph]` on."""

    offsets: Integers
    kinds: Integers

    def counts(self, graphs: Integers) -> Integers:
        return self.offsets[graphs + 1] - self.offsets[graphs]


@dataclass(frozen=True, eq=False)
class Outlined:
    prepared: Prepared  # with a channel for each kind
    outline: Outline
    vertex: OwnKinds
    edge: OwnKinds

    @classmethod
    def of(cls, graphs: EditGraphs) -> Outlined:
        if graphs not in _seen:
            prepared = prepare(_kinds_as_features(graphs))
            vertex, vertex_kind = _own_kinds(graphs.vertex)
            edge, edge_kind = _own_kinds(graphs.edge)
            outline = _outline(prepared, graphs.edge, vertex_kind, edge_kind)
            _seen[graphs] = cls(prepared, outline, vertex, edge)
        return _seen[graphs]


def _kinds_as_features(graphs: EditGraphs) -> Features:
    domains = graphs.vertex, graphs.edge
    # Like a channel's key: positive and even. The second bit tells a loop from its vertex.
    channels = [
        (each.kinds.hashes >> np.uint64(3) << np.uint64(2)).view(np.int64)[each.kind] | 2 * domain
        for domain, each in enumerate(domains)
    ]
    keys = np.concatenate([each.keys for each in domains])
    order = np.argsort(keys, kind="stable")
    _, rows, columns = split_keys(keys[order])
    return Features(
        graphs.vertex.offsets,
        graphs.vertex.offsets + graphs.edge.offsets,
        rows.astype(np.int32),
        columns.astype(np.int32),
        np.concatenate(channels)[order],
        np.ones(len(keys)),
    )


def _own_kinds(filled: Filled) -> tuple[OwnKinds, Integers]:
    """Also each cell's kind by its graph's own numbers."""
    graph, count = owners(filled.offsets), max(len(filled.kinds), 1)
    pairs, inverse = np.unique(graph * count + filled.kind, return_inverse=True)
    offsets = offsets_of(np.bincount(pairs // count, minlength=len(filled.offsets) - 1))
    return OwnKinds(offsets, pairs % count), inverse - offsets[graph]


def _outline(
    prepared: Prepared, arcs: Filled, vertex_kind: Integers, edge_kind: Integers
) -> Outline:
    offsets, graph = prepared.vertex_offsets, owners(arcs.offsets)
    numbers = prepared.canonical_numbers(np.arange(len(prepared.orders))).astype(np.int64)
    tails, heads = numbers[offsets[graph] + arcs.rows], numbers[offsets[graph] + arcs.columns]
    loop = tails == heads
    loops = np.full(len(numbers), -1, np.int64)
    loops[(offsets[graph] + tails)[loop]] = edge_kind[loop]
    both_ways = [cell_keys(graph, tails, heads)[~loop], cell_keys(graph, heads, tails)[~loop]]
    links, inverse = np.unique(both_ways, return_inverse=True)
    kinds_out, kinds_in = np.full((2, len(links)), -1, np.int64)
    kinds_out[inverse.reshape(2, -1)[0]] = kinds_in[inverse.reshape(2, -1)[1]] = edge_kind[~loop]
    graph, rows, neighbours = split_keys(links)
    starts = offsets_of(np.bincount(offsets[graph] + rows, minlength=len(numbers)))
    vertex_kinds = vertex_kind[offsets[owners(offsets)] + prepared.input_vertex]
    return Outline(offsets, vertex_kinds, loops, starts, neighbours, kinds_out, kinds_in)
