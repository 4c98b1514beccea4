"""Writes a pair of graphs in features whose inner product is what an edit path saves.

One graph of a pair is *one-hot*: it has a channel for each of its kinds. The other holds in that
channel what each of its cells would gain beside that kind. The least of a cell's gains goes to
channel 0, which every one-hot cell has. That keeps terms sparse and bounds tight.
"""

from typing import NamedTuple

from numba import uint64

from gq_dist.graphs.prepared import ANTISYMMETRIC, Prepared
from gq_dist.graphs.sort_kernels import Array, scramble
from gq_dist.jit import inline, kernel


class Outline(NamedTuple):
    """Graphs in canonical order, each with its own numbers for its kinds; -1 is an empty cell."""

    vertex_offsets: Array
    vertex_kinds: Array
    loop_kinds: Array
    link_starts: Array  # a vertex's links are its neighbours, rising, with the arcs both ways
    neighbours: Array
    kinds_out: Array
    kinds_in: Array


class Gains(NamedTuple):
    """Pair p has a block from `offsets[p]`: a row for each left kind, a column for each right."""

    offsets: Array
    heights: Array
    widths: Array
    values: Array


class _Cell(NamedTuple):
    """A cell's gains beside each one-hot kind, or its own kind if it is one-hot."""

    kind: int
    start: int
    stride: int
    least: float


@inline
def _cell(gains: Gains, pair: int, kind: int, is_left: bool, one_hot: bool) -> _Cell:
    if one_hot or kind < 0:
        return _Cell(kind, -1, 0, 1.0 if kind >= 0 else 0.0)
    width = gains.widths[pair]
    start = gains.offsets[pair] + (kind * width if is_left else kind)
    stride, count = (1, width) if is_left else (width, gains.heights[pair])
    least = gains.values[start] if count else 0.0
    for other in range(count):
        least = min(least, gains.values[start + other * stride])
    return _Cell(-1, start, stride, least)


@inline
def _value(gains: Gains, cell: _Cell, channel: int) -> float:
    if channel == 0:
        return cell.least
    if cell.start < 0:
        return 1.0 if channel == cell.kind + 1 else 0.0
    return gains.values[cell.start + (channel - 1) * cell.stride] - cell.least


@inline
def _add(out: Prepared, at: int, neighbour: int, channel: int, value: float) -> int:
    out.neighbours[at], out.channels[at], out.values[at] = neighbour, channel, value
    return at + (value != 0)


@inline
def _key(channel: int) -> int:
    return (channel + 1) << 8  # the aligner's hash table starts from the ninth bit


@inline
def _channels(gains: Gains, pair: int, left_is_one_hot: bool) -> int:
    return 1 + (gains.heights[pair] if left_is_one_hot else gains.widths[pair])


@kernel
def lift(
    graphs: Outline,
    chosen: Array,
    is_left: bool,
    one_hots: Array,
    vertices: Gains,
    edges: Gains,
    arc_shares: Array,
    out: Prepared,
) -> None:
    """Write one side of each pair to `out`, whose offsets are set."""
    at = 0
    for pair in range(len(chosen)):
        one_hot, first, begun = one_hots[pair], graphs.vertex_offsets[chosen[pair]], at
        on_vertex = _channels(vertices, pair, one_hot == is_left)
        on_edge = _channels(edges, pair, one_hot == is_left)
        half = 0.5 if one_hot else 0.5 * arc_shares[pair]
        for i in range(out.orders[pair]):
            v, row = first + i, out.vertex_offsets[pair] + i
            cell = _cell(vertices, pair, graphs.vertex_kinds[v], is_left, one_hot)
            out.signed[pair] |= cell.least < 0
            for channel in range(on_vertex):
                at = _add(out, at, i, _key(channel), _value(vertices, cell, channel))
            cell = _cell(edges, pair, graphs.loop_kinds[v], is_left, one_hot)
            for channel in range(on_edge if graphs.loop_kinds[v] >= 0 else 0):
                at = _add(out, at, i, _key(on_vertex + channel), _value(edges, cell, channel))
            out.edge_starts[row] = at
            for link in range(graphs.link_starts[v], graphs.link_starts[v + 1]):
                there = _cell(edges, pair, graphs.kinds_out[link], is_left, one_hot)
                back = _cell(edges, pair, graphs.kinds_in[link], is_left, one_hot)
                for channel in range(on_edge):
                    j, key = graphs.neighbours[link], _key(channel)
                    forward, backward = _value(edges, there, channel), _value(edges, back, channel)
                    at = _add(out, at, j, key, half * (forward + backward))
                    at = _add(out, at, j, key | ANTISYMMETRIC, half * (forward - backward))
            out.starts[row + 1] = at
        out.squared_lengths[pair] *= at > begun  # which tells the solvers to leave it alone
        out.term_counts[pair], out.certificates[pair] = at - begun, _certificate(out, pair)


@inline
def _certificate(out: Prepared, graph: int) -> int:
    """The solvers' caches take two graphs with one certificate for the same."""
    first, bits = out.vertex_offsets[graph], out.values.view(uint64)
    total = scramble(out.orders[graph]) + scramble(out.squared_lengths.view(uint64)[graph])
    for i in range(out.orders[graph]):
        for term in range(out.starts[first + i], out.starts[first + i + 1]):
            cell = out.channels[term] << 26 | i << 13 | out.neighbours[term]
            total += scramble(scramble(cell) ^ bits[term])
    return total
