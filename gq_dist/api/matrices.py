"""A matrix of distances as a file. Its rows are computed on the workers and kept on disk."""

import tempfile
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gq_dist.api.distances import distance_rows
from gq_dist.api.exports import Columns, is_table
from gq_dist.api.resources import Resources
from gq_dist.api.tables import save_table
from gq_dist.errors import InputError
from gq_dist.formats.writing.cells import write_rows
from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.features import Floats
from gq_dist.learn.settings import Settings
from gq_dist.runtime.events import Advanced
from gq_dist.runtime.output import claim_file

MOST_DISTANCES = 10**10
_PER_TASK, _PER_BLOCK = 1 << 16, 1 << 20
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
    overwrite: bool,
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
        _fill(resources, job, matrix)
        if path.suffix.lower() not in (".npy", ".csv"):
            save_table(lambda: _long_form(matrix, xs.ids, ys.ids), path, overwrite)
            return
        with claim_file(path, overwrite) as temporary, temporary.open("wb") as file:
            if path.suffix.lower() == ".npy":
                np.save(file, matrix)
            else:
                rows = ([name, *row.tolist()] for name, row in zip(xs.ids, matrix, strict=True))
                write_rows(chain([["id", *ys.ids]], rows), file)


def _fill(resources: Resources, job: _Job, matrix: Any) -> None:
    count, height = len(job.xs), max(1, _PER_TASK // len(job.ys))
    blocks = [range(start, min(start + height, count)) for start in range(0, count, height)]
    with resources.running(matrix.size >= _WORTH_A_CLUSTER) as executor:
        for rows, found in zip(blocks, executor.map("Comparing", _rows, blocks, job), strict=True):
            own = slice(rows.start, rows.stop)
            matrix[own] = found
            if job.mirrored:
                matrix[: rows.stop, own] += found[:, : rows.stop].T
            resources.listener(Advanced("Comparing", rows.stop, count))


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
