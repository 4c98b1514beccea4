"""Rows of edges, and perhaps of vertices and of graphs, as a table of graphs."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from gq_dist.errors import InputError
from gq_dist.formats.edges.rows import (
    FAULT,
    SOURCE,
    TARGET,
    Rows,
    categories,
    filled,
    names_too_many,
)
from gq_dist.formats.interface import TOO_MANY, Parsed, Rejected, too_large
from gq_dist.formats.pieces import without
from gq_dist.formats.tables.cells import whole_number
from gq_dist.graphs.convert.checks import as_ids
from gq_dist.graphs.convert.direction import as_edge_list
from gq_dist.graphs.limits import MAX_ORDER
from gq_dist.graphs.ragged import Integers, offsets_of, owners
from gq_dist.graphs.table import Categories, GraphTable


def built(
    ids: Sequence[str],
    edges: Rows,
    vertices: Rows | None,
    graphs: Rows | None,
    about_graphs: Collection[str],
    directed: bool | None,
) -> Parsed:
    """`about_graphs` names the columns of edges or vertices that describe their whole graph."""
    metadata: dict[str, Categories] = {}
    edges = _without_giants(edges)
    vertices = None if vertices is None else _without_giants(vertices)
    for rows in (r for r in (graphs, vertices, edges) if r is not None):
        _reject_faulty(rows)
        for name in rows.names if rows is graphs else [n for n in rows.names if n in about_graphs]:
            metadata.setdefault(name, _of_graphs(rows, name, len(ids)))
    table, listed = _structure(
        len(ids),
        edges,
        None if vertices is None else vertices.where(filled(vertices[SOURCE])),
        about_graphs,
    )
    table = replace(table, ids=as_ids(ids), metadata=metadata)
    if not directed:
        table, doubtful = as_edge_list(table)
        for graph in np.flatnonzero(doubtful).tolist() if directed is None else ():
            if graph not in edges.faults:
                raise InputError(
                    f"{listed.place(int(np.searchsorted(listed.graph, graph)))}: graph "
                    f"{ids[graph]!r} lists some pairs in both directions, but is not symmetric. "
                    "Add --directed, or --undirected if each row is an edge of its own."
                )
    return without(table, edges.faults)


def _reject_faulty(rows: Rows) -> None:
    causes = rows[FAULT].fill_null("")
    rows.reject(filled(causes), lambda row: causes[row].as_py())


def _without_giants(rows: Rows) -> Rows:
    """Sorting the names of a graph that is far too large would take long."""
    kept, offsets = np.ones(len(rows), np.bool_), offsets_of(np.bincount(rows.graph))
    for graph in np.flatnonzero(np.diff(offsets) > 4 * MAX_ORDER).tolist():
        own = slice(*offsets[graph : graph + 2].tolist())
        if names_too_many(rows.table[own]):
            rows.faults.setdefault(graph, Rejected(rows.place(own.start), TOO_MANY))
            kept[own] = False
    return rows.where(kept)


def _reject_giants(rows: Rows, orders: Integers) -> None:
    rows.reject((orders > MAX_ORDER)[rows.graph], lambda row: too_large(orders[rows.graph[row]]))


def _of_graphs(rows: Rows, name: str, graphs: int) -> Categories:
    found = categories(rows[name])
    given = found.codes >= 0
    codes = np.full(graphs, -1, np.int32)
    codes[rows.graph[given]] = found.codes[given]
    for row in np.flatnonzero(given & (codes[rows.graph] != found.codes))[:1].tolist():
        raise InputError(
            f"{rows.place(row)}: {name!r} has two values in one graph, but above it described "
            f"whole graphs. If it is an attribute, name it 'edge_{name}' or 'vertex_{name}'."
        )
    return Categories(codes, found.labels)


def _structure(
    graphs: int, edges: Rows, vertices: Rows | None, skipped: Collection[str]
) -> tuple[GraphTable, Rows]:
    """The graphs with every row as an arc, and those rows."""
    has_source, has_target = filled(edges[SOURCE]), filled(edges[TARGET])
    edges.reject(has_target & ~has_source, lambda _: "the edge has no source")
    owner = [edges.graph, edges.graph]
    texts = [edges[SOURCE], edges[TARGET]]
    if vertices is not None:
        owner, texts = [*owner, vertices.graph], [*texts, vertices[SOURCE]]
    names = _in_order(categories(pa.concat_arrays(texts)))
    width = len(names.labels) + 1
    keys = np.where(names.codes >= 0, np.concatenate(owner) * width + names.codes, -1)
    ends, own = keys[: 2 * len(edges)].reshape(2, -1), keys[2 * len(edges) :]
    if vertices is None:
        own = np.unique(ends[ends >= 0])
    offsets = offsets_of(np.bincount(own // width, minlength=graphs))
    numbers = _numbers(ends, own, edges, vertices, lambda key: names.labels[key % width])
    _reject_giants(edges if vertices is None else vertices, np.diff(offsets))
    is_edge = np.minimum(*numbers) >= 0
    listed = edges.where(is_edge)
    codes = (own % width).astype(np.int32)
    positions = np.arange(len(own)) - offsets[owners(offsets)]
    by_position = [int(n) if n.isdecimal() and str(int(n[:9])) == n else -1 for n in names.labels]
    table = GraphTable(
        offsets,
        offsets_of(np.bincount(listed.graph, minlength=graphs)),
        np.ascontiguousarray((numbers[:, is_edge] - offsets[listed.graph]).T, np.int32),
        np.ones(graphs, np.bool_),
        as_ids([""] * graphs),
        {}
        if vertices is None
        else vertices.attributes([n for n in vertices.names if n not in skipped]),
        listed.attributes([name for name in listed.names if name not in skipped]),
        None
        if (np.array(by_position)[codes] == positions).all()
        else Categories(codes, names.labels),
    )
    return table, listed


def _in_order(names: Categories) -> Categories:
    """Whole numbers by their value and then the rest, so that the order of rows decides nothing."""
    labels = [whole_number(label) or label for label in names.labels]
    ordered = sorted(set(labels), key=lambda n: (0, len(n), n) if n.isdecimal() else (1, 0, n))
    code = {label: at for at, label in enumerate(ordered)}
    codes = names.lookup([code[label] for label in labels], -1).astype(np.int32)
    return Categories(codes, tuple(ordered))


def _numbers(
    ends: Integers, own: Integers, edges: Rows, vertices: Rows | None, name: Callable[[int], str]
) -> Integers:
    """For each end, its row among the vertices, or -1."""
    order = np.argsort(own, kind="stable")
    ranked = np.append(own[order], -2)
    if vertices is not None:
        repeated = np.zeros(len(own), np.bool_)
        repeated[order[1:]] = ranked[1:-1] == ranked[:-2]
        vertices.reject(repeated, lambda row: f"two vertices have the id {name(own[row])!r:.60}")
    at = np.searchsorted(ranked[:-1], ends)
    known = ranked[at] == ends
    unknown = np.where(known, -1, ends).max(axis=0)
    edges.reject(
        unknown >= 0, lambda row: f"an edge ends at {name(unknown[row])!r:.60}, which is no vertex"
    )
    return np.where(known, np.append(order, -1)[at], -1)
