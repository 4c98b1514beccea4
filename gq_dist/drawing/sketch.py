"""What there is to draw of a graph, and which kind of picture suits it."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from gq_dist.graphs.decoding import decoded
from gq_dist.graphs.features import Floats
from gq_dist.graphs.graph import Graph
from gq_dist.graphs.ragged import Integers
from gq_dist.graphs.schema import Attribute, Schema
from gq_dist.graphs.table import Categories, Column, Domain, GraphTable, number_label

Kind = Literal["molecule", "network", "heat map"]

_FAINTEST = 0.2  # a diagram leaves out what a smaller share of the members has
MAJORITY = 0.5
_LARGEST_DIAGRAM, _MOST_LINES = 600, 2000
_PLANES = (("x", "y"), ("longitude", "latitude"), ("lon", "lat"))
_SYMBOL = re.compile(r"[A-Z][a-z]?|\*")
_ORGANIC, _ELEMENTS = frozenset({"C", "N", "O"}), 118


@dataclass(frozen=True, eq=False)
class Sketch:
    """Vertices keep the graph's numbers. A share is 1 unless the graph is a mean."""

    labels: list[str]  # empty where there is none
    charges: list[str]
    names: list[str | None] | None
    coordinates: Floats | None
    vertex_shares: Floats
    ends: Integers
    edge_labels: list[str]
    weights: Floats | None
    edge_shares: Floats
    directed: bool
    chemical: bool
    is_mean: bool
    schema: Schema

    @classmethod
    def of(cls, graph: Graph) -> Sketch:
        if graph.record is not None:
            return cls.of_record(graph.record, graph.schema)
        found = decoded(graph, discrete=False)
        return cls.of_record(found.table, graph.schema, found.vertex_shares, found.edge_shares)

    @classmethod
    def of_record(
        cls,
        record: GraphTable,
        schema: Schema,
        vertex_shares: Floats | None = None,
        edge_shares: Floats | None = None,
    ) -> Sketch:
        order, size = int(record.vertex_offsets[1]), len(record.edges)
        molecule = record.origin == "molecule" or _are_elements(_shown(schema, "vertex"))
        vertices = np.ones(order) if vertex_shares is None else vertex_shares
        edges = np.ones(size) if edge_shares is None else edge_shares
        return cls(
            _labels(record, schema, "vertex"),
            _texts(record.vertex_columns.get("charge") if molecule else None, order),
            None if record.vertex_names is None else record.vertex_names.tolist(),
            None if molecule else _coordinates(record.vertex_columns),
            vertices,
            record.edges.astype(np.int64),
            _labels(record, schema, "edge"),
            _weights(record, schema, sparse=edges.sum() < 2 * vertices.sum()),
            edges,
            bool(record.directed[0]),
            molecule,
            vertex_shares is not None,
            schema,
        )

    @property
    def order(self) -> int:
        return len(self.labels)

    @cached_property
    def drawn_vertices(self) -> NDArray[np.bool_]:
        """Of a mean, those that most members have, and rarer ones that hang on to these."""
        shares = self.vertex_shares
        drawn = (shares >= min(MAJORITY, shares.max(initial=0))) | (not self.is_mean)
        links = self.ends[(self.edge_shares >= _FAINTEST) & (shares >= _FAINTEST)[self.ends].all(1)]
        while len(reached := links[drawn[links[:, 0]] != drawn[links[:, 1]]]):
            drawn[reached] = True
        return drawn

    @cached_property
    def drawn_edges(self) -> NDArray[np.bool_]:
        common = (self.edge_shares >= _FAINTEST) | (not self.is_mean)
        common[self.skeleton] = True
        return common & self.drawn_vertices[self.ends].all(axis=1)

    @cached_property
    def skeleton(self) -> Integers:
        """What a layout follows: the usual edges, and the commonest others that join the pieces."""
        usable = np.flatnonzero(self.drawn_vertices[self.ends].all(axis=1))
        usable = usable[np.argsort(-self.prominence[usable], kind="stable")]
        ends, piece = np.sort(self.ends[usable]), list(range(self.order))
        usual = self.prominence[usable] >= MAJORITY * self.vertex_shares[ends].min(axis=1)

        def root(vertex: int) -> int:
            while piece[vertex] != vertex:
                piece[vertex] = vertex = piece[piece[vertex]]
            return vertex

        kept: dict[tuple[int, int], int] = {}
        for edge, (a, b), is_usual in zip(usable, ends.tolist(), usual.tolist(), strict=True):
            if a != b and (is_usual or not self.is_mean or root(a) != root(b)):
                kept[a, b], piece[root(a)] = int(edge), root(b)
        return np.fromiter(kept.values(), np.int64)

    @cached_property
    def prominence(self) -> Floats:
        """Each edge's share. A mean of weights has none, so there its relative weight stands in."""
        if self.weights is None or not self.is_mean or _counted(self.schema, "edge", "number"):
            return self.edge_shares
        sizes = np.abs(self.weights)
        strong = np.sort(sizes)[-self.order :].mean()
        return self.edge_shares * np.minimum(sizes / (strong or 1), 1)

    @cached_property
    def kind(self) -> Kind:
        lines = int(np.count_nonzero(self.edge_shares >= _FAINTEST))
        pairs = max(self.order * (self.order - 1), 1) / (2 - self.directed)
        if self.order > _LARGEST_DIAGRAM and self.coordinates is None:
            return "heat map"
        weighted = self.weights is not None and self.order >= 10
        if weighted and np.count_nonzero(self.prominence >= _FAINTEST) >= 0.4 * pairs:
            return "heat map"
        if lines > _MOST_LINES or (lines > 300 and lines >= 0.2 * pairs):
            return "heat map"
        return "molecule" if self.chemical and lines <= 2 * self.order else "network"

    def vocabulary(self, domain: Domain) -> tuple[str, ...]:
        shown = _shown(self.schema, domain)
        return () if shown is None else shown.labels

    def shared_with(self, other: Sketch, mapping: Integers) -> tuple[Integers, Integers]:
        """The vertices and edges whose images are there in `other`, with the same labels."""
        there = np.append(other.vertex_shares >= MAJORITY, False)[mapping]
        alike = [
            vertex
            for vertex, image in zip(np.flatnonzero(there), mapping[there], strict=True)
            if (self.labels[vertex], self.charges[vertex])
            == (other.labels[image], other.charges[image])
        ]
        twins = other.edges_between(mapping[self.ends])
        edges = np.flatnonzero(np.append(other.prominence >= MAJORITY, False)[twins])
        labels = np.array(self.edge_labels, object), np.array(other.edge_labels, object)
        return np.array(alike, np.int64), edges[labels[0][edges] == labels[1][twins[edges]]]

    def shaded_by(self, members: Sequence[tuple[Sketch, Integers]]) -> Sketch:
        """A graph that is no mean, with the shares of these graphs, given their mappings to it."""
        if self.kind == "heat map" and self.weights is not None:
            return self  # its colours are its weights
        vertices, edges = np.zeros(self.order), np.zeros(len(self.ends))
        for member, mapping in members:
            own_vertices, own_edges = member.shared_with(self, mapping)
            vertices[mapping[own_vertices]] += 1 / len(members)
            edges[self.edges_between(mapping[member.ends[own_edges]])] += 1 / len(members)
        parallel = self.edges_between(self.ends)
        return replace(self, vertex_shares=vertices, edge_shares=edges[parallel], is_mean=False)

    def edges_between(self, pairs: Integers) -> Integers:
        """For each pair of vertices, the edge that joins them, or -1. Vertex -1 has none."""
        numbers = np.full((self.order + 1, self.order + 1), -1, np.int32)
        for ends in (self.ends,) if self.directed else (self.ends[:, ::-1], self.ends):
            numbers[ends[:, 0], ends[:, 1]] = np.arange(len(ends))
        return numbers[pairs[:, 0], pairs[:, 1]].astype(np.int64)


def _counted(schema: Schema, domain: Domain, *kinds: str) -> list[Attribute]:
    return [each for each in schema.attributes if each.domain == domain and each.kind in kinds]


def _shown(schema: Schema, domain: Domain) -> Attribute | None:
    """The category that pictures show: the elements, or else the one with the most labels."""
    categories = _counted(schema, domain, "category")
    return max(categories, key=lambda each: (_are_elements(each), len(each.labels)), default=None)


def _are_elements(category: Attribute | None) -> bool:
    """Files of general formats hold molecules too. An alphabet has an E, and chemistry none."""
    if category is None or category.domain != "vertex" or len(category.labels) > _ELEMENTS:
        return False
    organic = _ORGANIC.issubset(category.labels) and "E" not in category.labels
    return organic or (category.name == "element" and all(map(_SYMBOL.fullmatch, category.labels)))


def _labels(record: GraphTable, schema: Schema, domain: Domain) -> list[str]:
    shown = _shown(schema, domain)
    column = None if shown is None else record.columns(domain).get(shown.name)
    return _texts(column, int(record.offsets(domain)[1]))


def _texts(column: Column | None, count: int) -> list[str]:
    if column is None:
        return [""] * count
    if isinstance(column, Categories):
        return [label or "" for label in column.tolist()]
    return ["" if np.isnan(row[0]) else ",".join(map(number_label, row)) for row in column.tolist()]


def _weights(record: GraphTable, schema: Schema, sparse: bool) -> Floats | None:
    """The edges' one number, or the length of their vector; None if they are all 1."""
    numeric = _counted(schema, "edge", "weight", "tensor", "number")
    column = record.edge_columns.get(numeric[0].name) if numeric else None
    if column is None or isinstance(column, Categories):
        return None
    if numeric[0].kind == "number" and sparse:
        return None  # in a sparse graph, an angle or a length is no strength
    values = np.where(np.isnan(column), 1.0, column)
    weights = values[:, 0] if values.shape[1] == 1 else np.linalg.norm(values, axis=1)
    return None if (weights == 1).all() else weights


def _coordinates(columns: Mapping[str, Column]) -> Floats | None:
    """Points in the plane, if every vertex has one and they are not all the same."""
    numbers = {n.lower(): c for n, c in columns.items() if not isinstance(c, Categories)}
    planes = [np.hstack([numbers[x], numbers[y]]) for x, y in _PLANES if {x, y} <= numbers.keys()]
    for points in (*planes, *numbers.values()):
        known = points.shape[1] == 2 and not np.isnan(points).any()
        if known and (len(points) < 2 or (points != points[0]).any()):
            return points
    return None
