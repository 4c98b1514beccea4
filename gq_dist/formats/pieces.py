"""The source that every reader of files returns, and what its pieces have in common."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

import numpy as np

from gq_dist.formats.files import File
from gq_dist.formats.interface import Parsed, Rejected, too_large
from gq_dist.formats.spans import bundled
from gq_dist.formats.tables.cells import find_name, named_column
from gq_dist.graphs.convert.checks import as_ids
from gq_dist.graphs.limits import MAX_ORDER
from gq_dist.graphs.table import GraphTable


class Job(Protocol):
    """Some records to parse."""

    @property
    def size(self) -> int:
        """About how many bytes they take."""

    def parse(self) -> Parsed: ...


@dataclass(frozen=True)
class FileSource:
    inputs: Sequence[File]
    how: str  # such as "GraphML, ids from the file names"
    jobs: Callable[[], Iterable[Job]]
    id_field: str | None = None  # the metadata that replaces the ids of the jobs
    label: str = ""
    passed_over: Sequence[str] = ()  # files beside the inputs that hold no graphs
    ease: int = 16  # how many of its bytes are parsed in the time of one byte of SMILES
    # Opens some of the inputs alone, where no file depends on another.
    subset: "Callable[[Sequence[File]], FileSource] | None" = None

    @property
    def name(self) -> str:
        more = f" and {len(self.inputs) - 1:,} more" if len(self.inputs) > 1 else ""
        return self.label or self.inputs[0].label + more

    @property
    def description(self) -> str:
        return f"{self.name}: {self.how}"

    @property
    def work(self) -> int:
        """About how many bytes of SMILES would take as long to parse."""
        return sum(file.unpacked_size() for file in self.inputs) // self.ease

    @property
    def files(self) -> list[Path]:
        return list(dict.fromkeys(file.path for file in self.inputs))

    def pieces(self) -> Iterator["FilePiece"]:
        for number, job in enumerate(self.jobs()):
            yield FilePiece(number, job, self.id_field, self.name)


@dataclass(frozen=True)
class FilePiece:
    number: int
    job: Job
    id_field: str | None
    label: str

    @property
    def key(self) -> str:
        return f"{self.number}+{self.job.size}"

    def parse(self) -> Parsed:
        parsed = self.job.parse()
        if self.id_field is None or not len(parsed.table):
            return parsed
        metadata = dict(parsed.table.metadata)
        names = list(metadata)
        if self.number == 0:
            named_column(names, self.id_field, self.label)
        found = find_name(names, self.id_field)
        ids = [None] * len(parsed.table) if found is None else metadata.pop(names[found]).tolist()
        table = replace(parsed.table, ids=as_ids(name or "" for name in ids), metadata=metadata)
        return replace(parsed, table=table).with_blank_ids()


@dataclass(frozen=True)
class Bundle:
    """Small files, which would each be too little for a task."""

    jobs: Sequence[Job]

    @property
    def size(self) -> int:
        return sum(job.size for job in self.jobs)

    def parse(self) -> Parsed:
        return Parsed.concatenate([job.parse() for job in self.jobs])


def bundles(jobs: Iterable[Job], size: int) -> Iterator[Job]:
    for run in bundled(jobs, lambda job: job.size, size):
        yield run[0] if len(run) == 1 else Bundle(run)


def ids_from(id_field: str | None, otherwise: str) -> str:
    return f"ids from {otherwise if id_field is None else f'the field {id_field!r}'}"


def file_ids(files: Sequence[File]) -> dict[str, str]:
    """By name, the id of a file's only graph: its stem, with its folder where stems repeat."""
    stems = Counter(stem for _, stem in {(file.name, file.stem) for file in files})
    if max(stems.values(), default=0) <= 1:
        return {file.name: file.stem for file in files}
    return {f.name: f.plain_name[: len(f.plain_name) - len(f.suffix)] for f in files}


def without(table: GraphTable, faults: Mapping[int, Rejected]) -> Parsed:
    """The table less the graphs that have a fault. A blank id becomes a position."""
    kept = np.setdiff1d(np.arange(len(table)), list(faults))
    rejected = [faults[graph] for graph in sorted(faults)]
    return Parsed.of(table.take(kept) if faults else table, kept.tolist(), rejected)


def without_giants(table: GraphTable, label: str) -> Parsed:
    orders = np.diff(table.vertex_offsets)
    giants = np.flatnonzero(orders > MAX_ORDER).tolist()
    return without(
        table, {g: Rejected(f"{label}, graph {table.ids[g]}", too_large(orders[g])) for g in giants}
    )
