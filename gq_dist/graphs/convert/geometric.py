"""PyTorch Geometric's `Data` objects as a table. They are known by their shape, not their class."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gq_dist.errors import InputError
from gq_dist.graphs.convert.checks import about_graph, as_ids, check_order
from gq_dist.graphs.convert.columns import array_column, as_text, metadata_of
from gq_dist.graphs.ragged import Integers, offsets_of, owners
from gq_dist.graphs.table import Categories, Column, Domain, GraphTable

_STRUCTURE = {"edge_index", "num_nodes", "batch", "ptr", "face", "name"}
_ALWAYS: dict[str, Domain] = {"x": "vertex", "pos": "vertex", "z": "vertex", "weight": "edge"}
_NAMES = {"z": "atomic_number", "edge_weight": "weight"}
_FEATURES = ("x", "edge_attr")


def is_data(candidate: object) -> bool:
    return all(hasattr(type(candidate), name) for name in ("to_dict", "num_nodes", "num_edges"))


def is_data_batch(candidate: object) -> bool:
    return is_data(candidate) and hasattr(type(candidate), "to_data_list")


def geometric_table(graphs: Sequence[Any], first_id: int) -> GraphTable:
    found, orders, arcs = [], [], []
    for position, data in enumerate(graphs, first_id):
        with about_graph(position):
            found.append(_fields(data))
            orders.append(int(data.num_nodes or 0))
            arcs.append(_arcs(found[-1].get("edge_index"), orders[-1]))
    counts: dict[Domain, list[int]] = {"vertex": orders, "edge": list(map(len, arcs))}
    keys = [k for k in dict.fromkeys(k for fields in found for k in fields) if k not in _STRUCTURE]
    domains = {key: _domain(key, [fields.get(key) for fields in found], counts) for key in keys}
    columns: dict[Domain, dict[str, Column]] = {"vertex": {}, "edge": {}}
    for key, domain in domains.items():
        if domain and key != "y" and not key.endswith("mask"):  # targets and splits never count
            values = [fields.get(key) for fields in found]
            columns[domain] |= _columns(key, values, counts[domain], first_id)
    table = GraphTable(
        offsets_of(orders),
        offsets_of(counts["edge"]),
        np.concatenate(arcs),
        np.ones(len(found), np.bool_),
        as_ids(as_text(fields.get("name")) or i for i, fields in enumerate(found, first_id)),
        columns["vertex"],
        columns["edge"],
        metadata=metadata_of([{k: f.get(k) for k in keys if not domains[k]} for f in found]),
    )
    return _folded(table)


def _fields(data: Any) -> dict[str, Any]:
    if hasattr(type(data), "to_homogeneous"):
        raise InputError("It has several types of vertex; pass its to_homogeneous().")
    fields = data.to_dict()
    if "edge_index" not in fields and fields.keys() & {"adj", "adj_t"}:
        raise InputError("It has a sparse adjacency matrix; gq needs its edge_index.")
    return {key: _array(value) for key, value in fields.items()}


def _array(value: Any) -> Any:
    if not hasattr(value, "detach"):
        return value
    tensor = value.detach().cpu().to_dense()
    return (tensor.double() if tensor.is_floating_point() else tensor).numpy()


def _arcs(index: Any, order: int) -> NDArray[np.int32]:
    check_order(order)
    ends = np.zeros((2, 0), np.int32) if index is None else np.asarray(index)
    if ends.size and (ends.shape != (2, ends.size // 2) or ends.dtype.kind not in "iu"):
        raise InputError(f"Its edge_index must be whole numbers of shape (2, m), not {ends.shape}.")
    if ends.size and not 0 <= ends.min() <= ends.max() < order:
        raise InputError(f"Its edge_index names a vertex that is not among its {order:,}.")
    return ends.reshape(2, -1).T.astype(np.int32)


def _domain(key: str, values: list[Any], counts: dict[Domain, list[int]]) -> Domain | None:
    """What a field describes, going by its name or else its length; None for the whole graph."""
    if key in _ALWAYS or key.startswith(("edge", "node")):
        return _ALWAYS.get(key, "edge" if key.startswith("edge") else "vertex")
    lengths = [
        (at, len(value) if isinstance(value, list) or np.ndim(value) else -1)
        for at, value in enumerate(values)
        if value is not None
    ]
    if all(length == 1 for _, length in lengths):
        return None
    return next((d for d, n in counts.items() if all(n[at] == k for at, k in lengths)), None)


def _columns(key: str, values: list[Any], counts: list[int], first_id: int) -> dict[str, Column]:
    """Features that are whole numbers are categories, as an embedding layer takes them."""
    column = array_column(key, values, counts, first_id)
    if key not in _FEATURES or isinstance(column, Categories):
        return {_NAMES.get(key, key): column}
    kinds = {
        np.asarray(v).dtype.kind for v, n in zip(values, counts, strict=True) if n and v is not None
    }
    if not kinds <= set("iu"):
        return {"attribute": column}
    if column.shape[1] == 1:
        return {"label": column}
    return {f"label_{i}": column[:, [i]] for i in range(column.shape[1])}


def _folded(table: GraphTable) -> GraphTable:
    """A graph is undirected if its arcs pair up, each with a reverse that has the same values."""
    graphs, (tails, heads) = owners(table.edge_offsets), table.edges.T
    values = [
        column.codes[:, None]
        if isinstance(column, Categories)
        else np.nan_to_num(column, nan=np.inf)
        for column in table.edge_columns.values()
    ]
    rows = np.column_stack([graphs, np.minimum(tails, heads), np.maximum(tails, heads), *values])
    order = np.lexsort(rows.T)
    starts = np.flatnonzero(
        np.append(True, (rows[order[1:]] != rows[order[:-1]]).any(axis=1))[: len(rows)]
    )
    balances = np.add.reduceat(np.sign(heads - tails)[order], starts)
    directed = np.bincount(graphs[order[starts[balances != 0]]], minlength=len(table)) > 0
    kept: Integers = np.flatnonzero(directed[graphs] | (tails <= heads))
    return replace(
        table,
        edge_offsets=offsets_of(np.bincount(graphs[kept], minlength=len(table))),
        edges=table.edges[kept],
        directed=directed,
        edge_columns={name: column[kept] for name, column in table.edge_columns.items()},
    )
