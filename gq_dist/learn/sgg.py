"""Stochastic generalized gradient steps on minibatches.

A code graph that has seen N graphs, b of them in this minibatch, moves 8b / (N + 7b) of the way to
their mean. That falls as 8/t, so the steps sum to infinity and their squares do not, and it forgets
the first, badly aligned members sooner than a running mean would.
"""

from collections.abc import Iterator

import numpy as np

from gq_dist.graphs.features import Floats
from gq_dist.graphs.packing import under, within
from gq_dist.graphs.ragged import Integers
from gq_dist.learn.settings import Settings
from gq_dist.learn.state import State
from gq_dist.learn.steps import Memory, Pass, Step
from gq_dist.learn.training import Training
from gq_dist.quantize.space import Stride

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
    data, settings, space, step = (
        training.data,
        training.settings,
        training.space,
        len(state.history),
    )
    assert settings.tol is not None and settings.max_iter is not None
    k, codebook = settings.k, state.codebook
    memory = Memory(training.shelf, f"minibatch-{training.start}") if space.revisits else None
    visit = Pass(
        data, data.split(positions), Step(space, codebook, training.search_seed(step), memory)
    )
    sums = visit.sums("Minibatch")
    sizes, distortion = sums.tally.sizes(k), sums.tally.distortion
    counted = sizes * (sums.tally.masses.dense(k) > 0)
    before, recent = (state.carried.get(name, np.zeros(k)) for name in ("seen", "recent"))
    seen, recent = before + counted, recent + counted
    stride = Stride(
        _steps(settings, step, counted, seen), before == 0, under("space", state.carried)
    )
    codes, savings, carried = space.stepped(codebook.codes, sums, visit, stride)
    if memory is not None:
        memory.shelf.drop(f"{memory.next}-")
    saved = (savings * sizes).sum() / len(positions)
    finished = step + 1 >= settings.max_iter or bool(
        saved <= settings.tol * distortion and counted.all()
    )
    reviewing = is_review(step + 1) and not finished
    if reviewing and recent.sum() >= 8 * k:
        codes, refilled = training.refilled(codes, np.flatnonzero(recent == 0), sums.misfits)
        seen[refilled], recent = 0, np.zeros(k)
    codebook = training.codebook(codes, state, reviewing)
    carried = {"seen": seen, "recent": recent, **within("space", carried)}
    return State(codebook, (*state.history, distortion), carried, finished, sizes.tolist())


def _steps(settings: Settings, step: int, sizes: Integers, seen: np.ndarray) -> Floats:
    if settings.step_size is None and settings.step_decay is None:
        return _FORGETTING * sizes / np.maximum(seen + (_FORGETTING - 1) * sizes, 1)
    size, decay = (
        1.0 if each is None else each for each in (settings.step_size, settings.step_decay)
    )
    return size / (step + 1) ** decay * (sizes > 0)
