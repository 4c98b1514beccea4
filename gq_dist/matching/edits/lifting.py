"""An edit distance as a kernel.

A path costs what deleting one graph and inserting the other would, less a *gain* for each vertex
and edge that it matches. So the cheapest path is the mapping of the greatest inner product between
two *lifted* graphs, and the solvers and bounds of the squared distance apply as they are.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gq_dist.graphs.features import Floats
from gq_dist.graphs.prepared import Prepared
from gq_dist.graphs.ragged import Integers, offsets_of, owners, ranges, select
from gq_dist.matching.edits.cells import EditGraphs, Filled, arc_shares
from gq_dist.matching.edits.lifting_kernels import Gains, lift
from gq_dist.matching.edits.outlines import Outlined, OwnKinds

# Gains are scaled to add up to 1 at most. A squared length a little above that stands in for the
# true one: it sets the solvers' scale, and keeps costs away from 0, where they would be recomputed.
_SQUARED_LENGTH = 1.03


class Lifted(NamedTuple):
    """Pair p is graph p of both sides."""

    left: Prepared
    right: Prepared
    channels: int
    units: Floats  # the edit cost of one unit of each pair's inner product


def term_bounds(xs: EditGraphs, ys: EditGraphs, left: Integers, right: Integers) -> Integers:
    """For each pair, the most terms that either lifted graph may have."""
    x, y = Outlined.of(xs), Outlined.of(ys)
    forward = _left_is_one_hot(x, y, left, right)
    on_vertex = 1 + np.where(forward, x.vertex.counts(left), y.vertex.counts(right))
    on_edge = 1 + np.where(forward, x.edge.counts(left), y.edge.counts(right))
    arcs = np.maximum(np.diff(xs.edge.offsets)[left], np.diff(ys.edge.offsets)[right])
    orders = np.maximum(x.prepared.orders[left], y.prepared.orders[right])
    return orders * on_vertex + arcs * on_edge * np.where(arc_shares(xs, ys, left, right) < 1, 1, 4)


def lifted(xs: EditGraphs, ys: EditGraphs, left: Integers, right: Integers) -> Lifted:
    x, y, shares = Outlined.of(xs), Outlined.of(ys), arc_shares(xs, ys, left, right)
    forward = _left_is_one_hot(x, y, left, right)
    vertices = _gains(xs.vertex, x.vertex, left, ys.vertex, y.vertex, right)
    edges = _gains(xs.edge, x.edge, left, ys.edge, y.edge, right)
    units = _all_of(xs, "deletions", left, shares) + _all_of(ys, "insertions", right, shares)
    for gains in (vertices, edges):
        gains.values[:] /= np.where(units > 0, units, 1)[owners(gains.offsets)]
        np.maximum(gains.values, -2, out=gains.values)  # no best path has such a loss anyway
    room = int(term_bounds(xs, ys, left, right).sum()) + 1
    sides = []
    for graphs, chosen, is_left in ((x, left, True), (y, right, False)):
        out = _empty(graphs.prepared, chosen, room)
        lift(graphs.outline, chosen, is_left, forward == is_left, vertices, edges, shares, out)
        sides.append(out._replace(most_terms=int(out.term_counts.max(initial=0))))
    kinds = sum(int(np.maximum(g.heights, g.widths).max(initial=0)) for g in (vertices, edges))
    return Lifted(sides[0], sides[1], 2 + kinds, units)


def _left_is_one_hot(
    x: Outlined, y: Outlined, left: Integers, right: Integers
) -> NDArray[np.bool_]:
    """The choice ignores the sides, which is what makes distances symmetric."""
    own, other = x.prepared.term_counts[left], y.prepared.term_counts[right]
    earlier = x.prepared.certificates[left] <= y.prepared.certificates[right]
    return (own < other) | ((own == other) & earlier)


def _gains(
    x: Filled, own: OwnKinds, left: Integers, y: Filled, other: OwnKinds, right: Integers
) -> Gains:
    heights, widths = own.counts(left), other.counts(right)
    before = own.kinds[select(own.offsets, left)[1]].repeat(widths.repeat(heights))
    after = other.kinds[ranges(other.offsets[right].repeat(heights), widths.repeat(heights))[1]]
    return Gains(
        offsets_of(heights * widths), heights, widths, x.kinds.gains(before, y.kinds, after)
    )


def _all_of(graphs: EditGraphs, edits: str, chosen: Integers, shares: Floats) -> Floats:
    """The cost of deleting, or of inserting, each of these graphs."""
    total = np.zeros(len(chosen))
    for filled in (graphs.vertex, graphs.edge):
        offsets, cells = select(filled.offsets, chosen)
        pair, costs = owners(offsets), getattr(filled.kinds, edits)[filled.kind[cells]]
        costs *= np.where(filled.rows[cells] == filled.columns[cells], 1, shares[pair])
        rising = np.argsort(costs)
        total += np.bincount(pair[rising], costs[rising], len(chosen))
    return total


def _empty(graphs: Prepared, chosen: Integers, room: int) -> Prepared:
    offsets, vertices = select(graphs.vertex_offsets, chosen)
    orders, count = graphs.orders[chosen], len(chosen)
    return Prepared(
        offsets,
        graphs.input_vertex[vertices],
        np.zeros(len(vertices) + 1, np.int64),
        np.empty(len(vertices), np.int64),
        np.empty(room, np.int32),
        np.empty(room, np.int64),
        np.empty(room, np.float64),
        np.empty(count, np.uint64),
        np.full(count, _SQUARED_LENGTH),
        np.zeros(count, np.bool_),
        orders,
        np.empty(count, np.int64),
        int(orders.max(initial=0)),
        0,
    )
