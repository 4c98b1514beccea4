"""Fits the screen of candidates, and checks on graphs that it has not seen how far to trust it."""

from dataclasses import replace

import numpy as np

from gq_dist.graphs.batch import GraphBatch
from gq_dist.learn.data import Data
from gq_dist.learn.races import full_search, labelling_race, training_race
from gq_dist.learn.settings import Settings
from gq_dist.learn.tasks import cost_matrix, total_cost
from gq_dist.quantize.encoder import Codebook
from gq_dist.quantize.screen import Screen

SAMPLE = 1500  # graphs; a fifth of a sample is held out
_LARGEST_SAMPLE = 5000
_NARROWEST, _WIDEST = 4, 512
_TRAINING_EXCESS = 0.05  # measured on glances, whose noise alone accounts for some
_LABELLING_EXCESS = {"fast": 0.08, "default": 0.024, "best": 0.005}
_MOST_CARE = 4.0


def needs_screen(settings: Settings, graphs: int) -> bool:
    return _worth_measuring(settings, graphs) and settings.k > 2 * _NARROWEST


def _worth_measuring(settings: Settings, graphs: int) -> bool:
    """Fitting a screen costs as much as labelling its sample without one."""
    return not settings.aligned and settings.effort != "exact" and graphs >= 2 * SAMPLE


def screened_codebook(sample: Data, codes: GraphBatch, settings: Settings, count: int) -> Codebook:
    """With a screen fitted on the first `count` graphs, just wide enough for training."""
    assert isinstance(sample.source, GraphBatch)
    fitted, held_out = np.split(np.arange(count), [count * 4 // 5])
    costs = cost_matrix(sample, codes, settings.aligner, count)
    screen = Screen.fit(sample.source, fitted, costs[: len(fitted)])
    costs = costs[len(fitted) :]
    ranking = screen.shortlist(sample.source, held_out, min(len(codes), _WIDEST))
    by_width = np.minimum.accumulate(np.take_along_axis(costs, ranking, axis=1), axis=1).sum(axis=0)
    enough = by_width <= (1 + _TRAINING_EXCESS) * costs.min(axis=1).sum()
    width = max(_NARROWEST, int(np.argmax(enough)) + 1) if enough.any() else len(codes)
    return Codebook(codes, settings.aligner, training_race(settings.effort, width), screen)


def final_codebook(
    data: Data, codes: GraphBatch, settings: Settings
) -> tuple[Codebook, float | None]:
    """The cheapest race that comes close enough to a full search, and its measured excess.

    A job too small for the measurement to pay gets a careful race over all code graphs instead.
    """
    k, effort = len(codes), settings.effort
    codebook = Codebook(codes, settings.aligner, labelling_race(effort, k, care=2.0))
    if not _worth_measuring(settings, len(data)):
        return codebook, None
    count = min(max(SAMPLE, len(data) // 40), _LARGEST_SAMPLE)
    sample = data.sample(count, settings.random("encoder"))
    if needs_screen(settings, len(data)):
        codebook = screened_codebook(sample, codes, settings, count)
    held_out = np.arange(count * 4 // 5, count)
    least = total_cost(sample, held_out, replace(codebook, race=full_search(k)))

    def excess_of(width: int, care: float) -> float:
        racing = replace(codebook, race=labelling_race(effort, width, care))
        cost = total_cost(sample, held_out, racing)
        return cost / least - 1 if least else float(cost > 0)

    width, care = min(k, codebook.race.width + 1), 1.0
    excess = excess_of(width, care)
    while excess > _LABELLING_EXCESS[effort] and (width < k or care < _MOST_CARE):
        options = {(min(k, width * 4 // 3), care), (width, min(_MOST_CARE, care * 1.25))}
        excess, width, care = min((excess_of(*o), *o) for o in options - {(width, care)})
    return replace(codebook, race=labelling_race(effort, width, care)), excess
