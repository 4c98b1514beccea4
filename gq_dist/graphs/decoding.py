"""From features back to the schema's own terms: labels, and numbers in their units.

A code graph's cell is a mean over members, some of which have nothing there. So its one-hot
channels hold *shares* of the members, and its numbers are diluted by the share that is absent.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gq_dist.graphs.batch import GraphBatch, graph_from_table
from gq_dist.graphs.features import Floats
from gq_dist.graphs.graph import Graph
from gq_dist.graphs.ragged import Integers, offsets_of
from gq_dist.graphs.schema import Attribute, Schema, channel_key
from gq_dist.graphs.table import Categories, Column, Domain, GraphTable, Origin

_CAPACITY = 2**30  # SciPy's flows are 32-bit
_ROUNDING = 1e-9
_MOLECULE = {("vertex", "element"), ("vertex", "charge"), ("edge", "bond")}


@dataclass(frozen=True, eq=False)
class Decoded:
    table: GraphTable  # of one graph
    schema: Schema
    places: Integers  # the code graph's vertex for each of the table's
    vertex_shares: Floats  # of the members that have it
    edge_shares: Floats
    label_shares: Mapping[Attribute, Any] = field(default_factory=dict)

    @cached_property
    def graph(self) -> Graph:
        """An attribute that went through a function has no raw values, and is left out."""
        known = tuple(each for each in self.schema.attributes if not each.function)
        whole = len(known) == len(self.schema.attributes)
        return graph_from_table(self.table, self.schema if whole else Schema(known))

    def mixtures(self, domain: Domain, name: str) -> list[dict[str, float]]:
        """For each vertex or edge, the share of members that have each label, largest first."""
        shares = self.vertex_shares if domain == "vertex" else self.edge_shares
        attribute = next(
            (a for a in self.label_shares if (a.domain, a.name) == (domain, name)), None
        )
        if attribute is None:
            return [{}] * len(shares)
        found, labels, mixtures = self.label_shares[attribute].tolil(), _labels(attribute), []
        for codes, values, share in zip(found.rows, found.data, shares.tolist(), strict=True):
            own = {labels[code]: value for code, value in zip(codes, values, strict=True)}
            if attribute.baseline is not None:
                own[attribute.baseline] = share - sum(values)
            ranked = sorted(own.items(), key=lambda item: -item[1])
            mixtures.append({n: v for n, v in ranked if n is not None and v > _ROUNDING})
        return mixtures


class _Reading(NamedTuple):
    """Some cells of one domain, each with its likeliest content."""

    columns: dict[str, Column]
    shares: Floats
    gains: Floats  # how much nearer that content is to the cell than nothing is
    label_shares: dict[Attribute, Any]  # sparse, with a column for each of `_labels`


def decoded(graph: Graph, discrete: bool = True) -> Decoded:
    """The nearest graph in which each vertex, edge and label is either there or not.

    Without `discrete`, all that any member has is kept. Numbers are means over those that have it.
    """
    places = np.arange(graph.order)
    if graph.record is not None:
        ones = np.ones(graph.order), np.ones(len(graph.record.edges))
        return Decoded(graph.record, graph.schema, places, *ones)
    ends, directed, vertices, edges = _read_cells(graph)
    kept, linked = np.ones(graph.order, np.bool_), edges.shares > 0
    if discrete and not graph.schema.is_positional:
        counted = np.where(directed | (ends[:, 0] == ends[:, 1]), 1, 2) * edges.gains
        kept = best_vertices(vertices.gains, ends[counted > 0], counted[counted > 0])
        linked = (counted > 0) & kept[ends].all(axis=1)
    places, links = places[kept], np.flatnonzero(linked)
    table = GraphTable(
        offsets_of([len(places)]),
        offsets_of([len(links)]),
        offsets_of(kept)[ends[links]].astype(np.int32),
        np.array([directed]),
        np.array(["0"], object),
        {name: column[places] for name, column in vertices.columns.items()},
        {name: column[links] for name, column in edges.columns.items()},
        None if graph.vertex_names is None else graph.vertex_names[places],
        origin=_origin(graph.schema),
    )
    sides = (vertices, places), (edges, links)
    mixed = {a: found[at] for side, at in sides for a, found in side.label_shares.items()}
    return Decoded(table, graph.schema, places, vertices.shares[places], edges.shares[links], mixed)


def raw_table(graphs: GraphBatch) -> GraphTable:
    """Raw values for every vertex, in the batch's numbering."""
    if graphs.table is not None:
        return graphs.table
    if not len(graphs):
        return GraphBatch([]).table  # type: ignore[return-value]
    return GraphTable.concatenate([decoded(graph, discrete=False).table for graph in graphs])


def _origin(schema: Schema) -> Origin:
    if schema.is_positional:
        return "tensor"
    named = {(each.domain, each.name) for each in schema.attributes}
    return "molecule" if named == _MOLECULE else "network"


def _read_cells(graph: Graph) -> tuple[Integers, bool, _Reading, _Reading]:
    from scipy.sparse import csr_array

    entries, schema, n = graph.features, graph.schema, graph.order
    rows, columns = entries.rows.astype(np.int64), entries.columns.astype(np.int64)
    channels, width = schema.positions(entries.channels), len(schema.channels)
    on_vertex = rows == columns
    if not schema.is_positional:  # a loop shares its vertex's cell
        on_vertex &= np.char.startswith(np.array(schema.channels, str), "vertex")[channels]
    own, other = np.flatnonzero(on_vertex), np.flatnonzero(~on_vertex)
    both_ways = np.concatenate([(rows * n + columns)[other], (columns * n + rows)[other]])
    cells, slots = np.unique(both_ways, return_inverse=True)
    forward, backward = (
        csr_array((entries.values[other], (at, channels[other])), (len(cells), width))
        for at in np.split(slots, 2)
    )
    ends, directed = np.column_stack(np.divmod(cells, max(n, 1))), bool((forward != backward).nnz)
    listed = np.flatnonzero(np.diff(forward.indptr) * (directed | (ends[:, 0] <= ends[:, 1])))
    diagonal = csr_array((entries.values[own], (rows[own], channels[own])), (n, width))
    readings = _read(diagonal, schema, "vertex"), _read(forward[listed], schema, "edge")
    return ends[listed], directed, *readings


def _read(cells: Any, schema: Schema, domain: Domain) -> _Reading:
    def features_of(attribute: Attribute) -> Any:
        keys = np.array([channel_key(name) for name in attribute.channels], np.int64)
        return cells[:, schema.positions(keys)] / np.sqrt(attribute.weight or 1)

    attributes = [each for each in schema.attributes if each.domain == domain]
    count, columns, label_shares = cells.shape[0], dict[str, Column](), {}
    marks = {a: _label_shares(a, features_of(a)) for a in attributes if _marks_presence(a)}
    shares = np.ones(count)
    if marks:
        shares = np.clip(next(iter(marks.values())).sum(axis=1), 0, 1)
    gains = np.full(count, 0.0 if marks else 1.0)
    for each in attributes:
        if each.kind == "category":
            found = marks[each] if each in marks else _label_shares(each, features_of(each))
            label_shares[each] = found
            columns[each.name], gain = _likeliest(each, found, shares)
            gains += each.weight * gain
        elif each.kind == "presence":
            gains += each.weight * (2 * shares - 1)
        elif not each.function:
            numbers = features_of(each).toarray()
            if each.kind == "number":
                numbers /= np.where(shares > 0, shares, 1)[:, None] * each.scale
                numbers += each.centre
            columns[each.name] = numbers
    return _Reading(columns, shares, gains, label_shares)


def _marks_presence(attribute: Attribute) -> bool:
    always = attribute.kind == "category" and attribute.baseline is None
    return attribute.weight > 0 and (always or attribute.kind == "presence")


def _label_shares(attribute: Attribute, features: Any) -> Any:
    """Columns for the mapped labels, then the one-hot ones."""
    if not attribute.vectors:
        return features
    from scipy.optimize import nnls
    from scipy.sparse import csr_array, hstack

    basis, width = np.array([vector for _, vector in attribute.vectors]).T, attribute.mapped_width
    mixtures = [nnls(basis, row)[0] for row in features[:, :width].toarray()]
    mapped = csr_array(np.reshape(mixtures, (-1, basis.shape[1])))
    return hstack([mapped, features[:, width:]], format="csr")


def _labels(attribute: Attribute) -> list[str | None]:
    return [*dict(attribute.vectors), *attribute.label_channels]


def _likeliest(attribute: Attribute, found: Any, shares: Floats) -> tuple[Categories, Floats]:
    """Each cell's commonest label, and what it gains. The baseline has no channel."""
    labels = _labels(attribute)
    best, most = np.zeros(len(shares), np.int64), np.zeros(len(shares))
    if labels and len(shares):
        best, most = found.argmax(axis=1), found.max(axis=1).toarray().ravel()
    gains = 2 * most - 1
    if attribute.vectors:
        basis = np.array([vector for _, vector in attribute.vectors])
        products = basis @ basis.T
        mapped = np.flatnonzero(best < len(basis))
        overlap = found[mapped][:, : len(basis)].toarray() * products[best[mapped]]
        gains[mapped] = 2 * overlap.sum(axis=1) - products.diagonal()[best[mapped]]
    if attribute.baseline is not None:
        most, gains = most * (gains > 0), np.maximum(gains, 0)
    best = np.where(most > 0, best, len(labels))
    labels.append(attribute.baseline)
    return Categories.of(labels[at] for at in best.tolist()), gains


def best_vertices(own: Floats, ends: Integers, links: Floats) -> NDArray[np.bool_]:
    """The set that gains most, where a link's gain needs both of its ends: a minimum cut."""
    if (own > 0).all():
        return np.ones(len(own), np.bool_)
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import breadth_first_order, maximum_flow

    n, everyone = len(own), np.arange(len(own))
    source, sink, net = n, n + 1, own + np.bincount(ends[:, 0], links, n)
    tails = np.concatenate([ends[:, 0], np.where(net > 0, source, everyone)])
    heads = np.concatenate([ends[:, 1], np.where(net > 0, everyone, sink)])
    amounts = np.concatenate([links, np.abs(net)])
    whole = np.round(amounts * (_CAPACITY / (amounts.sum() or 1))).astype(np.int32)
    arcs = tails.astype(np.int32), heads.astype(np.int32)
    capacities = csr_array((whole, arcs), (n + 2, n + 2))
    residual = capacities - maximum_flow(capacities, source, sink).flow
    return np.isin(everyone, breadth_first_order(residual > 0, source, return_predecessors=False))
