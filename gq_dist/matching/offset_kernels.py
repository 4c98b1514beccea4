"""Takes a large common offset out of a graph, under which single precision would lose the rest.

Between graphs of one order, adding a constant to all vertices or to all pairs of vertices changes
the kernel of every complete mapping alike.
"""

from typing import NamedTuple

import numpy as np
from numba import int64

from gq_dist.graphs.prepared import ANTISYMMETRIC
from gq_dist.graphs.sort_kernels import Array
from gq_dist.jit import inline, step
from gq_dist.matching.cost_kernels import Rows, adjacent_pairs, order_of, term_count


class Shifted(NamedTuple):
    starts: Array
    edge_starts: Array
    values: Array
    means: Array

    @classmethod
    def allocate(cls, order: int, terms: int) -> "Shifted":
        return cls(*np.empty((2, order + 1), np.int64), *np.empty((2, terms)))


@inline
def _centre(channels: Array, starts: Array, ends: Array, cells_in_row: int, out: Shifted) -> None:
    """Subtract each channel's mean from these stretches, if all of their cells have it."""
    width = (ends[0] - starts[0]) // cells_in_row
    for at in range(width):
        out.means[at] = 0
    for row in range(len(starts)):
        if ends[row] - starts[row] != width * cells_in_row:
            return
        for at in range(width * cells_in_row):
            if channels[starts[row] + at] != channels[starts[0] + at % width]:
                return
            out.means[at % width] += out.values[starts[row] + at] / (cells_in_row * len(starts))
    for row in range(len(starts)):
        for at in range(width * cells_in_row):
            if not channels[starts[row] + at] & ANTISYMMETRIC:
                out.values[starts[row] + at] -= out.means[at % width]


@step
def without_offset(x: Rows, out: Shifted) -> Rows:
    """x, which has at least two vertices, centred. It is marked unsigned, so that all match."""
    n, first = order_of(x), x.starts[0]
    for i in range(n):
        out.starts[i], out.edge_starts[i] = x.starts[i] - first, x.edge_starts[i] - first
    out.starts[n] = term_count(x)
    for at in range(term_count(x)):
        out.values[at] = x.values[first + at]
    starts, edge_starts, channels = out.starts[: n + 1], out.edge_starts[:n], x.channels[first:]
    _centre(channels, starts[:n], edge_starts, int64(1), out)
    if adjacent_pairs(x) == n * (n - 1):
        _centre(channels, edge_starts, starts[1:], n - 1, out)
    length = 0.0
    for at in range(term_count(x)):
        length += out.values[at] ** 2
    neighbours = x.neighbours[first:]
    return Rows(starts, edge_starts, neighbours, channels, out.values, length, False, x.certificate)
