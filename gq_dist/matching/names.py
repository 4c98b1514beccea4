"""Vertices that correspond already: by name, and where they have none, by position."""

import numpy as np

from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.ragged import Integers, owners, select
from gq_dist.graphs.table import Categories


def vertex_names(graphs: GraphBatch, chosen: Integers) -> tuple[Categories, Integers, Integers]:
    """The names of these graphs' vertices, and for each vertex its graph and its position."""
    offsets, vertices = select(graphs.features.vertex_offsets, chosen)
    graph = owners(offsets)
    positions = np.arange(len(graph)) - offsets[graph]
    numbers = Categories(positions.astype(np.int32), _numerals(graphs.prepared.largest_order))
    if graphs.vertex_names is None:
        return numbers, graph, positions
    given = graphs.vertex_names[vertices]
    both = Categories.concatenate([given, numbers])
    codes = np.where(given.codes >= 0, *np.split(both.codes, 2))
    return Categories(codes, both.labels), graph, positions


def mappings_by_name(xs: GraphBatch, ys: GraphBatch, left: Integers, right: Integers) -> Integers:
    """For each pair, in the input's numbering, each left vertex's namesake on the right."""
    targets, target_of_pair = np.unique(right, return_inverse=True)
    own, pair, _ = vertex_names(xs, left)
    other, target, positions = vertex_names(ys, targets)
    names = Categories.concatenate([own, other])
    keys = np.concatenate([target_of_pair[pair], target]) * len(names.labels) + names.codes
    wanted, held = keys[: len(own)], keys[len(own) :]
    order = np.argsort(held)
    at = np.searchsorted(held, wanted, sorter=order)
    found = np.append(held[order], -1)[at] == wanted
    return np.where(found, np.append(positions[order], -1)[at], -1)


def _numerals(count: int) -> tuple[str, ...]:
    return tuple(map(str, range(count)))
