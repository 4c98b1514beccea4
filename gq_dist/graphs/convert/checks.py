"""Checks and defaults that every converter shares."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import numpy as np

from gq_dist.errors import InputError
from gq_dist.graphs.limits import MAX_ATTRIBUTES, MAX_MAGNITUDE, MAX_METADATA, MAX_ORDER
from gq_dist.graphs.table import Numbers, Texts


def check_order(order: int) -> None:
    if order > MAX_ORDER:
        raise InputError(f"The graph has {order:,} vertices; the limit is {MAX_ORDER:,}.")


def check_count(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(f"There are {count:,} {what}; the limit is {limit:,}.")


def check_attributes(count: int) -> None:
    check_count(count, MAX_ATTRIBUTES, "named attributes, where one vector might do")


def check_metadata(count: int) -> None:
    check_count(count, MAX_METADATA, "columns of metadata")


def out_of_range(values: Numbers) -> np.ndarray:
    """True for NaN, infinity and values past the limit."""
    return ~(np.abs(values) <= MAX_MAGNITUDE)


def range_problem(value: float) -> str:
    shown = "NaN" if np.isnan(value) else value
    return f"holds {shown}; values must be finite and within ±{MAX_MAGNITUDE:g}"


@contextmanager
def about_graph(position: int) -> Iterator[None]:
    """Say which graph an error is about."""
    try:
        yield
    except InputError as error:
        raise InputError(f"Graph {position}: {error}") from None


def as_ids(names: Iterable[object]) -> Texts:
    return np.array(list(map(str, names)), object)
