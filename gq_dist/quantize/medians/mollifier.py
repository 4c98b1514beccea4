"""The cost of an edit path, smoothed over the discrete choices of a code graph.

Each option has a *score*, and a slot holds the option with the highest, or nothing if that is
below 0. The cost is a step function of the scores. Averaged over Gumbel noise of some *width* on
them, it is smooth: each option is then taken with its softmax probability, and an edge counts only
if both of its ends are there.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from gq_dist.graphs.features import Floats
from gq_dist.graphs.ragged import Integers
from gq_dist.graphs.table import Domain
from gq_dist.quantize.medians.options import edge_ends

_SQUARINGS = 20


class Contest(NamedTuple):
    """The options of one domain, in the order of their slots."""

    slots: Integers
    scores: Floats
    nets: Floats
    widths: Floats


def mollified(vertex: Contest, edge: Contest) -> tuple[float, Mapping[Domain, Floats]]:
    """The smoothed cost, less that of an empty code graph, and its gradient in the scores."""
    places, place = np.unique(vertex.slots, return_inverse=True)
    links, link = np.unique(edge.slots, return_inverse=True)
    on_vertex, on_edge = _probabilities(vertex, place), _probabilities(edge, link)
    present = np.append(np.bincount(place, on_vertex, len(places)), 0)
    tails, heads = edge_ends(places, links).T
    means = np.bincount(link, on_edge * edge.nets, len(links))
    both = present[tails] * np.where(tails == heads, 1, present[heads])
    brought = np.zeros(len(present))  # what a vertex's edges cost if it is there
    np.add.at(brought, tails, means * np.where(tails == heads, 1, present[heads]))
    np.add.at(brought, heads, means * np.where(tails == heads, 0, present[tails]))
    nets = vertex.nets + brought[place]
    regrets = nets - np.bincount(place, on_vertex * nets, len(places))[place]
    cost = (on_vertex * vertex.nets).sum() + (both * means).sum()
    return float(cost), {
        "vertex": on_vertex * regrets / vertex.widths,
        "edge": both[link] * on_edge * (edge.nets - means[link]) / edge.widths,
    }


def leading_scores(slots: Integers, scores: Floats) -> Floats:
    """For each option, the highest score in its slot, emptiness included."""
    _, starts, slot = np.unique(slots, return_index=True, return_inverse=True)
    return np.maximum(np.maximum.reduceat(scores, starts), 0)[slot]


def _probabilities(contest: Contest, slot: Integers) -> Floats:
    lead = leading_scores(contest.slots, contest.scores)
    odds = _exp((contest.scores - lead) / contest.widths)
    return odds / (np.bincount(slot, odds)[slot] + _exp(-lead / contest.widths))


def _exp(exponents: Floats) -> Floats:
    """For exponents up to 0, by squaring, since NumPy's last digits differ between CPUs."""
    result = np.maximum(1 + exponents / 2**_SQUARINGS, 0)
    for _ in range(_SQUARINGS):
        result *= result
    return result
