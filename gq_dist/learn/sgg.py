"""Stochastic generalized gradient steps on minibatches.

A code graph that has seen N graphs, b of them in this minibatch, moves 8b / (N + 7b) of the way to
their mean. That falls as 8/t, so the steps sum to infinity and their squares do not, and it forgets
the first, badly aligned members sooner than a running mean would.
"""

from collections.abc import Iterator

import numpy as np

from gq_dist.graphs.ragged import Integers
from gq_dist.learn.state import State
from gq_dist.learn.tasks import Step, aligned_sums
from gq_dist.learn.training import Training
from gq_dist.quantize.sums import AlignedSums

_FORGETTING = 8


def is_review(steps: int) -> bool:
    """After 1, 4, 16, 64, ... steps, starved regions start again and the screen is fitted anew."""
    return steps & (steps - 1) == 0 and steps.bit_length() % 2 == 1


def iterate(training: Training, state: State) -> Iterator[State]:
    """Yield the state after each step."""
    size = training.settings.batch_size
    assert size is not None
    while not state.finished:
        random = training.settings.random("minibatch", training.start, len(state.history))
        state = take_step(training, state, training.data.draw(size, random))
        yield state


def take_step(training: Training, state: State, positions: Integers) -> State:
    data, settings, step = training.data, training.settings, len(state.history)
    assert settings.tol is not None and settings.max_iter is not None
    k, codebook = settings.k, state.codebook
    shared = Step(codebook, training.search_seed(step))
    sums = data.reduce(
        "Minibatch", aligned_sums, data.split(positions), shared, AlignedSums.combine
    )
    sizes, distortion = sums.tally.sizes(k), sums.tally.distortion
    seen, recent, caps = (
        state.carried.get(name, np.zeros(k)) for name in ("seen", "recent", "caps")
    )
    seen, recent = seen + sizes, recent + sizes
    steps = _FORGETTING * sizes / np.maximum(seen + (_FORGETTING - 1) * sizes, 1)
    caps = caps + steps * (training.space.caps(sums.tally, k) - caps)
    codes, moves = training.space.stepped(codebook.codes, sums, steps, caps)
    moved = (moves * sizes).sum() / len(positions)
    finished = step + 1 >= settings.max_iter or bool(
        moved <= settings.tol * distortion and sizes.all()
    )
    reviewing = is_review(step + 1) and not finished
    if reviewing and recent.sum() >= 8 * k:
        codes, refilled = training.refilled(codes, np.flatnonzero(recent == 0), sums.misfits)
        seen[refilled], recent = 0, np.zeros(k)
    codebook = training.codebook(codes, state, reviewing)
    carried = {"seen": seen, "recent": recent, "caps": caps}
    return State(codebook, (*state.history, distortion), carried, finished, sizes.tolist())
