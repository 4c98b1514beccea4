"""A whole fit: the best of its starts, the frozen encoder, and the last labelling."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from gq_dist.graphs.batch import GraphBatch
from gq_dist.learn import screening, sgg
from gq_dist.learn.data import Data
from gq_dist.learn.labelling import label_all
from gq_dist.learn.model import Model
from gq_dist.learn.seeding import seeds
from gq_dist.learn.settings import Settings
from gq_dist.learn.shelf import Shelf
from gq_dist.learn.spaces import covering
from gq_dist.learn.starts import best_start, given_codes
from gq_dist.learn.state import State
from gq_dist.learn.training import Training
from gq_dist.quantize.space import Space
from gq_dist.runtime.events import Note

_FINAL = "final"


def fit(
    data: Data,
    space: Space,
    settings: Settings,
    work: Shelf,
    labels: Shelf,
    init: GraphBatch | None = None,
) -> Model:
    """Goes on from whatever an interrupted call with the same arguments left on the shelves."""
    training = Training(data, space, settings, work)
    if not work.has(_FINAL):
        state, excess = frozen(training, best_start(training, init))
        encoder, figures = state.bundle()
        work.put(_FINAL, encoder, {**figures, "excess": excess})
    arrays, header = work.get(_FINAL)
    return labelled(training, State.from_bundle(arrays, header, space), header["excess"], labels)


def first_step(
    data: Data, space: Space, settings: Settings, labels: Shelf, init: GraphBatch | None
) -> Model:
    """A model of one SGG step on all of `data`."""
    training = Training(data, space, settings, labels)
    codes = seeds(training) if init is None else given_codes(training, init)
    return _one_step(training, State(training.codebook(codes)), labels)


def step_further(model: Model, data: Data, labels: Shelf) -> Model:
    """`model` after one more SGG step, on graphs that may bring new labels or vertex names."""
    space, codes = covering(model.space, model.codebook.codes, data)
    training = Training(data, space, model.settings, labels)
    state = replace(model.state, codebook=training.codebook(codes, model.state))
    return replace(_one_step(training, state, labels), keep_salts=model.keep_salts)


def _one_step(training: Training, state: State, labels: Shelf) -> Model:
    state = sgg.take_step(training, state, np.arange(len(training.data)))
    return labelled(training, *frozen(training, state), labels)


def frozen(training: Training, state: State) -> tuple[State, float | None]:
    """With the encoder that the model keeps, and that one's measured excess over a full search."""
    codebook, excess = screening.final_codebook(training.data, state.codebook, training.settings)
    carried = state.carried if training.settings.method == "sgg" else {}
    return replace(state, codebook=codebook, carried=carried), excess


def labelled(training: Training, state: State, excess: float | None, shelf: Shelf) -> Model:
    labelling, tally = label_all(training.data, state.codebook, shelf)
    k, keep_salts = training.settings.k, training.data.source.keep_salts
    sizes = tally.sizes(k)
    if not sizes.all():
        empty = k - np.count_nonzero(sizes)
        cause = (
            "every graph has a nearer code graph" if tally.distortion else "too few graphs differ"
        )
        training.data.listener(Note(f"{empty:,} cluster(s) are empty: {cause}."))
    figures = tally.distortion, sizes, tally.distortions(k), excess
    return Model(training.settings, training.space, state, labelling, *figures, keep_salts)
