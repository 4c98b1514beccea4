"""The true cost of the edit path that a mapping implies. Every edit distance comes from here."""

import numpy as np

from gq_dist.graphs.features import Floats
from gq_dist.graphs.ragged import Integers, owners, select
from gq_dist.graphs.table import DOMAINS
from gq_dist.matching.edits.cells import EditGraphs, Filled, arc_shares, cell_keys
from gq_dist.matching.pairs import Pairs


def path_costs(xs: EditGraphs, ys: EditGraphs, pairs: Pairs, mappings: Integers) -> Floats:
    """`mappings` are in the input's numbers. A path adds up from its cheapest edit to its dearest,
    so that neither the numbering nor the direction can change a bit of the sum."""
    shares, owned, amounts = arc_shares(xs, ys, pairs.left, pairs.right), [], []
    for domain in DOMAINS:
        x, y = xs[domain], ys[domain]
        (own_offsets, own), (offsets, other) = (
            select(x.offsets, pairs.left),
            select(y.offsets, pairs.right),
        )
        pair, other_pair = owners(own_offsets), owners(offsets)
        ends = (mappings[pairs.offsets[pair] + end[own]] for end in (x.rows, x.columns))
        matched, partners = _partners(y, pairs.right[pair], *ends)
        costs = x.kinds.deletions[x.kind[own]]
        costs[matched] = x.kinds.changes(x.kind[own[matched]], y.kinds, y.kind[partners])
        inserted = y.kinds.insertions[y.kind[other]]
        inserted[partners + (offsets[:-1] - y.offsets[pairs.right])[pair[matched]]] = 0
        for side, cells, owner, paid in ((x, own, pair, costs), (y, other, other_pair, inserted)):
            at = np.flatnonzero(paid)
            on_diagonal = side.rows[cells[at]] == side.columns[cells[at]]
            owned.append(owner[at])
            amounts.append(paid[at] * np.where(on_diagonal, 1, shares[owner[at]]))
    owner, paid = np.concatenate(owned), np.concatenate(amounts)
    rising = np.argsort(paid)
    return np.bincount(owner[rising], paid[rising], len(pairs.left)).astype(np.float64)


def _partners(
    y: Filled, graphs: Integers, rows: Integers, columns: Integers
) -> tuple[Integers, Integers]:
    """Which of these cells are filled in y, and their positions there."""
    wanted = np.where((rows >= 0) & (columns >= 0), cell_keys(graphs, rows, columns), -2)
    at = np.searchsorted(y.keys, wanted)
    matched = np.flatnonzero(np.append(y.keys, -1)[at] == wanted)
    return matched, at[matched]
