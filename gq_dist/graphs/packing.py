"""A few graphs, such as a codebook, as named arrays. Equal graphs give equal bytes."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.features import Features
from gq_dist.graphs.schema import Schema
from gq_dist.graphs.table import Categories, Column, GraphTable

Arrays = Mapping[str, np.ndarray]
_SHAPE = ("edge_offsets", "edges", "directed")


def within(prefix: str, arrays: Arrays) -> dict[str, np.ndarray]:
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def under(prefix: str, arrays: Arrays) -> dict[str, np.ndarray]:
    """The inverse of `within`."""
    start = f"{prefix}."
    return {name.removeprefix(start): a for name, a in arrays.items() if name.startswith(start)}


def pack_batch(graphs: GraphBatch) -> dict[str, np.ndarray]:
    """All but ids and metadata."""
    arrays = graphs.features._asdict()
    if graphs.vertex_names is not None:
        arrays |= within("names", pack_columns({"": graphs.vertex_names}))
    if graphs.positions is not None:
        arrays["positions"] = graphs.positions
    if (table := graphs.table) is not None:
        arrays |= within("raw", {name: getattr(table, name) for name in _SHAPE})
        arrays |= within("raw.vertex", pack_columns(table.vertex_columns))
        arrays |= within("raw.edge", pack_columns(table.edge_columns))
        arrays["raw.origin"] = _as_bytes(table.origin)
    return arrays


def unpack_batch(arrays: Arrays, schema: Schema) -> GraphBatch:
    features = Features(*(arrays[name] for name in Features._fields))
    names: Any = unpack_columns(under("names", arrays)).get("")
    graphs = GraphBatch.from_features(features, schema, names)
    graphs.positions = arrays.get("positions")
    if raw := under("raw", arrays):
        graphs.table = GraphTable(
            features.vertex_offsets,
            raw["edge_offsets"],
            raw["edges"],
            raw["directed"],
            ids=numerals(len(graphs)),
            vertex_columns=unpack_columns(under("vertex", raw)),
            edge_columns=unpack_columns(under("edge", raw)),
            vertex_names=names,
            origin=json.loads(raw["origin"].tobytes()),
        )
    return graphs


def numerals(count: int) -> np.ndarray:
    return np.array(list(map(str, range(count))), object)


def pack_columns(columns: Mapping[str, Column]) -> dict[str, np.ndarray]:
    """Any text can name a column, but not an array, so arrays are numbered."""
    arrays, index = dict[str, np.ndarray](), []
    for number, name in enumerate(sorted(columns)):
        column, labels = columns[name], None
        if isinstance(column, Categories):
            ordered = Categories.of(column.tolist())
            arrays[str(number)], labels = ordered.codes, ordered.labels
        else:
            arrays[str(number)] = column
        index.append([name, labels])
    return arrays | {"index": _as_bytes(index)}


def unpack_columns(arrays: Arrays) -> dict[str, Column]:
    index = json.loads(arrays["index"].tobytes()) if arrays else []
    return {
        name: arrays[str(at)] if labels is None else Categories(arrays[str(at)], tuple(labels))
        for at, (name, labels) in enumerate(index)
    }


def _as_bytes(value: Any) -> np.ndarray:
    return np.frombuffer(json.dumps(value).encode(), np.uint8)
