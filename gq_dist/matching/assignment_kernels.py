"""The linear assignment of greatest profit, by shortest augmenting paths."""

from typing import NamedTuple

import numpy as np
from numba import uint64

from gq_dist.graphs.sort_kernels import Array
from gq_dist.jit import inline, step
from gq_dist.matching.loops import span


class Assignment(NamedTuple):
    """A problem and its solution. `row_values[i] + prices[a]` is never below `profits[i, a]`."""

    profits: Array  # flat, a row after another
    columns: Array  # the column of each row
    row_values: Array
    prices: Array
    owners: Array
    distances: Array
    parents: Array
    unreached: Array

    @classmethod
    def allocate(cls, order: int) -> "Assignment":
        width = 2 * order + 1  # each row may have a null column
        columns, owners, parents, unreached = np.empty((4, width), np.int64)
        row_values, prices, distances = np.empty((3, width))
        profits = np.empty(order * width)
        return cls(profits, columns, row_values, prices, owners, distances, parents, unreached)


@inline
def _shortest_path(work: Assignment, first_row: int, width: int) -> tuple[int, int]:
    """The nearest free column, and how many columns the search did not reach."""
    for a in span(0, width):
        work.unreached[a], work.distances[a] = a, np.inf
    row, left, reached = first_row, width, 0.0
    while True:
        profits, base = work.profits[row * width :], reached + work.row_values[row]
        reached, nearest = np.inf, uint64(0)
        for at in span(0, left):
            a = uint64(work.unreached[at])
            distance = base + work.prices[a] - profits[a]
            if distance < work.distances[a]:
                work.distances[a], work.parents[a] = distance, row
            # Among ties a free column ends the search, and sparse graphs tie all the time.
            if work.distances[a] < reached or (work.distances[a] == reached and work.owners[a] < 0):
                reached, nearest = work.distances[a], at
        column, left = work.unreached[nearest], left - 1
        work.unreached[nearest], work.unreached[left] = work.unreached[left], column
        row = work.owners[column]
        if row < 0:
            return column, left


@inline
def _column_mean(profits: Array, a: int, size: int) -> float:
    total = 0.0
    for row in span(0, size):
        total += profits[row * size + a]
    return total / size


@step
def assign(work: Assignment, height: int, width: int, keep_prices: bool) -> float:
    """Give each row a column of its own, and return the profit.

    A square problem is solved much sooner from the prices of a similar one.
    """
    for a in span(0, width):
        work.owners[a] = -1
        if height < width:  # a column that stays free must cost nothing
            work.prices[a] = 0
        elif not keep_prices:
            work.prices[a] = _column_mean(work.profits, a, width)
    for first_row in range(height):
        work.row_values[first_row], work.columns[first_row] = 0, -1
        column, left = _shortest_path(work, first_row, width)
        length = work.distances[column]
        work.row_values[first_row] -= length
        for at in span(left + 1, width):
            a = work.unreached[at]
            work.prices[a] += length - work.distances[a]
            work.row_values[work.owners[a]] -= length - work.distances[a]
        while column >= 0:
            row = work.parents[column]
            work.owners[column] = row
            work.columns[row], column = column, work.columns[row]
    profit = 0.0
    for row in span(0, height):
        profit += work.profits[row * width + work.columns[row]]
    return profit
