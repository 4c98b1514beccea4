"""Branch and bound, in double precision. Its root alone gives the lower bound of a distance.

A node has placed some of x's vertices. Its *ceiling* on the kernel is what they gain, plus the best
assignment of the others, each credited with its edges to placed vertices and with its star's
ceiling among unplaced ones. The assignment's prices give each child a ceiling before it is visited.
All state is in arrays, so the search can return to Python at any node and go on later.
"""

from typing import NamedTuple

import numpy as np
from numba import uint64

from gq_dist.graphs.prepared import Prepared
from gq_dist.graphs.sort_kernels import Array
from gq_dist.jit import inline, kernel, step
from gq_dist.matching.assignment_kernels import Assignment, assign
from gq_dist.matching.cost_kernels import (
    CostScratch,
    Rows,
    mapping_cost,
    order_of,
    spare_nulls,
)
from gq_dist.matching.loops import span
from gq_dist.matching.pairs import Pairs, oriented, write_mapping
from gq_dist.matching.star_kernels import Stars, edge_ceiling, sort_stars, star_profits

TOLERANCE = 1e-12  # times the sum of the squared lengths: costs this close count as equal
_WORK_PER_CALL = 1 << 18  # cells of assignment problems; some milliseconds
_UNPLACED = -2


class Side(NamedTuple):
    stars: Stars
    open_stars: Stars  # of the unplaced vertices, among themselves
    partners: Array  # for each vertex: its partner, -1 for none, or _UNPLACED
    open_vertices: Array
    open_numbers: Array  # the inverse

    @classmethod
    def allocate(cls, order: int, terms: int) -> "Side":
        stars = Stars.allocate(order, terms), Stars.allocate(order, terms)
        return cls(*stars, *np.empty((3, order + 1), np.int32))


class Tree(NamedTuple):
    """The path to the current node. Children are indexed by y's vertex, with the null one last."""

    x: Side
    y: Side
    assignment: Assignment
    cost: CostScratch
    cursor: Array  # the place in the list of pairs, and the depth, or -1 before the root
    branching: Array  # at each depth, the vertex being placed
    gained: Array
    child_ceilings: Array
    child_gains: Array

    @classmethod
    def allocate(cls, order: int, terms: int) -> "Tree":
        return cls(
            Side.allocate(order, terms),
            Side.allocate(order, terms),
            Assignment.allocate(order),
            CostScratch.allocate(order),
            np.array([0, -1], np.int64),
            np.empty(order + 1, np.int64),
            np.zeros(order + 1),
            np.empty((order + 1, order + 1)),
            np.empty((order + 1, order + 1)),
        )


@step
def _open_up(side: Side, order: int) -> int:
    """List the unplaced vertices and their stars; return their number."""
    whole, part, count, used = side.stars, side.open_stars, 0, uint64(0)
    for v in span(0, order):
        if side.partners[v] != _UNPLACED:
            continue
        side.open_vertices[count], side.open_numbers[v] = v, count
        part.starts[count] = used
        part.edge_starts[count] = part.starts[count] + whole.edge_starts[v] - whole.starts[v]
        for term in span(whole.starts[v], whole.starts[uint64(v + 1)]):
            part.keys[used], part.values[used] = whole.keys[term], whole.values[term]
            used += uint64(side.partners[whole.neighbours[term]] == _UNPLACED)
        count += 1
    part.starts[count] = used
    return count


@inline
def _credit_edges_to(j: int, tree: Tree, width: int) -> None:
    x, y, b = tree.x.stars, tree.y.stars, tree.x.partners[j]
    run, end = y.edge_starts[b], y.starts[b + 1]
    for term in span(x.edge_starts[j], x.starts[j + 1]):
        i, channel = x.neighbours[term], x.keys[term] >> 1
        if tree.x.partners[i] != _UNPLACED:
            continue
        while run < end and y.keys[run] >> 1 < channel:
            run += 1
        for other in span(run, end):
            if y.keys[other] >> 1 != channel:
                break
            if tree.y.partners[y.neighbours[other]] == _UNPLACED:
                cell = tree.x.open_numbers[i] * width + tree.y.open_numbers[y.neighbours[other]]
                tree.assignment.profits[cell] += 2 * x.values[term] * y.values[other]


@inline
def _shortfall(solved: Assignment, row: int, column: int, width: int) -> float:
    """The least that the assignment loses by using this cell."""
    return max(
        0.0, solved.row_values[row] + solved.prices[column] - solved.profits[row * width + column]
    )


@inline
def _branching_row(tree: Tree, height: int, choices: int, width: int, margin: float) -> int:
    """The vertex whose children have the least room left above the best mapping so far."""
    chosen, least = 0, np.inf
    for row in range(height):
        room = 0.0
        for column in span(0, choices):
            room += max(0.0, margin - _shortfall(tree.assignment, row, column, width))
        if room < least:
            chosen, least = row, room
    return chosen


@step
def _expand(tree: Tree, n: int, m: int, spare: int, depth: int, to_beat: float) -> int:
    """Write the children of the node at `depth`; return the work done."""
    height, free = _open_up(tree.x, n), _open_up(tree.y, m)
    width, solved = free + min(spare - (depth - (m - free)), height), tree.assignment
    star_profits(tree.x.open_stars, height, tree.y.open_stars, free, width, solved.profits)
    for level in range(depth):
        if tree.x.partners[tree.branching[level]] >= 0:
            _credit_edges_to(tree.branching[level], tree, width)
    ceiling = tree.gained[depth] + assign(solved, height, width, False)
    for a in span(0, m + 1):
        tree.child_ceilings[depth, a] = -np.inf
    row = _branching_row(tree, height, min(width, free + 1), width, ceiling - to_beat)
    tree.branching[depth] = tree.x.open_vertices[row]
    for column in range(width):
        a, gain = m, 0.0
        if column < free:
            a = tree.y.open_vertices[column]
            gain = solved.profits[row * width + column]
            gain -= edge_ceiling(tree.x.open_stars, row, tree.y.open_stars, column)
        child = ceiling - _shortfall(solved, row, column, width)
        tree.child_ceilings[depth, a] = max(tree.child_ceilings[depth, a], child)
        tree.child_gains[depth, a] = gain
    return height * width + 16


@inline
def _best_child(tree: Tree, depth: int, m: int) -> int:
    best = 0
    for a in range(m + 1):
        if tree.child_ceilings[depth, a] > tree.child_ceilings[depth, best]:
            best = a
    return best


@inline
def _release(tree: Tree, depth: int) -> None:
    i = tree.branching[depth]
    if tree.x.partners[i] >= 0:
        tree.y.partners[tree.x.partners[i]] = _UNPLACED
    tree.x.partners[i] = _UNPLACED


@inline
def _plant(x: Rows, y: Rows, tree: Tree) -> None:
    for rows, side in ((x, tree.x), (y, tree.y)):
        sort_stars(rows, side.stars)
        for v in span(0, order_of(rows)):
            side.partners[v] = _UNPLACED


@kernel
def prove_listed(
    xs: Prepared, ys: Prepared, pairs: Pairs, order: int, give_up: int, floors: Array, tree: Tree
) -> None:
    """Work for a moment, from `tree.cursor` on, at improving the pairs' mappings to the optimum.

    Each pair that it leaves gets a proven floor for its cost. It leaves the next `give_up` at once.
    """
    spent = 0
    while tree.cursor[0] < len(floors) and spent < _WORK_PER_CALL:
        pair, depth = tree.cursor[0], tree.cursor[1]
        x, y, forward = oriented(xs, ys, pairs, pair)
        n, m, spare = order_of(x), order_of(y), spare_nulls(x, y, order)
        lengths = x.squared_length + y.squared_length
        slack = TOLERANCE * lengths / 4
        if depth < 0 and n > 0 and pairs.costs[pair] > 0:
            _plant(x, y, tree)
            depth = 0
            spent += _expand(tree, n, m, spare, depth, pairs.kernels[pair] + slack)
        while depth >= 0 and give_up == 0:
            if spent >= _WORK_PER_CALL:
                tree.cursor[1] = depth
                return
            _release(tree, depth)
            a = _best_child(tree, depth, m)
            if tree.child_ceilings[depth, a] <= pairs.kernels[pair] + slack:
                depth -= 1
                continue
            i, tree.child_ceilings[depth, a] = tree.branching[depth], -np.inf
            tree.x.partners[i], tree.y.partners[a] = a if a < m else -1, i
            tree.gained[depth + 1] = tree.gained[depth] + tree.child_gains[depth, a]
            if depth + 1 < n:
                depth += 1
                spent += _expand(tree, n, m, spare, depth, pairs.kernels[pair] + slack)
                continue
            cost, inner = mapping_cost(x, y, tree.x.partners, tree.cost)
            if cost < pairs.costs[pair]:
                pairs.costs[pair], pairs.kernels[pair] = cost, inner
                write_mapping(pairs, pair, forward, tree.x.partners[:n])
        floors[pair] = pairs.costs[pair]
        for level in range(depth + 1):
            ceiling = tree.child_ceilings[level, _best_child(tree, level, m)]
            if ceiling > pairs.kernels[pair] + slack:
                floors[pair] = max(0.0, min(floors[pair], lengths - 2 * (ceiling + slack)))
        tree.cursor[0], tree.cursor[1], give_up = pair + 1, -1, max(0, give_up - 1)
