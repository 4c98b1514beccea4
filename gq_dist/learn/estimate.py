"""What a fit will cost, from timing its parts on a few of its graphs."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from gq_dist.graphs.batch import GraphBatch
from gq_dist.learn import screening
from gq_dist.learn.data import PARTITION_CELLS, Data, Part
from gq_dist.learn.lloyd import one_step
from gq_dist.learn.races import GLANCE, labelling_race, training_race
from gq_dist.learn.seeding import seeding_alignments
from gq_dist.learn.settings import Settings
from gq_dist.learn.steps import Step, summed
from gq_dist.learn.training import sample_size
from gq_dist.quantize.encoder import Codebook
from gq_dist.quantize.space import Space

_LONG_JOB = 2_000_000  # vertices and edges
_PILOT_CELLS, _PILOT_CODES = 20_000, 6
_USUAL_ITERATIONS, _SCREEN_FITS = 20, 5
# Bytes, measured on molecules.
_PROCESS, _PER_CELL, _PER_CODE_TERM = 170e6, 350, 250
_PER_LABEL, _PER_STORED_TERM = 26, 24


def is_long(data: Data) -> bool:
    return data.cells >= _LONG_JOB


def describe_job(data: Data, settings: Settings) -> str:
    method = "Lloyd's iterations" + " on medoids" * (settings.method == "medoids")
    if settings.method == "sgg":
        method = f"SGG on minibatches of {settings.batch_size:,}"
    starts = f", best of {settings.starts} starts" if settings.starts != 1 else ""
    return f"Fitting {settings.k:,} code graphs to {len(data):,} graphs by {method}{starts}."


def pilot(data: Data, space: Space, settings: Settings) -> str:
    """Tries a small codebook of real means, as wide as a screen usually leaves the race."""
    count = max(2 * _PILOT_CODES, _PILOT_CELLS * len(data) // max(data.cells, 1))
    graphs = data.sample(count, settings.random("pilot")).source
    assert isinstance(graphs, GraphBatch)
    rows, few = np.arange(len(graphs)), min(settings.k, _PILOT_CODES)
    part, race = Part(graphs, rows, rows), training_race(settings.effort, few)
    seeds = Codebook(space.codes_from(graphs, rows[:few]), space.aligner, race)
    codebook = replace(seeds, codes=one_step(Data(graphs, data.schema), space, seeds)[1])

    terms, workers = settings.k * codebook.codes.prepared.most_terms, data.executor.workers
    seconds = _core_seconds(data, space, settings, part, codebook) / workers
    memory = _PROCESS + _PER_CELL * min(data.cells, PARTITION_CELLS) + _PER_CODE_TERM * terms
    disk = _PER_LABEL * len(data) + _PER_STORED_TERM * terms
    if settings.method != "sgg":
        disk += 2 * (4 * len(data) + 2 * data.vertices)  # two generations of mappings
    return (
        f"Estimate: about {_duration(seconds)} on {workers} worker(s), {memory / 1e6:,.0f} MB of "
        f"memory for each process, and {max(disk / 1e6, 1):,.0f} MB of disk."
    )


def _core_seconds(
    data: Data, space: Space, settings: Settings, part: Part, codebook: Codebook
) -> float:
    assert settings.max_iter and settings.starts
    k, graphs, few, (sample, rows, *_) = settings.k, len(data), len(codebook), part

    def per_graph(work: Callable[..., Any], *arguments: Any) -> float:
        start = time.process_time()
        work(*arguments)
        return (time.process_time() - start) / len(rows)

    compare, screened = codebook.aligner.cost_matrix, screening.needs_screen(settings, graphs)
    glance = per_graph(compare, sample, codebook.codes, rows, rows[:few], GLANCE) / few
    common = per_graph(data.gather, rows) + (0 if screened else (k - few) * glance)
    final = replace(codebook, race=labelling_race(settings.effort, few))
    step = common + per_graph(summed, part, Step(space, codebook, 0))
    label = common + per_graph(final.nearest, sample, rows)

    visits = min(settings.max_iter, _USUAL_ITERATIONS) * graphs
    if settings.batch_size:
        visits = settings.max_iter * settings.batch_size
    glances = seeding_alignments(k, min(graphs, sample_size(k)))
    glances += screened * _SCREEN_FITS * screening.CHECKED * k
    return settings.starts * (visits * step + glances * glance) + graphs * label


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
