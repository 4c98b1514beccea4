"""A matrix of distances as a file. Its rows are computed on the workers and kept on disk."""

import tempfile
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gq_dist.api.distances import distance_rows
from gq_dist.api.exports import Columns, is_table, write_table
from gq_dist.api.resources import Resources
from gq_dist.api.tables import Table
from gq_dist.errors import InputError
from gq_dist.formats.writing.cells import write_rows
from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.features import Floats
from gq_dist.learn.settings import Settings
from gq_dist.learn.shelf import FolderShelf, Shelf
from gq_dist.runtime.events import Advanced

MOST_DISTANCES = 10**10
_PER_TASK, _PER_BLOCK = 1 << 16, 1 << 20
_MOST_TASKS = 10_000
_WORTH_A_CLUSTER = 10**7  # below it, this process's threads are quicker


class _Job(NamedTuple):
    xs: GraphBatch
    ys: GraphBatch
    settings: Settings
    time_limit: float | None

    @property
    def mirrored(self) -> bool:
        return self.xs is self.ys and self.settings.aligner.is_symmetric


def check_matrix_path(path: Path) -> None:
    if not is_table(path) and path.suffix.lower() != ".npy":
        raise InputError(f"{path} must end in .csv, .npy, .parquet or .zarr.")


def write_matrix(
    resources: Resources,
    xs: GraphBatch,
    ys: GraphBatch,
    settings: Settings,
    time_limit: float | None,
    path: Path,
    table: Table,
) -> None:
    """.csv and .npy hold the matrix; .parquet and .zarr a row for each pair."""
    if len(xs) * len(ys) > MOST_DISTANCES:
        raise InputError(
            f"{len(xs):,} × {len(ys):,} distances are more than the limit of {MOST_DISTANCES:,}. "
            "gq search finds nearest graphs without a matrix."
        )
    schema = settings.schema_for(xs.schema.united(ys.schema))
    first = xs.under(schema)
    job = _Job(first, first if ys is xs else ys.under(schema), settings, time_limit)
    with tempfile.TemporaryFile() as scratch:
        matrix = np.memmap(scratch, np.float64, shape=(len(xs), len(ys)))
        for rows, found in _blocks(resources, job, FolderShelf(table.work)):
            own = slice(rows.start, rows.stop)
            matrix[own] = found
            if job.mirrored:
                matrix[: rows.stop, own] += found[:, : rows.stop].T
        table.finish(partial(_write, matrix, xs.ids, ys.ids, path))


def _blocks(resources: Resources, job: _Job, shelf: Shelf) -> Iterator[tuple[range, Floats]]:
    """Each is kept on the shelf, and computed only if it is not there."""
    count, size = len(job.xs), len(job.xs) * len(job.ys)
    height = max(1, max(_PER_TASK, size // _MOST_TASKS) // len(job.ys))
    starts = range(0, count, height)
    blocks = {f"rows-{at}": range(at, min(at + height, count)) for at in starts}
    missing = {name: rows for name, rows in blocks.items() if not shelf.has(name)}
    with resources.running(size >= _WORTH_A_CLUSTER) as executor:
        computed = executor.map("Comparing", _rows, list(missing.values()), job)
        for (name, rows), found in zip(missing.items(), computed, strict=True):
            shelf.put(name, {"distances": found}, {})
            resources.listener(Advanced("Comparing", rows.stop, count))
    for name, rows in blocks.items():
        yield rows, shelf.get(name)[0]["distances"]


def _write(matrix: Any, ids: np.ndarray, others: np.ndarray, path: Path, into: Path) -> None:
    if path.suffix.lower() not in (".npy", ".csv"):
        write_table(_long_form(matrix, ids, others), path, into)
        return
    with into.open("wb") as file:
        if path.suffix.lower() == ".npy":
            np.save(file, matrix)
        else:
            rows = ([name, *row.tolist()] for name, row in zip(ids, matrix, strict=True))
            write_rows(chain([["id", *others]], rows), file)


def _rows(rows: range, job: _Job) -> Floats:
    sides = job.xs, np.arange(len(job.xs)), job.ys, np.arange(len(job.ys))
    options = job.settings.effort, job.settings.aligner, job.time_limit
    return distance_rows(sides, np.array(rows), job.mirrored, *options)


def _long_form(matrix: Any, ids: np.ndarray, others: np.ndarray) -> Iterator[Columns]:
    height = max(1, _PER_BLOCK // len(others))
    for start in range(0, len(ids), height):
        own = ids[start : start + height]
        distances = np.array(matrix[start : start + height]).ravel()
        yield {
            "id": own.repeat(len(others)),
            "other": np.tile(others, len(own)),
            "distance": distances,
        }
