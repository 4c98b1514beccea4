"""NumPy .npy files: a stack of matrices or tensors, one matrix, or flattened matrices."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from tokenize import TokenError
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from gq_dist.errors import InputError
from gq_dist.formats.files import File
from gq_dist.formats.interface import Parsed
from gq_dist.formats.matrices.layout import flat_hint
from gq_dist.formats.matrices.stacks import (
    checked_flat_order,
    matrix_table,
    named,
    refuse_order,
    unflattened,
)
from gq_dist.formats.options import ReadOptions
from gq_dist.formats.pieces import FileSource, bundles, file_ids, without
from gq_dist.formats.spans import Span, scaled
from gq_dist.graphs.limits import MAX_ATTRIBUTE_WIDTH
from gq_dist.graphs.table import Categories
from gq_dist.locations import is_remote

PIECE_CELLS = 1 << 21
_PIECE_GRAPHS = 1 << 16
Opener = Callable[[], AbstractContextManager[IO[bytes]]]


@dataclass(frozen=True)
class Stored:
    """An array in the .npy format, of which only the header has been read."""

    file: File
    open: Opener
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    fortran: bool
    offset: int

    @classmethod
    def at(cls, file: File, opener: Opener | None = None) -> "Stored":
        opener = opener or file.open
        with opener() as stream:
            try:
                if np.lib.format.read_magic(stream) == (1, 0):
                    shape, fortran, dtype = np.lib.format.read_array_header_1_0(stream)
                else:
                    shape, fortran, dtype = np.lib.format.read_array_header_2_0(stream)
                if min(shape, default=0) < 0:
                    raise ValueError(f"its shape is {shape}")
            except (ValueError, TypeError, SyntaxError, TokenError) as error:
                raise InputError(f"{file.label} is not a whole .npy array: {error}") from None
            return cls(file, opener, shape, dtype, fortran, stream.tell())

    def whole(self) -> NDArray[Any]:
        self._refuse_objects()
        self.file.check_record(size := math.prod(self.shape) * self.dtype.itemsize)
        with self.open() as stream:
            stream.read(self.offset)
            flat = np.frombuffer(self._exactly(stream, size), self.dtype)
        return flat.reshape(self.shape, order="F" if self.fortran else "C")

    def rows(self, step: int) -> Iterator[Span]:
        """The bytes of so many items at a time, in C order."""
        count, size = self.shape[0], math.prod(self.shape[1:]) * self.dtype.itemsize
        self.file.check_record(size)
        if self.file.seekable and self.file.size < self.offset + count * size:
            raise self._truncated()
        bounds = ((start, min(start + step, count)) for start in range(0, count, step))
        if self.fortran:
            array = self._mapped()
            yield from (self._holding(array[start:stop].tobytes()) for start, stop in bounds)
        elif self.file.seekable:
            for start, stop in bounds:
                yield Span(self.file, "", self.offset + start * size, self.offset + stop * size)
        else:
            with self.open() as stream:
                stream.read(self.offset)
                for start, stop in bounds:
                    yield self._holding(self._exactly(stream, (stop - start) * size))

    def check_numbers(self) -> None:
        self._refuse_objects()
        if self.dtype.kind not in "biuf":
            raise InputError(f"{self.file.label} must hold real numbers, not {self.dtype}.")

    def _mapped(self) -> NDArray[Any]:
        if self.file.seekable and not is_remote(self.file.path):
            return np.lib.format.open_memmap(self.file.path, mode="r")
        return self.whole()

    def _holding(self, data: bytes) -> Span:
        return Span(self.file, "", 0, len(data), data=data)

    def _exactly(self, stream: IO[bytes], size: int) -> bytes:
        if len(data := stream.read(size)) < size:
            raise self._truncated()
        return data

    def _truncated(self) -> InputError:
        return InputError(f"{self.file.label} is not a whole .npy array. Is it truncated?")

    def _refuse_objects(self) -> None:
        if self.dtype.hasobject:
            raise InputError(
                f"{self.file.label} holds pickled objects, which gq never loads. Save each matrix "
                "as an array of numbers, as np.savez(path, *matrices) does."
            )


def graph_count(shape: tuple[int, ...], options: ReadOptions) -> int | None:
    """How many graphs an array of this shape holds: None if none, and -1 for a lone one."""
    if options.flat and len(shape) in (1, 2):
        return shape[0] if len(shape) == 2 else -1
    square = shape if len(shape) == 2 else shape[1:3]
    if len(shape) in (2, 3, 4) and square[0] == square[1]:
        return -1 if len(shape) == 2 else shape[0]
    return None


def holds_graphs(file: File, options: ReadOptions) -> bool:
    return graph_count(Stored.at(file).shape, options) is not None


def open_files(files: Sequence[File], options: ReadOptions) -> FileSource:
    def jobs() -> Iterator[ArrayJob]:
        ids = file_ids(files)
        for file in files:
            yield from array_jobs(Stored.at(file), options, ids[file.name])

    first = Stored.at(files[0])
    ids = "file names" if checked_count(first, options) < 0 else "position"
    how = f"NumPy array of shape {first.shape}, ids from {ids}"
    return FileSource(files, how, lambda: bundles(jobs(), PIECE_CELLS), options.id_field)


def checked_count(stored: Stored, options: ReadOptions) -> int:
    label, shape = stored.file.label, stored.shape
    stored.check_numbers()
    if (count := graph_count(shape, options)) is None:
        hint = flat_hint(shape[1]) if len(shape) == 2 else ""
        raise InputError(
            f"{label} has shape {shape}; graphs are (graphs, n, n), (graphs, n, n, d) or one "
            f"(n, n) matrix, with the graphs on the first axis. {hint}".rstrip()
        )
    if options.flat and len(shape) < 3:
        checked_flat_order(shape[-1], options.flat, label)
    else:
        refuse_order(shape[1], label)
    if len(shape) == 4 and not 0 < shape[3] <= MAX_ATTRIBUTE_WIDTH:
        raise InputError(
            f"{label} has {shape[3]:,} channels; it needs 1 to {MAX_ATTRIBUTE_WIDTH:,}."
        )
    if count > 0 and not math.prod(shape):
        raise InputError(f"{label} has shape {shape}, so it holds no numbers.")
    return count


def array_jobs(stored: Stored, options: ReadOptions, lone_id: str) -> Iterator["ArrayJob"]:
    if (count := checked_count(stored, options)) < 0:
        whole = replace(stored, shape=(1, *stored.shape))
        if stored.fortran:  # a lone matrix is small enough to be put in order here
            data = stored.whole().tobytes()
            spans: Iterator[Span] = iter([Span(stored.file, "", 0, len(data), data=data)])
        else:
            spans = whole.rows(1)
        yield ArrayJob(next(spans), whole.shape, stored.dtype, options, None, [lone_id])
        return
    step = min(max(1, scaled(PIECE_CELLS) // max(1, math.prod(stored.shape[1:]))), _PIECE_GRAPHS)
    for number, span in enumerate(stored.rows(step)):
        size = min(step, count - number * step)
        shape = (size, *stored.shape[1:])
        yield ArrayJob(span, shape, stored.dtype, options, number * step, [""] * size)


@dataclass(frozen=True)
class ArrayJob:
    span: Span
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    options: ReadOptions
    first: int | None  # None for a lone matrix
    ids: Sequence[str]
    names: Sequence[str] | None = None
    metadata: Mapping[str, Categories] = field(default_factory=dict)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def parse(self) -> Parsed:
        label, flat = self.span.file.label, self.options.flat
        stack = np.frombuffer(self.span.read(), self.dtype).reshape(self.shape)
        if flat and stack.ndim == 2:
            stack = unflattened(stack, flat, checked_flat_order(stack.shape[1], flat, label))
        table, faults = matrix_table(stack, self.options, self._place)
        return without(replace(named(table, self.ids, self.names), metadata=self.metadata), faults)

    def _place(self, graph: int) -> str:
        label = self.span.file.label
        return label if self.first is None else f"{label}, graph {self.first + graph}"
