"""A table as one record of plain values for each graph."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from gq_dist.graphs.table import Categories, Column, GraphTable, Origin

Values = dict[str, Any]  # texts, floats and lists of floats; a missing value has no key
_GRAPHS_AT_ONCE = 1024


class Record(NamedTuple):
    id: str
    origin: Origin
    directed: bool
    names: list[str] | None  # if the vertices have names that differ
    vertices: list[Values]
    edges: list[tuple[int, int, Values]]
    metadata: dict[str, str]  # every column, with the empty text where a value is missing


def records_of(table: GraphTable) -> Iterator[Record]:
    for start in range(0, len(table), _GRAPHS_AT_ONCE):
        yield from _records(table.take(np.arange(start, min(start + _GRAPHS_AT_ONCE, len(table)))))


def _records(table: GraphTable) -> Iterator[Record]:
    vertex_offsets, edge_offsets = table.vertex_offsets.tolist(), table.edge_offsets.tolist()
    vertices = _rows(table.vertex_columns, vertex_offsets[-1])
    edge_values = _rows(table.edge_columns, edge_offsets[-1])
    edges = [(i, j, row) for (i, j), row in zip(table.edges.tolist(), edge_values, strict=True)]
    names = [] if table.vertex_names is None else table.vertex_names.tolist()
    metadata = {name: column.tolist() for name, column in table.metadata.items()}
    for g in range(len(table)):
        own = slice(*vertex_offsets[g : g + 2])
        given = [name for name in names[own] if name is not None]
        yield Record(
            table.ids[g],
            table.origin,
            bool(table.directed[g]),
            given if given and len(set(given)) == own.stop - own.start else None,
            vertices[own],
            edges[edge_offsets[g] : edge_offsets[g + 1]],
            {name: column[g] or "" for name, column in metadata.items()},
        )


def _rows(columns: Mapping[str, Column], count: int) -> list[Values]:
    rows: list[Values] = [{} for _ in range(count)]
    for name, column in columns.items():
        if isinstance(column, Categories):
            present, values = column.codes >= 0, column.tolist()
        else:
            present = ~np.isnan(column[:, 0])
            values = (column[:, 0] if column.shape[1] == 1 else column).tolist()
        for row in np.flatnonzero(present).tolist():
            rows[row][name] = values[row]
    return rows
