"""networkx graphs as a table."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from gq_dist.graphs.convert.checks import about_graph, as_ids, check_order
from gq_dist.graphs.convert.columns import as_text, columns_of, metadata_of
from gq_dist.graphs.limits import MAX_ORDER
from gq_dist.graphs.table import Categories, GraphTable

if TYPE_CHECKING:
    import networkx as nx


def network_table(graphs: Sequence[nx.Graph], first_id: int) -> GraphTable:
    """Vertices are numbered in each graph's node order. Parallel edges stay separate rows."""
    vertex_offsets, edge_offsets = [0], [0]
    nodes: list[Any] = []
    vertex_values: list[dict] = []
    ends: list[int] = []
    edge_values: list[dict] = []
    named = False
    for position, graph in enumerate(graphs, first_id):
        if len(graph) > MAX_ORDER:
            with about_graph(position):
                check_order(len(graph))
        keys = list(graph)
        named = named or keys != list(range(len(keys)))
        nodes += keys
        vertex_values += [values for _, values in graph.nodes(data=True)]
        number = {key: i for i, key in enumerate(keys)}
        for source, target, values in graph.edges(data=True):
            ends += number[source], number[target]
            edge_values.append(values)
        vertex_offsets.append(len(nodes))
        edge_offsets.append(len(edge_values))

    def vertex_place(row: int) -> str:
        return f"Graph {first_id + bisect_right(vertex_offsets, row) - 1}, vertex {nodes[row]!r}"

    def edge_place(row: int) -> str:
        owner = bisect_right(edge_offsets, row) - 1
        pair = tuple(nodes[vertex_offsets[owner] + end] for end in ends[2 * row : 2 * row + 2])
        return f"Graph {first_id + owner}, edge {pair!r}"

    attributes = [dict(graph.graph) for graph in graphs]
    return GraphTable(
        np.array(vertex_offsets, np.int64),
        np.array(edge_offsets, np.int64),
        np.array(ends, np.int32).reshape(-1, 2),
        np.array([graph.is_directed() for graph in graphs], np.bool_),
        as_ids(_popped_id(values) or i for i, values in enumerate(attributes, first_id)),
        columns_of(vertex_values, vertex_place),
        columns_of(edge_values, edge_place),
        Categories.of(map(str, nodes)) if named else None,
        metadata_of(attributes),
    )


def _popped_id(attributes: dict[Any, Any]) -> str:
    """An id is chosen over a name, which is then metadata."""
    return as_text(attributes.pop("id", None)) or as_text(attributes.pop("name", None))
