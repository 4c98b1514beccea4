"""Greedy k-means++ on a sample.

A round draws candidates in proportion to their cost, and keeps those that lower the sample's
distortion most. Rounds grow with the codebook, so thousands of seeds take a few dozen of them.
"""

import numpy as np

from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.features import Floats
from gq_dist.learn.data import Data
from gq_dist.learn.tasks import cost_matrix
from gq_dist.learn.training import Training
from gq_dist.runtime.events import Advanced

_TRIALS, _ALIGNMENTS = 3, 300_000  # beyond so many alignments, a seed gets fewer candidates
_MOST_PER_ROUND = 256
_RIVALS = 16  # for each medoid
_ROUNDING = 1e-9
_SAVED_FROM = 128  # seeds; the rounds before are not worth a checkpoint


def seeding_alignments(k: int, sample: int) -> int:
    return k * sample * min(_TRIALS, max(1, _ALIGNMENTS // (k * sample)))


def seeds(training: Training) -> GraphBatch:
    """They repeat a graph only if the sample has fewer than k different ones."""
    sample, settings, shelf = training.sample, training.settings, training.shelf
    k, name = settings.k, f"seeds-{training.start}"
    trials = seeding_alignments(k, len(sample)) // (k * len(sample))
    chosen: list[int] = []
    costs = np.full(len(sample), np.inf)
    if shelf.has(name):
        saved, _ = shelf.get(name)
        chosen, costs = saved["chosen"].tolist(), saved["costs"]
    while len(chosen) < k and costs.any():
        training.data.listener(Advanced("Seeding", len(chosen), k, "seeds"))
        random = settings.random("seeds", training.start, len(chosen))
        wanted = min(max(1, len(chosen) // 4), _MOST_PER_ROUND, k - len(chosen))
        weights = costs if chosen else _first_weights(sample)
        count = min(wanted * trials, int(np.count_nonzero(weights)))
        candidates = random.choice(len(sample), count, replace=False, p=weights / weights.sum())
        offers = cost_matrix(sample, sample.gather(candidates), settings.aligner).T.copy()
        for group in np.array_split(np.arange(count), min(wanted, count)):
            best = group[np.argmin(np.minimum(offers[group], costs).sum(axis=1))]
            if costs[candidates[best]] > 0:
                chosen.append(int(candidates[best]))
                costs = np.minimum(costs, offers[best])
                costs[candidates[best]] = 0  # which a user's costs or aligner may not find
        if len(chosen) >= _SAVED_FROM:
            shelf.put(name, {"chosen": np.array(chosen), "costs": costs}, {})
    if settings.method == "medoids" and costs.any():
        chosen = _central(training, chosen)
    training.data.listener(Advanced("Seeding", k, k, "seeds"))
    return training.space.codes_from(sample.gather(np.resize(chosen, k)), np.arange(k))


def swapped(losses: Floats, count: int) -> list[int]:
    """PAM: from the first `count` columns, swap one for another while the rows' least sum falls."""
    chosen, record, stalled, at = list(range(count)), losses[:, :count].min(axis=1).sum(), 0, 0
    while stalled < count:
        others = losses[:, np.delete(chosen, at).astype(np.int64)].min(axis=1, initial=np.inf)
        sums, stalled = np.minimum(losses, others[:, None]).sum(axis=0), stalled + 1
        if sums.min() < record * (1 - _ROUNDING):
            chosen[at], record, stalled = int(sums.argmin()), sums.min(), 0
        at = (at + 1) % count
    return chosen


def _central(training: Training, chosen: list[int]) -> list[int]:
    """Lloyd's steps move a medoid only within its region, so these swap with any of some rivals."""
    sample, k = training.sample, len(chosen)
    count = min(_RIVALS * k, _ALIGNMENTS // len(sample) - k)
    if count < k // 2:
        return chosen
    columns = np.append(chosen, np.setdiff1d(np.arange(len(sample)), chosen)[:count])
    losses = cost_matrix(sample, sample.gather(columns), training.settings.aligner)
    return columns[swapped(losses, k)].tolist()


def _first_weights(sample: Data) -> Floats:
    weighted = sample.weights is not None and sample.weights.any()
    return sample.weights if weighted else np.ones(len(sample))  # type: ignore[return-value]
