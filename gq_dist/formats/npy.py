"""NumPy .npy files: a stack of matrices or tensors, or one matrix."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from gq_dist.errors import InputError
from gq_dist.formats.interface import Parsed
from gq_dist.graphs.convert.arrays import stack_table
from gq_dist.graphs.convert.checks import as_ids

PIECE_CELLS = 1 << 21
_PIECE_GRAPHS = 1 << 16


class NpySource:
    def __init__(self, path: Path, label: str) -> None:
        self.files = [path]
        self._label = label
        self._shape = shape = _mapped(path, label).shape
        square = shape if len(shape) == 2 else shape[1:3]
        if len(shape) not in (2, 3, 4) or square[0] != square[1]:
            raise InputError(
                f"{label} has shape {shape}; graphs are (graphs, n, n), (graphs, n, n, d) or one "
                "(n, n) matrix, with the graphs on the first axis."
            )
        kinds = "one adjacency matrix", "adjacency matrices", "tensors"
        self.description = f"{label}: {kinds[len(shape) - 2]} of order {shape[1]}"

    def pieces(self) -> Iterator["NpyPiece"]:
        count = 1 if len(self._shape) == 2 else self._shape[0]
        step = min(max(1, PIECE_CELLS // max(1, math.prod(self._shape[1:]))), _PIECE_GRAPHS)
        for start in range(0, count, step):
            yield NpyPiece(self.files[0].resolve(), self._label, start, min(start + step, count))


@dataclass(frozen=True)
class NpyPiece:
    path: Path
    label: str
    start: int
    stop: int

    @property
    def key(self) -> str:
        return f"{self.start}-{self.stop}"

    def parse(self) -> Parsed:
        array = _mapped(self.path, self.label)
        stack = array[None] if array.ndim == 2 else array[self.start : self.stop]
        try:
            table = stack_table(stack, self.start)
        except InputError as error:
            raise InputError(f"{self.label}: {error}") from None
        if array.ndim == 2:
            return Parsed.named(replace(table, ids=as_ids([self.label[: -len(".npy")]])))
        return Parsed(table, np.arange(len(table), dtype=np.int64))


def _mapped(path: Path, label: str) -> np.ndarray:
    try:
        return np.lib.format.open_memmap(path, mode="r")
    except OSError as error:
        raise InputError(f"Cannot read {label}: {error.strerror or error}.") from None
    except (ValueError, EOFError) as error:
        raise InputError(f"{label} is not a whole .npy array of numbers: {error}") from None
