"""Any number of objects in memory, converted a few at a time."""

from collections.abc import Iterable, Iterator, Sized
from typing import Any

import numpy as np

from gq_dist.errors import InputError
from gq_dist.formats.interface import Parsed, Rejected
from gq_dist.graphs.convert.objects import as_given, each_graph, joined
from gq_dist.graphs.table import GraphTable

PIECE_GRAPHS = 4096
_PIECE_SIZE = 1 << 16  # vertices, roughly
_CELLS_FOR_A_VERTEX = 32


def parsed_objects(graphs: Any, tensors: bool, strict: bool) -> Iterator[Parsed]:
    """An object that is no usable graph is rejected, as a record of a file would be."""
    if isinstance(graphs, np.ndarray) and graphs.dtype != object and graphs.ndim not in (3, 4):
        as_given(graphs)  # which says what shape it needs
    first = 0
    for group in _groups(each_graph(graphs)):
        try:
            table, rejected = as_given(group, tensors, first, smiles=True), list[Rejected]()
            positions = list(range(len(group)))
        except InputError:
            if strict:
                raise
            table, positions, rejected = _one_by_one(group, tensors, first)
        unnamed = [
            p if name == str(first + p) else -1
            for name, p in zip(table.ids, positions, strict=True)
        ]
        yield Parsed(table, np.array(unnamed, np.int64), rejected)
        first += len(group)


def _one_by_one(
    group: list[Any], tensors: bool, first: int
) -> tuple[GraphTable, list[int], list[Rejected]]:
    tables, positions, rejected = [], [], []
    for position, item in enumerate(group):
        try:
            tables.append(as_given([item], tensors, first + position, smiles=True))
            positions.append(position)
        except InputError as error:
            place, _, reason = str(error).partition(": ")
            rejected.append(Rejected(place, reason.rstrip(".")))
    return joined(tables), positions, rejected


def _groups(graphs: Iterable[Any]) -> Iterator[list[Any]]:
    group, size = [], 0
    for graph in graphs:
        group.append(graph)
        size += _size(graph)
        if len(group) == PIECE_GRAPHS or size >= _PIECE_SIZE:
            yield group
            group, size = [], 0
    if group:
        yield group


def _size(graph: Any) -> int:
    if isinstance(cells := getattr(graph, "size", None), int):  # an array, dense or sparse
        return cells // _CELLS_FOR_A_VERTEX
    return getattr(graph, "num_nodes", None) or (len(graph) if isinstance(graph, Sized) else 0)
