"""Lloyd's iterations: label every graph, then move each code graph to its region's centroid."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from gq_dist.graphs.batch import GraphBatch
from gq_dist.learn.data import Data
from gq_dist.learn.shelf import MemoryShelf
from gq_dist.learn.state import State
from gq_dist.learn.steps import Memory, Pass, Step
from gq_dist.learn.training import Training
from gq_dist.quantize.encoder import Codebook
from gq_dist.quantize.space import Space
from gq_dist.quantize.sums import Sums
from gq_dist.quantize.update import Renumbering


def iterate(training: Training, state: State) -> Iterator[State]:
    """Yield the state after each iteration. The caller stores it before asking for the next."""
    data, settings, shelf = training.data, training.settings, training.shelf
    assert settings.tol is not None and settings.max_iter is not None

    def generation(step: int) -> str:
        return f"mappings-{training.start}-{step:06d}"

    while not state.finished:
        step, codebook = len(state.history), state.codebook
        shelf.drop(generation(step - 2))
        memory = Memory(shelf, generation(step))
        if step:
            memory = Memory(shelf, memory.next, generation(step - 1), Renumbering(**state.carried))
        shared = Step(training.space, codebook, training.search_seed(step), memory)
        visit = Pass(data, data.partitions, shared)
        sums = visit.sums("Iteration", report=True)
        distortion, last = sums.tally.distortion, state.history[-1] if step else np.inf
        if distortion > last:  # by rounding alone, so there is nothing left to gain
            yield State(codebook, state.history, finished=True)
            break
        codes, renumbering = training.space.centroids(codebook.codes, sums, visit)
        finished = step + 1 == settings.max_iter
        if not finished:
            empty = np.flatnonzero(sums.tally.masses.dense(settings.k) == 0)
            codes, refilled = training.refilled(codes, empty, sums.misfits)
            finished = last - distortion <= settings.tol * distortion and not len(refilled)
        fresh = not finished and (len(refilled) or (step + 1) & step == 0)  # after 1, 2, 4, ...
        codebook = training.codebook(codes, state, bool(fresh))
        state = State(
            codebook,
            (*state.history, distortion),
            renumbering._asdict(),
            finished,
            sums.tally.sizes(settings.k).tolist(),
            sums.changed if step else None,
        )
        yield state
    shelf.drop(f"mappings-{training.start}-")


def one_step(
    sample: Data, space: Space, codebook: Codebook
) -> tuple[Sums[Any], GraphBatch, Renumbering]:
    """The sums and the centroids of some graphs in this process."""
    step = Step(space, codebook, 0, Memory(MemoryShelf(), "mappings"))
    visit = Pass(sample, sample.partitions, step)
    sums = visit.sums("Iteration")
    return sums, *space.centroids(codebook.codes, sums, visit)
