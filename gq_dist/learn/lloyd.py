"""Lloyd's iterations: label every graph, then move each code graph to its region's mean."""

from collections.abc import Iterator

import numpy as np

from gq_dist.learn.state import State
from gq_dist.learn.tasks import Memory, Step, aligned_sums
from gq_dist.learn.training import Training
from gq_dist.quantize.sums import AlignedSums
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
        memory = Memory(shelf, None, generation(step), None)
        if step:
            memory = memory._replace(
                last=generation(step - 1), renumbering=Renumbering(**state.carried)
            )
        shared = Step(codebook, training.search_seed(step), memory)
        sums = data.reduce(
            "Iteration", aligned_sums, data.partitions, shared, AlignedSums.combine, True
        )
        distortion, last = sums.tally.distortion, state.history[-1] if step else np.inf
        if distortion > last:  # by rounding alone, so there is nothing left to gain
            yield State(codebook, state.history, finished=True)
            break
        codes, renumbering = training.space.centroids(codebook.codes, sums)
        finished = step + 1 == settings.max_iter
        if not finished:
            empty = np.flatnonzero(sums.tally.sizes(settings.k) == 0)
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
