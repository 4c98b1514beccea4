"""One attributed graph."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from gq_dist.errors import InputError
from gq_dist.graphs.features import Features, Floats
from gq_dist.graphs.limits import MAX_ATTRIBUTE_WIDTH, MAX_MAGNITUDE, MAX_ORDER
from gq_dist.graphs.schema import Schema
from gq_dist.graphs.table import Categories, Column, GraphTable

if TYPE_CHECKING:
    import networkx as nx


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """An n × n matrix of feature vectors: vertices on the diagonal, edges off it.

    `record` holds the raw attribute values. Dense tensors and code graphs have none.
    """

    features: Features
    schema: Schema
    record: GraphTable | None = None
    vertex_names: Categories | None = None

    @classmethod
    def from_dense(cls, tensor: ArrayLike) -> Graph:
        """The graph with exactly these numbers, from shape (n, n) or (n, n, channels)."""
        cells = checked_tensor(tensor)
        schema = Schema.positional(cells.shape[2])
        rows, columns, channels = found = np.nonzero(cells)
        keys = schema.keys[channels]
        return cls(Features.of_one(len(cells), rows, columns, keys, cells[found]), schema)

    @property
    def order(self) -> int:
        return int(self.features.vertex_offsets[1])

    def to_dense(self) -> Floats:
        """Shape (n, n, channels), with all of the schema's channels in its order."""
        entries = self.features
        cells = np.zeros((self.order, self.order, len(self.schema.channels)))
        channels = self.schema.positions(entries.channels)
        np.add.at(cells, (entries.rows, entries.columns, channels), entries.values)
        return cells

    def to_networkx(self) -> nx.Graph:
        """With the raw attributes if there are any, else one attribute a non-zero channel."""
        import networkx as nx

        vertices, edges, directed = self._raw_parts() if self.record else self._channel_parts()
        names = self.vertex_names.tolist() if self.vertex_names else [None] * self.order
        nodes = [i if name in (None, str(i)) else name for i, name in enumerate(names)]
        parallel = len({(i, j) if directed or i < j else (j, i) for i, j, _ in edges}) < len(edges)
        graph = [[nx.Graph, nx.DiGraph], [nx.MultiGraph, nx.MultiDiGraph]][parallel][directed]()
        graph.add_nodes_from(zip(nodes, vertices, strict=True))
        graph.add_edges_from((nodes[i], nodes[j], values) for i, j, values in edges)
        return graph

    def _raw_parts(self) -> _Parts:
        assert self.record is not None
        values = attribute_rows(self.record.edge_columns, len(self.record.edges))
        ends = self.record.edges.tolist()
        edges = [(i, j, row) for (i, j), row in zip(ends, values, strict=True)]
        return (
            attribute_rows(self.record.vertex_columns, self.order),
            edges,
            bool(self.record.directed[0]),
        )

    def _channel_parts(self) -> _Parts:
        entries = self.features
        cells: dict[tuple[int, int], dict[str, Any]] = {}
        for i, j, channel, value in zip(
            entries.rows.tolist(),
            entries.columns.tolist(),
            self.schema.positions(entries.channels).tolist(),
            entries.values.tolist(),
            strict=True,
        ):
            cells.setdefault((i, j), {})[self.schema.channels[channel]] = value
        vertices = [cells.pop((i, i), {}) for i in range(self.order)]
        directed = any(cells.get((j, i)) != cell for (i, j), cell in cells.items())
        edges = [(i, j, cell) for (i, j), cell in cells.items() if directed or i < j]
        return vertices, edges, directed

    def _repr_svg_(self) -> str:
        from gq_dist.drawing import graph_svg

        return graph_svg(self, 240)

    def __repr__(self) -> str:
        return f"Graph(order={self.order}, channels={len(self.schema.channels)})"


_Parts = tuple[list[dict[str, Any]], list[tuple[int, int, dict[str, Any]]], bool]


def attribute_rows(columns: Mapping[str, Column], count: int) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = [{} for _ in range(count)]
    for name, column in columns.items():
        for row, value in zip(rows, column.tolist(), strict=True):
            if isinstance(value, str):
                row[name] = value
            elif value is not None and not np.isnan(value[0]):
                row[name] = value[0] if len(value) == 1 else tuple(value)
    return rows


def checked_tensor(tensor: ArrayLike) -> Floats:
    """A matrix or a tensor as floats of shape (n, n, channels), or an error that says why not."""
    try:
        cells = np.asarray(tensor)
    except ValueError as error:
        raise InputError(f"A graph's array must be rectangular: {error}") from None
    if cells.dtype.kind not in "biuf":
        raise InputError(f"A graph's array must hold real numbers, not {cells.dtype}.")
    if cells.ndim not in (2, 3) or cells.shape[0] != cells.shape[1]:
        raise InputError(f"A graph's array has shape (n, n) or (n, n, d), not {cells.shape}.")
    if len(cells) > MAX_ORDER:
        raise InputError(f"The graph has {len(cells):,} vertices; the limit is {MAX_ORDER:,}.")
    cells = cells if cells.ndim == 3 else cells[..., None]
    if cells.shape[2] > MAX_ATTRIBUTE_WIDTH:
        raise InputError(
            f"The graph has {cells.shape[2]:,} channels; the limit is {MAX_ATTRIBUTE_WIDTH:,}."
        )
    cells = cells.astype(np.float64, copy=False)
    if not np.abs(cells).max(initial=0) <= MAX_MAGNITUDE:
        i, j, channel = np.argwhere(~(np.abs(cells) <= MAX_MAGNITUDE))[0]
        value = "NaN" if np.isnan(cells[i, j, channel]) else cells[i, j, channel]
        raise InputError(
            f"Cell ({i}, {j}) holds {value}; values must be finite and within ±{MAX_MAGNITUDE:g}."
        )
    return cells
