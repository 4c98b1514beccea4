"""Greedy k-means++ on a sample.

A round draws candidates in proportion to their cost, and keeps those that lower the sample's
distortion most. Rounds grow with the codebook, so thousands of seeds take a few dozen of them.
"""

import numpy as np

from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.features import Floats
from gq_dist.graphs.ragged import Integers
from gq_dist.learn.data import Data
from gq_dist.learn.races import GLANCE
from gq_dist.learn.tasks import costs_to_all
from gq_dist.matching.aligner import Aligner
from gq_dist.runtime.events import Advanced, Listener

_ALIGNMENTS = 400_000  # beyond which there are fewer candidates for each seed
_MOST_PER_ROUND = 256


def seeding_alignments(k: int, sample: int) -> int:
    return k * sample * min(2 + k.bit_length(), max(1, _ALIGNMENTS // (k * sample)))


def choose_seeds(
    sample: Data, k: int, aligner: Aligner, random: np.random.Generator, listener: Listener
) -> Integers:
    """Positions in `sample`. They repeat a graph only if there are fewer than k different ones."""
    trials = seeding_alignments(k, len(sample)) // (k * len(sample))
    chosen: list[int] = []
    costs = np.full(len(sample), np.inf)
    while len(chosen) < k and costs.any():
        listener(Advanced("Seeding", len(chosen), k, "code graphs"))
        wanted = min(max(1, len(chosen) // 4), _MOST_PER_ROUND, k - len(chosen))
        weights = costs if chosen else np.ones(len(sample))
        count = min(wanted * trials, np.count_nonzero(weights))
        candidates = random.choice(len(sample), count, replace=False, p=weights / weights.sum())
        offers = cost_matrix(sample, sample.gather(candidates), aligner).T.copy()
        for group in np.array_split(np.arange(count), min(wanted, count)):
            best = group[np.argmin(np.minimum(offers[group], costs).sum(axis=1))]
            if costs[candidates[best]] > 0:
                chosen.append(int(candidates[best]))
                costs = np.minimum(costs, offers[best])
    listener(Advanced("Seeding", k, k, "code graphs"))
    return np.resize(chosen, k)


def cost_matrix(
    sample: Data, codes: GraphBatch, aligner: Aligner, count: int | None = None
) -> Floats:
    """A glance at the cost of the first `count` graphs to each code graph."""
    shares = sample.split(np.arange(len(sample))[:count])
    return np.vstack(list(sample.map("Comparing", costs_to_all, shares, (aligner, codes, GLANCE))))
