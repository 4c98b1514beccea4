"""Python attribute values as columns of categories or numbers."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import date
from enum import Enum
from functools import partial
from itertools import chain
from numbers import Real
from typing import Any

import numpy as np

from gq_dist.errors import InputError
from gq_dist.graphs.convert.checks import (
    check_attributes,
    check_metadata,
    out_of_range,
    range_problem,
)
from gq_dist.graphs.limits import MAX_ATTRIBUTE_WIDTH
from gq_dist.graphs.naming import why_never_counted
from gq_dist.graphs.ragged import offsets_of
from gq_dist.graphs.table import Categories, Column, Numbers, number_label, vector_label

Place = Callable[[int], str]  # names the graph and the vertex or edge of a row
_LONGEST_LIST = 256
_Value = str | tuple[float, ...] | None


def columns_of(rows: Sequence[Mapping[Any, Any]], place: Place) -> dict[str, Column]:
    """One column for each key that has a value in some row. None is a missing value."""
    columns: dict[str, Column] = {}
    keys = dict.fromkeys(chain.from_iterable(rows))
    check_attributes(len(keys))
    for key in keys:
        values = [row.get(key) for row in rows]
        if (kinds := set(map(type, values))) != {type(None)}:
            columns[str(key)] = _column(str(key), values, kinds, place)
    return columns


def metadata_of(rows: Sequence[Mapping[Any, Any]]) -> dict[str, Categories]:
    """The attributes of whole graphs, as far as they are texts, numbers or short lists of those."""
    keys = dict.fromkeys(chain.from_iterable(rows))
    check_metadata(len(keys))
    columns = {str(k): Categories.of_texts([as_text(row.get(k)) for row in rows]) for k in keys}
    return {name: column for name, column in columns.items() if column.labels}


def as_text(value: Any) -> str:
    """A value as a cell of a table would hold it; empty for one that is missing or too rich."""
    if isinstance(value, np.ndarray):
        value = value.ravel().tolist() if value.size <= _LONGEST_LIST else None
    if isinstance(value, list | tuple):
        flat = len(value) <= _LONGEST_LIST and all(map(np.isscalar, value))
        return ",".join(map(as_text, value)) if flat else ""
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else number_label(float(value))
    return str(value) if np.isscalar(value) or isinstance(value, date | Enum) else ""


def array_column(name: str, arrays: Sequence[Any], counts: Sequence[int], first_id: int) -> Column:
    """From an array for each graph, with a row for each of its vertices or edges, or None."""
    starts = offsets_of(counts)

    def place(row: int) -> str:
        return f"Graph {first_id + np.searchsorted(starts, row, side='right') - 1}"

    for position, (array, count) in enumerate(zip(arrays, counts, strict=True), first_id):
        if (
            array is not None
            and (found := len(array) if isinstance(array, list) or np.ndim(array) else 1) != count
        ):
            raise InputError(f"Graph {position}: {name!r} has {found:,} rows, not {count:,}.")
    blocks = [
        array.reshape(count, -1) if isinstance(array, np.ndarray) else array
        for array, count in zip(arrays, counts, strict=True)
        if count
    ]
    shapes = {
        b.shape[1] if isinstance(b, np.ndarray) and b.dtype.kind in "biuf" else 0 for b in blocks
    }
    if len(shapes) == 1 and 0 < min(shapes) <= MAX_ATTRIBUTE_WIDTH:
        numbers = np.concatenate(blocks, dtype=np.float64)
        return _numbers(numbers, range(len(numbers)), len(numbers), partial(_problem, place, name))
    sizes = filter(None, counts)
    values = [
        v
        for block, n in zip(blocks, sizes, strict=True)
        for v in ([None] * n if block is None else block)
    ]
    return _column(name, values, set(map(type, values)), place)


def _problem(place: Place, name: str, row: int, cause: str) -> InputError:
    return InputError(f"{place(row)}: attribute {name!r} {cause}.")


def _column(name: str, values: list[Any], kinds: set[type], place: Place) -> Column:
    problem = partial(_problem, place, name)
    if kinds <= {str, type(None)}:
        return Categories.of(values)
    if why_never_counted(name):
        return Categories.of(None if value is None else str(value) for value in values)
    if kinds <= {float, np.float64, int, np.int64}:
        with suppress(OverflowError):  # which the slow way reports, with its place
            found = np.array(values, np.float64)[:, None]
            return _numbers(found, range(len(values)), len(values), problem)
    plain: list[_Value] = []
    for row, value in enumerate(values):
        try:
            plain.append(_plain(value))
        except (TypeError, ValueError, OverflowError):
            cause = f"holds {value!r:.60}, which is not a text, a number or a vector of numbers"
            raise problem(row, cause) from None
    vectors = {row: value for row, value in enumerate(plain) if isinstance(value, tuple)}
    if not vectors:
        return Categories.of(map(_label, plain))
    width = len(next(iter(vectors.values())))
    for row, vector in vectors.items():
        if len(vector) != width:
            raise problem(row, f"has {len(vector)} number(s), but {width} elsewhere")
        if not 0 < width <= MAX_ATTRIBUTE_WIDTH:
            raise problem(row, f"has {width:,} numbers; it needs 1 to {MAX_ATTRIBUTE_WIDTH:,}")
    numbers = _numbers(np.array(list(vectors.values())), list(vectors), len(values), problem)
    mixed = any(isinstance(value, str) for value in plain)
    return Categories.of(map(_label, plain)) if mixed else numbers


def _numbers(
    found: Numbers, rows: Sequence[int], count: int, problem: Callable[[int, str], InputError]
) -> Numbers:
    if (bad := out_of_range(found)).any():
        at, component = np.argwhere(bad)[0]
        raise problem(rows[at], range_problem(found[at, component]))
    if len(found) == count:
        return found
    numbers = np.full((count, found.shape[1]), np.nan)
    numbers[rows] = found
    return numbers


def _plain(value: Any) -> _Value:
    if type(value) in (int, float):
        return (float(value),)
    if value is None:
        return None
    if isinstance(value, Enum):
        return value.name
    if isinstance(value, str | bool | np.bool_):
        return str(value)
    if isinstance(value, Real):
        return (float(value),)
    array = np.asarray(value)
    if array.dtype.kind == "U":
        return ",".join(array.ravel().tolist())
    if array.dtype.kind not in "biuf":
        raise TypeError
    return tuple(array.astype(np.float64).ravel().tolist())


def _label(value: _Value) -> str | None:
    return vector_label(value) if isinstance(value, tuple) else value
