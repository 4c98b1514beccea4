"""Recognises graphs whose vertices already correspond, where a search would destroy the meaning."""

import numpy as np

from gq_dist.errors import InputError
from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.ragged import owners
from gq_dist.matching.aligner import Aligner
from gq_dist.matching.names import vertex_names

SAMPLE = 32
_MOST_LEVELS = 4  # edge values that take no more than these are labels, not weights
_FAR_CLOSER, _SURE = 0.85, 5  # of the shuffled cost, and standard deviations below it


def refuse_to_guess(sample: GraphBatch) -> None:
    if looks_aligned(sample):
        raise InputError(
            "These graphs seem to share one set of vertices, as networks on a brain atlas do: they "
            "are far closer as given than with their vertices shuffled. Say which you mean: "
            "aligned=True (--aligned) keeps each vertex in its place, and aligned=False "
            "(--no-aligned) searches for the best mapping."
        )


def looks_aligned(sample: GraphBatch) -> bool:
    orders, everyone = sample.prepared.orders, np.arange(len(sample))
    if len(sample) < 2 or orders.min() < 3 or orders.min() < orders.max():
        return False
    names = vertex_names(sample, everyone)[0]
    used = [names.labels[code] for code in np.unique(names.codes)]
    entries = sample.features
    levels = np.unique(entries.values[entries.rows != entries.columns])
    if len(used) > orders[0] or (len(levels) <= _MOST_LEVELS and all(map(str.isdigit, used))):
        return False
    aligner, random = Aligner(aligned=True), np.random.default_rng(0)
    pairs = aligner.align(sample, sample, everyone[:-1], everyone[1:], 0.0)
    as_given, shuffled = pairs.costs.sum(), []
    for _ in range(min(max(4, 1_000_000 // (len(entries.values) + 1)), 32)):
        draws = random.random(len(pairs.mappings))
        pairs.mappings[:] = pairs.mappings[np.lexsort((draws, owners(pairs.offsets)))]
        aligner.improve(sample, sample, pairs, 0.0)
        shuffled.append(pairs.costs.copy())
    usual, spread = np.mean(shuffled, axis=0).sum(), np.sqrt(np.var(shuffled, axis=0, ddof=1).sum())
    return bool(0 < as_given < min(_FAR_CLOSER * usual, usual - _SURE * spread))
