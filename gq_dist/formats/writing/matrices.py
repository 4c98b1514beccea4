"""Graphs on one set of vertices as matrices of their edge weights, or as tensors."""

from collections.abc import Iterable
from itertools import chain
from typing import IO, Any, NamedTuple

import numpy as np

from gq_dist.errors import InputError
from gq_dist.formats.writing.cells import write_rows
from gq_dist.formats.writing.records import Record
from gq_dist.graphs.convert.arrays import WEIGHT_COLUMN
from gq_dist.graphs.features import Floats
from gq_dist.graphs.schema import TENSOR_COLUMN

_ANY_GRAPH = "A .graphml or .json file holds any graphs."


class _Stack(NamedTuple):
    matrices: Floats
    ids: list[str]
    names: list[str] | None


def write_npy(records: Iterable[Record], file: IO[bytes]) -> None:
    np.save(file, _stack(records).matrices, allow_pickle=False)


def write_npz(records: Iterable[Record], file: IO[bytes]) -> None:
    arrays: Any = {name: v for name, v in _stack(records)._asdict().items() if v is not None}
    np.savez_compressed(file, **arrays)


def write_table(records: Iterable[Record], file: IO[bytes]) -> None:
    matrices, _, names = _stack(records)
    if len(matrices) > 1 or matrices.ndim > 3:
        raise InputError(
            "A .csv file holds molecules, or one matrix. Write .csv.zip for one file a matrix, "
            f"or .npz for a stack. {_ANY_GRAPH}"
        )
    rows = matrices[0].tolist()
    if names is not None:
        rows = [["", *names], *([name, *row] for name, row in zip(names, rows, strict=True))]
    write_rows(rows, file)


def _stack(records: Iterable[Record]) -> _Stack:
    """Rows follow the first graph's vertices, which the others match by name or by position."""
    remaining = iter(records)
    first = next(remaining)
    places = {name: place for place, name in enumerate(first.names or ())}
    matrices, ids = [], []
    for record in chain([first], remaining):
        if len(record.vertices) != len(first.vertices) or set(record.names or ()) != set(places):
            raise InputError(
                f"Graphs {first.id} and {record.id} have different vertices, so they are no stack "
                f"of matrices. {_ANY_GRAPH}"
            )
        matrix = _matrix(record)
        if record.names:
            order = np.argsort([places[name] for name in record.names])
            matrix = matrix[np.ix_(order, order)]
        matrices.append(matrix)
        ids.append(record.id)
    return _Stack(np.stack(matrices), ids, first.names)


def _matrix(record: Record) -> Floats:
    """Parallel edges add up."""
    order = len(record.vertices)
    if record.origin == "tensor":
        diagonal = np.array([values[TENSOR_COLUMN] for values in record.vertices])
        name, cells = TENSOR_COLUMN, np.zeros((order, order, diagonal.size // max(order, 1)))
        cells[range(order), range(order)] = diagonal.reshape(order, cells.shape[2])
    else:
        name, cells = _weight_name(record), np.zeros((order, order))
    for i, j, values in record.edges:
        cells[i, j] += values.get(name, 1.0)
        if not record.directed:
            cells[j, i] = cells[i, j]
    return cells


def _weight_name(record: Record) -> str:
    found = {name: type(value) for *_, values in record.edges for name, value in values.items()}
    numbers = [name for name, kind in found.items() if kind is float]
    if WEIGHT_COLUMN in numbers or not found:
        return WEIGHT_COLUMN
    if len(numbers) != 1:
        raise InputError(
            f"A matrix holds one number for each edge, and those of graph {record.id} have "
            f"{', '.join(map(repr, found))}. {_ANY_GRAPH}"
        )
    return numbers[0]
