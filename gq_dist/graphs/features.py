"""Graphs as sparse matrices of feature vectors, and how a schema makes them from raw values."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gq_dist.callbacks import call
from gq_dist.errors import InputError
from gq_dist.graphs.kinds import required_numbers
from gq_dist.graphs.limits import MAX_MAGNITUDE
from gq_dist.graphs.ragged import Integers, join_offsets, offsets_of, owners, select
from gq_dist.graphs.schema import Attribute, Schema, channel_key
from gq_dist.graphs.table import Categories, Column, GraphTable

Floats = NDArray[np.float64]


class Features(NamedTuple):
    """The non-zero entries `x[row, column, channel]` of many graphs, in the input's numbering.

    Entries come in any order within a graph, and repeated ones add up.
    """

    vertex_offsets: Integers
    entry_offsets: Integers
    rows: NDArray[np.int32]
    columns: NDArray[np.int32]
    channels: Integers
    values: Floats

    @classmethod
    def of_one(
        cls, order: int, rows: ArrayLike, columns: ArrayLike, channels: ArrayLike, values: ArrayLike
    ) -> Features:
        numbers = np.array(values, np.float64)
        return cls(
            np.array([0, order], np.int64),
            np.array([0, len(numbers)], np.int64),
            np.array(rows, np.int32),
            np.array(columns, np.int32),
            np.array(channels, np.int64),
            numbers,
        )

    @classmethod
    def concatenate(cls, parts: Sequence[Features]) -> Features:
        if not parts:
            return cls.of_one(0, [], [], [], []).take([])
        vertex_offsets, entry_offsets, *entries = zip(*parts, strict=True)
        return cls(
            join_offsets(list(vertex_offsets)),
            join_offsets(list(entry_offsets)),
            *map(np.concatenate, entries),
        )

    @property
    def orders(self) -> Integers:
        return self.vertex_offsets[1:] - self.vertex_offsets[:-1]

    def take(self, graphs: ArrayLike) -> Features:
        chosen = np.asarray(graphs, np.int64)
        offsets, entries = select(self.entry_offsets, chosen)
        return Features(
            offsets_of(self.vertex_offsets[chosen + 1] - self.vertex_offsets[chosen]),
            offsets,
            self.rows[entries],
            self.columns[entries],
            self.channels[entries],
            self.values[entries],
        )


def featurize(table: GraphTable, schema: Schema) -> tuple[Features, Schema]:
    """The features of `table`, and `schema` with a channel for each label that is new to it."""
    graph_of_vertex, graph_of_edge = owners(table.vertex_offsets), owners(table.edge_offsets)
    numbers = np.arange(len(graph_of_vertex)) - table.vertex_offsets[graph_of_vertex]
    numbers = numbers.astype(np.int32)
    sources, targets = table.edges.T
    mirrored = ~table.directed[graph_of_edge] & (sources != targets)
    nothing = graph_of_vertex[:0], numbers[:0], numbers[:0], graph_of_vertex[:0], np.zeros(0)
    parts: list[tuple[NDArray[Any], ...]] = [nothing]
    attributes = []
    for attribute in schema.attributes:
        column = column_for(table, attribute)
        attributes.append(_extended(attribute, column, schema))
        at, keys, values = _entries(attribute, column)
        if attribute.weight != 1:
            values = values * np.sqrt(attribute.weight)
        if attribute.domain == "vertex":
            parts.append((graph_of_vertex[at], numbers[at], numbers[at], keys, values))
        else:
            parts.append((graph_of_edge[at], sources[at], targets[at], keys, values))
            back = mirrored[at]
            at = at[back]
            parts.append((graph_of_edge[at], targets[at], sources[at], keys[back], values[back]))
    graphs, *entries = map(np.concatenate, zip(*parts, strict=True))
    by_graph = np.argsort(graphs, kind="stable")
    features = Features(
        np.array(table.vertex_offsets, np.int64),
        offsets_of(np.bincount(graphs, minlength=len(table))),
        *(entry[by_graph] for entry in entries),
    )
    if all(new is old for new, old in zip(attributes, schema.attributes, strict=True)):
        return features, schema
    return features, replace(schema, attributes=tuple(attributes))


def column_for(table: GraphTable, attribute: Attribute) -> Column:
    """The raw values that `attribute` reads, checked against what it expects."""
    count = int(table.offsets(attribute.domain)[-1])
    column = table.columns(attribute.domain).get(attribute.name)
    named = f"{attribute.domain} attribute {attribute.name!r}"
    if attribute.kind == "presence":
        return np.ones((count, 1))
    if column is None or count == 0:
        if count and not (attribute.optional or attribute.kind == "weight"):
            found = ", ".join(map(repr, table.columns(attribute.domain))) or "none"
            raise InputError(f"The schema needs the {named}; these graphs have {found}.")
        if attribute.kind == "category":
            return Categories(np.full(count, -1, np.int32), ())
        return np.full((count, attribute.width), np.nan)
    if attribute.kind == "category":
        return Categories.of_column(column)
    column = required_numbers(column, attribute.width, named)
    if column.shape[1] != attribute.width and attribute.kind != "tensor":
        raise InputError(
            f"The {named} has {column.shape[1]} number(s) here and {attribute.width} in the schema."
        )
    return column


def _extended(attribute: Attribute, column: Column, schema: Schema) -> Attribute:
    if not isinstance(column, Categories):
        wider = column.shape[1] > attribute.width
        return replace(attribute, width=column.shape[1]) if wider else attribute
    used = np.bincount(column.codes + 1, minlength=len(column.labels) + 1).tolist()
    spoken_for = {attribute.baseline, *dict(attribute.vectors)}
    new = [
        label
        for label, count in zip(column.labels, used[1:], strict=True)
        if count
        and label not in spoken_for
        and attribute.label_channel(label) not in schema.channel_set
    ]
    optional = attribute.optional or used[0] > 0
    if not new and optional == attribute.optional:
        return attribute
    return replace(attribute, labels=attribute.labels + tuple(sorted(new)), optional=optional)


def _entries(attribute: Attribute, column: Column) -> tuple[Integers, Integers, Floats]:
    """The non-zero features of a column: its rows, their channel keys, and their values."""
    if isinstance(column, Categories):
        return _label_entries(attribute, column)
    if attribute.function:
        return _dense_entries(_mapped(attribute, column), attribute.mapped_channels)
    if attribute.kind == "number":
        column = (column - np.array(attribute.centre)) * attribute.scale
    column = np.where(np.isnan(column), float(attribute.kind == "weight"), column)
    return _dense_entries(column, replace(attribute, width=column.shape[1]).channels)


def _dense_entries(cells: Floats, channels: list[str]) -> tuple[Integers, Integers, Floats]:
    rows, components = np.nonzero(cells)
    keys = np.array([channel_key(name) for name in channels], np.int64)
    return rows, keys[components], cells[rows, components]


def _label_entries(attribute: Attribute, column: Categories) -> tuple[Integers, Integers, Floats]:
    vectors = dict(attribute.vectors)
    keys = column.lookup(
        [
            0
            if label == attribute.baseline or label in vectors
            else channel_key(attribute.label_channel(label))
            for label in column.labels
        ],
        missing=channel_key(attribute.label_channel(None)),
    )
    rows = np.flatnonzero(keys)
    one_hot = rows, keys[rows], np.ones(len(rows))
    if not vectors:
        return one_hot
    zero = (0.0,) * attribute.mapped_width
    cells = np.array([*(vectors.get(label, zero) for label in column.labels), zero])[column.codes]
    mapped = _dense_entries(cells, attribute.mapped_channels)
    return tuple(map(np.concatenate, zip(one_hot, mapped, strict=True)))  # type: ignore[return-value]


def _mapped(attribute: Attribute, column: Floats) -> Floats:
    assert attribute.function is not None
    cells = np.zeros((len(column), attribute.mapped_width))
    for row in np.flatnonzero(~np.isnan(column[:, 0])):
        value = column[row, 0].item() if attribute.width == 1 else column[row].copy()
        cells[row] = feature_vector(attribute, attribute.function, value, attribute.mapped_width)
    return cells


def feature_vector(attribute: Attribute, function: Any, value: Any, width: int | None) -> Floats:
    """What a user's feature map gives for one value, checked."""
    role = f"The feature map of {attribute.name!r}"
    result = call(role, function, value)
    try:
        vector = np.atleast_1d(np.asarray(result, np.float64))
    except (TypeError, ValueError):
        vector = np.array([np.nan])
    if vector.shape != (width or vector.size or 1,) or not (np.abs(vector) <= MAX_MAGNITUDE).all():
        raise InputError(
            f"{role} gives {result!r:.80} for {value!r}; it must give "
            f"{width or 'one or more'} finite number(s)."
        )
    return vector
