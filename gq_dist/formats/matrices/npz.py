"""NumPy .npz files: a stack with what describes it, several matrices, or a SciPy sparse matrix."""

import io
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import IO

import numpy as np

from gq_dist.errors import InputError
from gq_dist.formats.files import File, explained, member_stream
from gq_dist.formats.interface import Parsed, Rejected
from gq_dist.formats.matrices.npy import PIECE_CELLS, ArrayJob, Stored, array_jobs, graph_count
from gq_dist.formats.matrices.stacks import named, refuse_order
from gq_dist.formats.options import ReadOptions
from gq_dist.formats.pieces import FileSource, Job, bundles, file_ids, ids_from, without
from gq_dist.formats.tables.cells import best_column, named_column
from gq_dist.graphs.convert.arrays import sparse_table
from gq_dist.graphs.table import Categories

_IDS = (r"(graph |subject |participant )?ids?", r"subjects?|participants?")
_NAMES = (
    r"((node|vertex|region|roi) )?names|regions|rois|nodes|vertices|(node|region|roi) labels",
)
_SPARSE = {"format", "shape", "data"}


def open_files(files: Sequence[File], options: ReadOptions) -> FileSource:
    def jobs() -> Iterator[Job]:
        ids = file_ids(files)
        for file in files:
            yield from _Archive(file, options).jobs(ids[file.name])

    how = _Archive(files[0], options).describe()
    return FileSource(files, how, lambda: bundles(jobs(), PIECE_CELLS), options.id_field)


class _Archive:
    def __init__(self, file: File, options: ReadOptions) -> None:
        self._file, self._options = file, options
        self._content = None if file.seekable else file.read()
        with self._opened() as stream, zipfile.ZipFile(stream) as archive:
            members = [m for m in archive.infolist() if m.filename.endswith(".npy")]
        self._arrays = {m.filename.removesuffix(".npy"): self._stored(m) for m in members}
        self._sparse = set(self._arrays) >= _SPARSE
        self._graphs = [] if self._sparse else self._chosen()

    def describe(self) -> str:
        if self._sparse:
            return "a SciPy sparse matrix, ids from file names"
        if len(self._graphs) > 1:
            return f"{len(self._graphs):,} matrices, ids from their names"
        [name] = self._graphs
        ids = self._described()[0]
        ids = ids_from(self._options.id_field, repr(ids) if ids else "position, or the file's name")
        return f"the array {name!r} of shape {self._arrays[name].shape}, {ids}"

    def jobs(self, file_id: str) -> Iterator[Job]:
        if self._sparse:
            refuse_order(int(self._arrays["shape"].whole().max()), self._file.label)
            for array in self._arrays.values():
                self._file.check_record(
                    int(np.prod(array.shape, dtype=float)) * array.dtype.itemsize
                )
            yield SparseJob(self._file, file_id)
        elif len(self._graphs) > 1:
            for name in self._graphs:
                yield from array_jobs(self._arrays[name], self._options, name)
        else:
            yield from self._described_jobs(file_id)

    def _described_jobs(self, file_id: str) -> Iterator[ArrayJob]:
        ids, names, others = self._described()
        columns = {name: self._arrays[name].whole().reshape(-1) for name in others}
        vertex_names = None if names is None else _texts(self._arrays[names].whole())
        for job in array_jobs(self._arrays[self._graphs[0]], self._options, file_id):
            rows = slice(first := job.first or 0, first + len(job.ids))
            texts = {name: _texts(column[rows]) for name, column in columns.items()}
            own = texts.pop(ids) if ids and not self._options.id_field else job.ids
            metadata = {name: Categories.of_texts(each) for name, each in texts.items()}
            yield replace(job, ids=own, names=vertex_names, metadata=metadata)

    def _chosen(self) -> list[str]:
        """The one stack, or else every lone matrix."""
        label, every = self._file.label, list(self._arrays)
        if self._options.sheet:
            return [every[named_column(every, self._options.sheet, label)]]
        counts = {n: graph_count(a.shape, self._options) for n, a in self._arrays.items()}
        numeric = [n for n in every if self._arrays[n].dtype.kind in "biuf"]
        stacks = [n for n in numeric if (counts[n] or 0) > 0]
        if len(stacks) == 1 or (not stacks and any(counts[n] for n in numeric)):
            return stacks or [n for n in numeric if counts[n]]
        if len(every) == 1:
            return every
        shapes = ", ".join(f"{n!r} {self._arrays[n].shape}" for n in every[:10]) or "no arrays"
        raise InputError(f"{label} holds {shapes}; name the array of matrices with --sheet.")

    def _described(self) -> tuple[str | None, str | None, list[str]]:
        """The arrays of the ids and of the vertices' names, and all with a value for each graph."""
        main = self._arrays[self._graphs[0]]
        count = abs(graph_count(main.shape, self._options) or 0)
        plain = {
            n: a.shape
            for n, a in self._arrays.items()
            if a.dtype.kind in "biufUS" and a is not main
        }
        fitting = [
            name
            for name, shape in plain.items()
            if shape == main.shape[1:2] and not self._options.flat
        ]
        names = None if (at := best_column(fitting, _NAMES)) is None else fitting[at]
        shapes = [(count,), (count, 1), *([()] if count == 1 else [])]
        others = [name for name, shape in plain.items() if shape in shapes and name != names]
        return None if (at := best_column(others, _IDS)) is None else others[at], names, others

    @contextmanager
    def _opened(self) -> Iterator[IO[bytes]]:
        with explained(self._file.label), ExitStack() as stack:
            yield (
                io.BytesIO(self._content)
                if self._content
                else stack.enter_context(self._file.open())
            )

    @contextmanager
    def _member(self, member: zipfile.ZipInfo) -> Iterator[IO[bytes]]:
        with self._opened() as stream, member_stream(stream, member) as unpacked:
            yield unpacked

    def _stored(self, member: zipfile.ZipInfo) -> Stored:
        label = f"{self._file.label}/{member.filename.removesuffix('.npy')}"
        return Stored.at(
            replace(self._file, label=label, member=member), partial(self._member, member)
        )


def _texts(values: np.ndarray) -> list[str]:
    if values.dtype.kind == "S":
        values = np.char.decode(values, "utf-8", "backslashreplace")
    return ["" if value != value else str(value) for value in values.tolist()]


@dataclass(frozen=True)
class SparseJob:
    file: File
    id: str

    @property
    def size(self) -> int:
        return self.file.size

    def parse(self) -> Parsed:
        from scipy import sparse

        try:
            with explained(self.file.label):
                matrix = sparse.load_npz(io.BytesIO(self.file.read()))
            if hasattr(matrix, "check_format"):
                matrix.check_format()
            return Parsed.named(named(sparse_table(matrix, 0), [self.id]))
        except (ValueError, KeyError, TypeError) as error:
            cause = str(error).removeprefix("Graph 0: ").rstrip(".")
            empty = sparse_table(sparse.coo_array((1, 1)), 0)
            return without(empty, {0: Rejected(self.file.label, cause)})
