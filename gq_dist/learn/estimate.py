"""What a fit will cost, from timing its parts on a few of its graphs."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from gq_dist.learn import screening
from gq_dist.learn.data import PARTITION_CELLS, Data, Part
from gq_dist.learn.races import GLANCE, labelling_race
from gq_dist.learn.seeding import seeding_alignments
from gq_dist.learn.settings import Settings
from gq_dist.learn.shelf import MemoryShelf
from gq_dist.learn.tasks import Step, aligned_sums
from gq_dist.learn.training import Training, sample_size
from gq_dist.quantize.encoder import Codebook
from gq_dist.quantize.space import MeanSpace
from gq_dist.runtime.executor import InlineExecutor

_LONG_JOB = 2_000_000  # vertices and edges
_PILOT_CELLS, _PILOT_CODES = 20_000, 6
_USUAL_ITERATIONS, _SCREEN_FITS = 20, 9
# Bytes, measured on molecules.
_PROCESS, _PER_PARTITION_CELL, _PER_CODE_TERM, _PER_LABEL = 170e6, 350, 250, 16


def is_long(data: Data) -> bool:
    return data.cells >= _LONG_JOB


def describe_job(data: Data, settings: Settings) -> str:
    method = "Lloyd's iterations"
    if settings.method == "sgg":
        method = f"SGG on minibatches of {settings.batch_size:,}"
    starts = f", best of {settings.starts} starts" if settings.starts != 1 else ""
    return f"Fitting {settings.k:,} code graphs to {len(data):,} graphs by {method}{starts}."


def pilot(data: Data, space: MeanSpace, settings: Settings) -> str:
    """Times a small codebook of real means, as wide as a screen usually leaves the race."""
    assert settings.max_iter and settings.starts
    k, graphs, workers = settings.k, len(data), data.executor.workers
    count = max(2 * _PILOT_CODES, _PILOT_CELLS * graphs // max(data.cells, 1))
    sample = replace(data.sample(count, settings.random("pilot")), executor=InlineExecutor())
    part = Part(sample.gather(rows := np.arange(len(sample))), rows, rows)
    few = replace(settings, k=min(k, _PILOT_CODES))
    training = Training(sample, space, few, MemoryShelf())
    codebook = training.codebook(space.codes_from(part.graphs, rows[: few.k]))
    means, _ = space.centroids(codebook.codes, aligned_sums(part, Step(codebook, 0)))
    codebook = training.codebook(means)
    final = Codebook(codebook.codes, space.aligner, labelling_race(settings.effort, few.k))

    def seconds(work: Callable[[], Any]) -> float:
        start = time.process_time()
        work()
        return (time.process_time() - start) / len(rows)

    reading = seconds(lambda: data.gather(rows))
    glance = (
        seconds(
            lambda: space.aligner.cost_matrix(
                part.graphs, codebook.codes, rows, rows[: few.k], GLANCE
            )
        )
        / few.k
    )
    screened = screening.needs_screen(settings, graphs)
    others = 0 if screened else (k - few.k) * glance
    step = reading + others + seconds(lambda: aligned_sums(part, Step(codebook, 0)))
    label = reading + others + seconds(lambda: final.nearest(part.graphs, rows))
    visits = (
        settings.max_iter * (settings.batch_size or 0)
        or min(settings.max_iter, _USUAL_ITERATIONS) * graphs
    )
    glances = (
        seeding_alignments(k, min(graphs, sample_size(k)))
        + screened * _SCREEN_FITS * screening.CHECKED * k
    )
    total = (settings.starts * (visits * step + glances * glance) + graphs * label) / workers

    terms = k * codebook.codes.prepared.most_terms
    memory = (
        _PROCESS + _PER_PARTITION_CELL * min(data.cells, PARTITION_CELLS) + _PER_CODE_TERM * terms
    )
    disk = graphs * (_PER_LABEL + 10) + 24 * terms
    if settings.method == "lloyd":
        disk += 2 * graphs * (4 + 2 * int(part.graphs.prepared.orders.mean()))
    return (
        f"Estimate: about {_duration(total)} on {workers} worker(s), {memory / 1e6:,.0f} MB of "
        f"memory for each process, and {max(disk / 1e6, 1):,.0f} MB of disk."
    )


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
