"""Fits the screen of candidates, and checks against a full search how far to trust it."""

from dataclasses import replace

import numpy as np

from gq_dist.graphs.batch import GraphBatch
from gq_dist.learn.data import Data, Part
from gq_dist.learn.races import full_search, labelling_race, training_race
from gq_dist.learn.settings import Settings
from gq_dist.learn.tasks import cost_matrix, total_cost
from gq_dist.quantize.encoder import Codebook
from gq_dist.quantize.screen import Members, Screen, scale_of
from gq_dist.runtime.events import Note

CHECKED = 300  # graphs that are compared with every code graph
_MOST_CHECKED = 1000
_FEWEST_GRAPHS, _MEMBERS_PER_CLUSTER = 3000, 20
_NARROWEST, _WIDEST = 4, 512
_TRAINING_EXCESS = 0.06  # measured on glances, whose noise alone accounts for some
_LABELLING_EXCESS = {"fast": 0.08, "default": 0.024, "best": 0.005}
_MOST_CARE = 15.0  # by then every candidate gets the best effort


def needs_screen(settings: Settings, graphs: int) -> bool:
    return _worth_measuring(settings, graphs) and settings.k > 2 * _NARROWEST


def _worth_measuring(settings: Settings, graphs: int) -> bool:
    return settings.aligner.searches and settings.effort != "exact" and graphs >= _FEWEST_GRAPHS


def members_wanted(k: int, graphs: int) -> int:
    return min(graphs, max(_FEWEST_GRAPHS, _MEMBERS_PER_CLUSTER * k))


def screened_codebook(
    data: Data,
    codes: GraphBatch,
    last: Codebook | None,
    settings: Settings,
    random: np.random.Generator,
    members: int = 1,
) -> Codebook:
    """With a screen just wide enough for training.

    The last codebook's race sorts some graphs into regions; at first the code graphs have to do.
    """
    k, sample = len(codes), data.sample(CHECKED, random, settings.needs_raw)
    assert isinstance(sample.source, GraphBatch)
    scale, found = scale_of(sample.source), None
    if last is not None:
        count = min(len(data), members * members_wanted(k, len(data)))
        # Wider than it was, or the screen would only confirm itself.
        sorting = replace(last, codes=codes, race=last.race._replace(width=2 * last.race.width))
        shares = data.split(data.draw(count, random))
        found = data.reduce("Screening", _members, shares, (sorting, scale), Members.combine)
    screen, costs = Screen.fit(codes, found, scale), cost_matrix(sample, codes, settings.aligner)
    ranking = screen.shortlist(sample.source, np.arange(len(sample)), min(k, _WIDEST))
    by_width = np.minimum.accumulate(np.take_along_axis(costs, ranking, axis=1), axis=1).sum(axis=0)
    enough = by_width <= (1 + _TRAINING_EXCESS) * costs.min(axis=1).sum()
    width = max(_NARROWEST, int(np.argmax(enough)) + 1) if enough.any() else k
    return Codebook(codes, settings.aligner, training_race(settings.effort, width), screen)


def _members(part: Part, shared: tuple[Codebook, float]) -> Members:
    codebook, scale = shared
    labels = codebook.nearest(part.graphs, part.rows).right
    return Members.of(part.graphs, part.rows, labels, len(codebook), scale)


def final_codebook(data: Data, last: Codebook, settings: Settings) -> tuple[Codebook, float | None]:
    """The cheapest race that comes close enough to a full search, and its measured excess.

    A job too small for the measurement to pay gets a careful race over all code graphs instead.
    """
    k, effort, random = len(last), settings.effort, settings.random("encoder")
    codebook = Codebook(last.codes, settings.aligner, labelling_race(effort, k, care=2.0))
    if not _worth_measuring(settings, len(data)):
        return codebook, None
    data.listener(Note("Checking the encoder against a full search."))
    if needs_screen(settings, len(data)):
        members = max(1, min(8, len(data) // (50 * members_wanted(k, len(data)))))
        codebook = screened_codebook(data, last.codes, last, settings, random, members)
    count = min(max(CHECKED, len(data) // 200), _MOST_CHECKED)
    sample = data.sample(count, random, settings.needs_raw)
    least = total_cost(sample, replace(codebook, race=full_search(k)))

    def excess_of(width: int, care: float) -> float:
        cost = total_cost(sample, replace(codebook, race=labelling_race(effort, width, care)))
        return cost / least - 1 if least else float(cost > 0)

    width, care = min(k, codebook.race.width + 1), 1.0
    excess = excess_of(width, care)
    while excess > _LABELLING_EXCESS[effort] and (width < k or care < _MOST_CARE):
        options = {(min(k, width * 4 // 3), care), (width, min(_MOST_CARE, care * 1.25))}
        excess, width, care = min((excess_of(*o), *o) for o in options - {(width, care)})
    return replace(codebook, race=labelling_race(effort, width, care)), excess
