"""One-dimensional arrays whose values stay on disk until they are asked for."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from gq_dist.graphs.ragged import Integers


class LazyArray(ABC):
    """A subclass gives `dtype`, `__len__` and `_read`.

    Indexing gives one value or a NumPy array, and `np.asarray` reads everything.
    """

    dtype: np.dtype[Any]
    block = 1 << 16  # values in memory at once while iterating
    ndim = 1

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def _read(self, start: int, stop: int) -> NDArray[Any]:
        """The values of a range that is within bounds and not empty."""

    def _take(self, rows: Integers) -> NDArray[Any]:
        """The values of rows that are within bounds, in any order. Each block is read once."""
        values = np.empty(len(rows), self.dtype)
        for _, wanted in by_block(rows, self.block):
            start, stop = int(rows[wanted].min()), int(rows[wanted].max()) + 1
            values[wanted] = self._read(start, stop)[rows[wanted] - start]
        return values

    @property
    def shape(self) -> tuple[int]:
        return (len(self),)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, int | np.integer):
            row = checked_row(index, len(self))
            return self._read(row, row + 1)[0]
        rows = checked_rows(index, len(self))
        if not len(rows):
            return np.empty(0, self.dtype)
        return self._read(rows.start, rows.stop) if isinstance(rows, range) else self._take(rows)

    def __iter__(self) -> Iterator[Any]:
        for start in range(0, len(self), self.block):
            yield from self[start : start + self.block]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("A lazy array cannot be read without a copy.")
        return np.asarray(self[:], dtype)

    def tolist(self) -> list[Any]:
        return self[:].tolist()

    # Without these, `labels == 3` would silently be False.
    def __eq__(self, other: object) -> Any:
        return self[:] == other

    def __ne__(self, other: object) -> Any:
        return self[:] != other

    def __repr__(self) -> str:
        shown = ", ".join(map(repr, self[:5].tolist())) + (", ..." if len(self) > 5 else "")
        return f"{type(self).__name__}([{shown}], length={len(self):,})"


def checked_row(index: Any, length: int) -> int:
    row = operator.index(index)
    if not -length <= row < length:
        raise IndexError(f"index {row} is out of range for length {length}")
    return row % length


def checked_rows(index: Any, length: int) -> range | Integers:
    """The rows that a slice, integers or a mask choose; a range if they are consecutive."""
    if isinstance(index, slice):
        start, stop, step = index.indices(length)
        return range(start, max(start, stop)) if step == 1 else np.arange(start, stop, step)
    rows = np.asarray(index)
    if rows.dtype == np.bool_ and rows.shape == (length,):
        rows = np.flatnonzero(rows)
    if rows.shape == (0,):
        return range(0)
    if rows.ndim != 1 or rows.dtype.kind not in "iu":
        raise IndexError(f"an index is an integer, a slice, integers, or a mask of length {length}")
    for extreme in (rows.min(), rows.max()):
        checked_row(extreme, length)
    rows = rows.astype(np.int64) % length
    return range(rows[0], rows[-1] + 1) if (np.diff(rows) == 1).all() else rows


def by_block(rows: Integers, size: int) -> Iterator[tuple[int, Integers]]:
    """Each block of `size` rows that is touched, and where in `rows` its rows stand."""
    if not len(rows):
        return
    blocks = rows // size
    order = np.argsort(blocks, kind="stable")
    for wanted in np.split(order, np.flatnonzero(np.diff(blocks[order])) + 1):
        yield int(blocks[wanted[0]]), wanted
