"""Graphs in the form that kernels read: canonically numbered, each vertex with its terms.

A matrix is split into its symmetric and antisymmetric parts, which are orthogonal, so every inner
product is kept. The antisymmetric part of a channel is a channel of its own, with the key's lowest
bit set. A vertex then finds all that concerns it in its own row, directed or not.
"""

from typing import NamedTuple

import numpy as np
from numba import int64

from gq_dist.graphs.canonical_kernels import Labelling, Links, label_canonically
from gq_dist.graphs.features import Features
from gq_dist.graphs.ragged import owners, select
from gq_dist.graphs.sort_kernels import Array, scramble, sort_by, sort_by_cell
from gq_dist.jit import inline, kernel

ANTISYMMETRIC = 1


class Prepared(NamedTuple):
    """Vertex v (counted over all graphs) owns the terms from `starts[v]` to `starts[v + 1]`.

    Its diagonal cell comes first, its edges from `edge_starts[v]`, in order of neighbour, then
    channel. Isomorphic graphs have identical terms.
    """

    vertex_offsets: Array
    input_vertex: Array  # the input's number for each canonical vertex
    starts: Array
    edge_starts: Array
    neighbours: Array
    channels: Array
    values: Array
    certificates: Array  # a hash of each graph's terms
    squared_lengths: Array
    signed: Array  # whether any of a graph's features is negative
    orders: Array
    term_counts: Array
    largest_order: int
    most_terms: int

    def canonical_numbers(self, graphs: Array) -> Array:
        """The inverse of `input_vertex`, for the vertices of these graphs laid end to end."""
        offsets, vertices = select(self.vertex_offsets, graphs)
        firsts = offsets[owners(offsets)]
        numbers = np.empty(len(vertices), np.int32)
        numbers[firsts + self.input_vertex[vertices]] = np.arange(len(vertices)) - firsts
        return numbers


class _Terms(NamedTuple):
    """Scratch for one graph's terms."""

    rows: Array
    columns: Array
    channels: Array
    values: Array
    items: Array
    spare: Array
    major: Array
    minor: Array
    counts: Array
    ranks: Array


def prepare(features: Features) -> Prepared:
    graphs, vertices = len(features.vertex_offsets) - 1, int(features.vertex_offsets[-1])
    order = int(features.orders.max(initial=0))
    entries = int((features.entry_offsets[1:] - features.entry_offsets[:-1]).max(initial=0))
    room = 4 * len(features.values)  # an arc fills two cells of two channels
    prepared = Prepared(
        features.vertex_offsets,
        np.empty(vertices, np.int32),
        np.zeros(vertices + 1, np.int64),
        np.empty(vertices, np.int64),
        np.empty(room, np.int32),
        np.empty(room, np.int64),
        np.empty(room, np.float64),
        np.empty(graphs, np.uint64),
        np.empty(graphs, np.float64),
        np.zeros(graphs, np.bool_),
        features.orders,
        np.empty(graphs, np.int64),
        order,
        0,
    )
    rows, columns, channels, items, spare, major, minor = np.empty((7, 4 * entries), np.int64)
    counts, ranks = np.empty((2, order + 1), np.int64)
    values = np.empty(4 * entries)
    terms = _Terms(rows, columns, channels, values, items, spare, major, minor, counts, ranks)
    links = Links(*np.empty((2, entries), np.int32), *np.empty((2, entries), np.uint64))
    _prepare_all(features, prepared, terms, links, Labelling.allocate(order))
    for array in (prepared.neighbours, prepared.channels, prepared.values):
        array.resize(prepared.starts[-1], refcheck=False)
    return prepared._replace(most_terms=int(prepared.term_counts.max(initial=0)))


@inline
def _add_term(terms: _Terms, count: int, row: int, column: int, channel: int, value: float) -> int:
    terms.rows[count], terms.columns[count] = row, column
    terms.channels[count], terms.values[count] = channel, value
    return count + (value != 0)


@inline
def _split_by_symmetry(features: Features, graph: int, n: int, terms: _Terms) -> int:
    """Write the upper triangle's terms in order of cell, then channel; return their number."""
    first, last = features.entry_offsets[graph], features.entry_offsets[graph + 1]
    rows, columns = features.rows[first:last], features.columns[first:last]
    channels, values = features.channels[first:last], features.values[first:last]
    low, high, items = terms.major, terms.minor, terms.items[: len(rows)]
    for entry in range(len(rows)):
        low[entry], high[entry] = min(rows[entry], columns[entry]), max(rows[entry], columns[entry])
    sort_by_cell(low, high, items, terms.spare, terms.counts[:n])
    count, at = int64(0), 0
    while at < len(items):
        i, j, end = low[items[at]], high[items[at]], at + 1
        while end < len(items) and low[items[end]] == i and high[items[end]] == j:
            end += 1
        if end > at + 1:  # also by value, so that repeated entries add up in one order
            sort_by(items[at:end], channels, values.view(np.int64))
        while at < end:
            channel, forward, backward = channels[items[at]], 0.0, 0.0
            while at < end and channels[items[at]] == channel:
                entry = items[at]
                forward += values[entry] if rows[entry] == i else 0.0
                backward += values[entry] if rows[entry] == j else 0.0
                at += 1
            count = _add_term(terms, count, i, j, channel, (forward + backward) / 2)
            count = _add_term(terms, count, i, j, channel | ANTISYMMETRIC, (forward - backward) / 2)
    return count


@inline
def _mirrored(channel: int, value: float) -> float:
    return -value if channel & ANTISYMMETRIC else value


@inline
def _hash_cells(terms: _Terms, count: int, colours: Array, links: Links) -> Links:
    """Colour each vertex by its own cell, and return one link for each adjacent pair."""
    for v in range(len(colours)):
        colours[v] = 1
    used = 0
    for term in range(count):
        i, j, channel = terms.rows[term], terms.columns[term], terms.channels[term]
        value, salt = terms.values[term], scramble(channel)
        forward = scramble(salt ^ np.float64(value).view(np.uint64))
        if i == j:
            colours[i] += forward
            continue
        if used == 0 or links.low[used - 1] != i or links.high[used - 1] != j:
            links.low[used], links.high[used] = i, j
            links.from_low[used] = links.from_high[used] = 0
            used += 1
        links.from_low[used - 1] += forward
        backward = np.float64(_mirrored(channel, value))
        links.from_high[used - 1] += scramble(salt ^ backward.view(np.uint64))
    return Links(links.low[:used], links.high[:used], links.from_low, links.from_high)


@inline
def _write_rows(terms: _Terms, count: int, order: Array, out: Prepared, graph: int) -> None:
    """Add the lower triangle, and write all terms in canonical order."""
    n, base, total = len(order), out.vertex_offsets[graph], count
    for rank in range(n):
        terms.ranks[order[rank]], out.input_vertex[base + rank] = rank, order[rank]
    for term in range(count):
        i, j, channel = terms.rows[term], terms.columns[term], terms.channels[term]
        if i != j:
            total = _add_term(terms, total, j, i, channel, _mirrored(channel, terms.values[term]))
    for term in range(total):
        i, j = terms.ranks[terms.rows[term]], terms.ranks[terms.columns[term]]
        terms.major[term], terms.minor[term] = i, 0 if i == j else j + 1
    sort_by_cell(terms.major, terms.minor, terms.items[:total], terms.spare, terms.counts[: n + 1])
    first, at, squared_length, certificate = out.starts[base], 0, 0.0, scramble(n)
    for i in range(n):
        own = at
        while at < total and terms.major[terms.items[at]] == i:
            term = terms.items[at]
            out.neighbours[first + at] = terms.ranks[terms.columns[term]]
            out.channels[first + at] = terms.channels[term]
            out.values[first + at] = terms.values[term]
            squared_length += terms.values[term] ** 2
            cell = scramble(terms.channels[term] ^ (i << 32 | terms.minor[term]))
            certificate += scramble(cell ^ np.float64(terms.values[term]).view(np.uint64))
            own += terms.minor[term] == 0
            at += 1
        out.edge_starts[base + i], out.starts[base + i + 1] = first + own, first + at
    out.certificates[graph] = certificate
    out.squared_lengths[graph], out.term_counts[graph] = squared_length, total


@kernel
def _prepare_all(
    features: Features, out: Prepared, terms: _Terms, links: Links, work: Labelling
) -> None:
    for graph in range(len(out.certificates)):
        n = features.vertex_offsets[graph + 1] - features.vertex_offsets[graph]
        for entry in range(features.entry_offsets[graph], features.entry_offsets[graph + 1]):
            out.signed[graph] |= features.values[entry] < 0
        count = _split_by_symmetry(features, graph, n, terms)
        own_links = _hash_cells(terms, count, work.colours[0, :n], links)
        label_canonically(n, own_links, work)
        _write_rows(terms, count, work.order[:n], out, graph)
