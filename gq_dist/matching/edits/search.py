"""Searches for and proves edit paths, as `dispatch` does mappings under the squared distance."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from gq_dist.errors import InputError
from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.features import Floats
from gq_dist.graphs.ragged import Integers, owners, select
from gq_dist.matching.dispatch import prove_pairs, search_pairs
from gq_dist.matching.edits.cells import EditGraphs
from gq_dist.matching.edits.costs import EditCosts
from gq_dist.matching.edits.lifting import Lifted, lifted, term_bounds
from gq_dist.matching.edits.outlines import Outlined
from gq_dist.matching.edits.paths import path_costs
from gq_dist.matching.efforts import EXCHANGES, GROWTH, Search
from gq_dist.matching.pairs import Pairs

MOST_TERMS = 1 << 23
_TERMS_AT_ONCE = 1 << 19
# Solver, budget and contrast. Under unit costs the gains of rival mappings differ by whole edits,
# and under geometric ones by slivers of an edit, so no one level of noise suits all costs.
_PASSES = (EXCHANGES, 1.0, 1.0), (GROWTH, 5.0, 0.8), (GROWTH, 2.0, 1.6), (GROWTH, 2.0, 4.0)


def search_paths(
    costs: EditCosts, xs: GraphBatch, ys: GraphBatch, pairs: Pairs, search: Search
) -> None:
    """Fill in the mappings and costs of `pairs`."""
    x, y = EditGraphs.of(xs, costs), EditGraphs.of(ys, costs)
    if search.given:
        mappings = pairs.input_mappings(xs.prepared, ys.prepared)
    else:
        mappings = np.empty_like(pairs.mappings)
    if search.budget:
        searched = np.setdiff1d(np.arange(len(pairs.left)), _match_copies(x, y, pairs, mappings))
        for _, slots, both, found in _slices(x, y, pairs, searched):
            if search.given:
                found.set_input_mappings(both.left, both.right, mappings[slots])
            for each in _passes(search):
                search_pairs(both.left, both.right, both.channels, found, each)
            mappings[slots] = found.input_mappings(both.left, both.right)
        pairs.set_input_mappings(xs.prepared, ys.prepared, mappings)
    pairs.costs[:], pairs.kernels[:] = path_costs(x, y, pairs, mappings), 0


def prove_paths(
    costs: EditCosts,
    xs: GraphBatch,
    ys: GraphBatch,
    pairs: Pairs,
    order: int,
    time_limit: float | None,
) -> Floats:
    x, y = EditGraphs.of(xs, costs), EditGraphs.of(ys, costs)
    mappings, gaps = pairs.input_mappings(xs.prepared, ys.prepared), np.zeros(len(pairs.left))
    for chosen, slots, both, found in _slices(x, y, pairs, np.flatnonzero(pairs.costs)):
        found.set_input_mappings(both.left, both.right, mappings[slots])
        search_pairs(both.left, both.right, both.channels, found, Search(0.0, order, True))
        floors = prove_pairs(both.left, both.right, found, order, time_limit)
        mappings[slots] = found.input_mappings(both.left, both.right)
        gaps[chosen] = (found.costs - floors) / 2 * both.units
    pairs.set_input_mappings(xs.prepared, ys.prepared, mappings)
    pairs.costs[:] = path_costs(x, y, pairs, mappings)
    return np.maximum(pairs.costs - gaps, 0)


def _passes(search: Search) -> Iterator[Search]:
    for at, (solver, share, contrast) in enumerate(_PASSES):
        given, seed = search.given or at > 0, search.seed ^ at
        yield Search(
            search.budget * share, search.order, given, search.warm, seed, solver, contrast
        )


def _match_copies(x: EditGraphs, y: EditGraphs, pairs: Pairs, mappings: Integers) -> Integers:
    """Set the mappings of the pairs that are one graph at no cost, and return those pairs."""
    own, other = Outlined.of(x).prepared, Outlined.of(y).prepared
    alike = np.flatnonzero(own.certificates[pairs.left] == other.certificates[pairs.right])
    if not len(alike):
        return alike
    copies = pairs.take(alike)
    copies.mappings[:] = np.arange(len(copies.mappings)) - copies.offsets[owners(copies.offsets)]
    identities = copies.input_mappings(own, other)
    free = path_costs(x, y, copies, identities) == 0
    mappings[select(pairs.offsets, alike[free])[1]] = identities[free[owners(copies.offsets)]]
    return alike[free]


def _slices(
    x: EditGraphs, y: EditGraphs, pairs: Pairs, chosen: Integers
) -> Iterator[tuple[Integers, Integers, Lifted, Pairs]]:
    """Some of the pairs, where their mappings stand, their lifted graphs, and pairs of those."""
    terms = term_bounds(x, y, pairs.left[chosen], pairs.right[chosen])
    if terms.max(initial=0) > MOST_TERMS:
        raise InputError(
            f"An edit distance between these graphs prices {terms.max():,} pairs of cells, and the "
            f"limit is {MOST_TERMS:,}. For large dense graphs with real weights, use the squared "
            "distance."
        )
    cuts = np.flatnonzero(np.diff(np.cumsum(terms + 16) // _TERMS_AT_ONCE, prepend=-1))
    for start, stop in pairwise([*cuts.tolist(), len(chosen)]):
        some, everyone = chosen[start:stop], np.arange(stop - start)
        both = lifted(x, y, pairs.left[some], pairs.right[some])
        yield some, select(pairs.offsets, some)[1], both, Pairs.of(both.left, everyone, everyone)
