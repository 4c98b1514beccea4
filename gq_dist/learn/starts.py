"""One start of a fit, from its seeds to its last step, with a checkpoint after each step.

Lloyd's iterations alone settle early, since a graph sticks to the mean that it helped to make. So
a start first takes a few small SGG steps with half as many code graphs again, and then merges the
closest. That finds lower optima, and varies less between seeds.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.features import Floats
from gq_dist.graphs.ragged import Integers
from gq_dist.learn import lloyd, sgg
from gq_dist.learn.seeding import seeds
from gq_dist.learn.state import State
from gq_dist.learn.tasks import total_cost
from gq_dist.learn.training import Training
from gq_dist.quantize.encoder import Codebook
from gq_dist.runtime.events import Advanced, Note, Stepped

_LOOPS = {"lloyd": lloyd.iterate, "sgg": sgg.iterate, "medoids": lloyd.iterate}
_STAGES = {"lloyd": "Lloyd", "sgg": "SGG", "medoids": "Medoids"}
_MOST_MERGED = 128  # clusters; with more, one misplaced code graph matters little
_FEWEST_PER_CLUSTER, _MOST_PER_CLUSTER = 4, 32  # graphs in a warm-up step
_STEPS_BEFORE_MERGING, _STEPS_BEFORE_LLOYD = 8, 8


def best_start(training: Training, init: GraphBatch | None = None) -> State:
    if init is not None:
        return _run(training, "main", lambda: given_codes(training, init))
    starts = training.settings.starts or 1
    trainings = (replace(training, start=n) if n else training for n in range(starts))
    states = (_run(each, "main", partial(_warmed_up, each)) for each in trainings)
    return next(states) if starts == 1 else min(states, key=lambda state: _score(training, state))


def given_codes(training: Training, init: GraphBatch) -> GraphBatch:
    everyone = np.arange(len(init))
    training.space.aligner.check_orders(init, everyone)
    return training.space.codes_from(init, everyone)


def _run(training: Training, phase: str, first_codes: Callable[[], GraphBatch]) -> State:
    settings, shelf, listener = training.settings, training.shelf, training.data.listener
    name = f"{phase}-{training.start}"
    stage = _STAGES[settings.method] if phase == "main" else "Warming up"
    if settings.starts != 1 and phase == "main":
        stage += f", start {training.start + 1}"
    if shelf.has(name):
        state = State.from_bundle(*shelf.get(name), training.space)
        if not state.finished:
            listener(Note(f"{stage}: continuing after step {len(state.history)}."))
    else:
        state = State(training.codebook(first_codes()))
        state.save(shelf, name)
    for later in _LOOPS[settings.method](training, state):
        state, steps = later, len(later.history)
        state.save(shelf, name)
        total = steps if state.finished else settings.max_iter if settings.method == "sgg" else None
        listener(Advanced(stage, steps, total, "steps", f"distortion {state.history[-1]:.5g}"))
        if state.sizes:
            figures = state.history[-1], state.sizes, state.changed, state.codebook.codes
            listener(Stepped(stage, steps, settings.max_iter or steps, *figures))
    return state


def _warmed_up(training: Training) -> GraphBatch:
    k, graphs = training.settings.k, len(training.data)
    aligned = training.settings.aligned  # then no mappings stick, and plain starts are cheap
    fewest = k * (_MOST_PER_CLUSTER if aligned else 2 * _FEWEST_PER_CLUSTER)
    if k == 1 or training.settings.method == "medoids" or graphs < fewest:
        return seeds(training)

    def with_spares() -> GraphBatch:
        if k > _MOST_MERGED:
            return seeds(training)
        wider = _briefly(training, k + k // 2, _STEPS_BEFORE_MERGING)
        state = _run(wider, "spares", lambda: seeds(wider))
        return state.codebook.codes.take(merged(state.codebook, state.carried["seen"], k))

    if training.settings.method == "sgg" or aligned:
        return with_spares()
    warm_up = _briefly(training, k, _STEPS_BEFORE_LLOYD)
    return _run(warm_up, "warm-up", with_spares).codebook.codes


def _briefly(training: Training, k: int, steps: int) -> Training:
    size = min(max(len(training.data) // 4, _FEWEST_PER_CLUSTER * k), _MOST_PER_CLUSTER * k)
    changes = replace(
        training.settings, k=k, method="sgg", max_iter=steps, tol=0.0, batch_size=size
    )
    return replace(training, settings=replace(changes, step_size=None, step_decay=None))


def merged(codebook: Codebook, sizes: Floats, k: int) -> Integers:
    """The k that survive. By Ward's rule, of the two regions closest to one, the smaller goes."""
    codes, sizes = codebook.codes, sizes + 1e-9
    alive = np.arange(len(codes))
    costs = codebook.aligner.cost_matrix(codes, codes, alive, alive, 1.0)
    np.fill_diagonal(costs, np.inf)
    while len(alive) > k:
        own = sizes[alive]
        added = costs[np.ix_(alive, alive)] * np.outer(own, own) / np.add.outer(own, own)
        smaller, larger = sorted(alive[list(divmod(added.argmin(), len(alive)))], key=sizes.item)
        sizes[larger] += sizes[smaller]
        alive = alive[alive != smaller]
    return alive


def _score(training: Training, state: State) -> float:
    """Minibatches differ between starts, so SGG's are compared on one sample."""
    if training.settings.method != "sgg":
        return state.history[-1]
    return total_cost(training.sample, state.codebook)
