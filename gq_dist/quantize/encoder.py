"""Finding each graph's nearest code graph, by a race.

A screen names the candidates. Each stage of the race drops those that trail, and spends more on
aligning the rest. The outcome depends on nothing but the graph and the codebook.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.ragged import Integers, offsets_of
from gq_dist.matching.aligner import Aligner, rows_at_once
from gq_dist.matching.pairs import Pairs
from gq_dist.quantize.screen import Screen


class Stage(NamedTuple):
    """The best `keep` so far go on, if they are within `margin` of the leader's cost."""

    keep: int
    margin: float
    budget: float


class Race(NamedTuple):
    width: int  # how many code graphs the screen lets in
    budget: float  # for aligning each of them
    stages: tuple[Stage, ...] = ()
    exact: bool = False  # whether to prove the optimum for each candidate instead


@dataclass(frozen=True, eq=False)
class Codebook:
    """Code graphs, and the rule that finds the nearest."""

    codes: GraphBatch
    aligner: Aligner
    race: Race
    screen: Screen | None = None

    def __len__(self) -> int:
        return len(self.codes)

    def nearest(
        self, graphs: GraphBatch, rows: Integers, seed: int = 0, barred: Integers | None = None
    ) -> Pairs:
        """Each of these graphs paired with its code graph, which is not the one in `barred`."""
        height = rows_at_once(graphs, len(self) if self.screen is None else self.race.width)
        races = []
        for start in range(0, max(len(rows), 1), height):
            some = slice(start, start + height)
            codes = self._candidates(graphs, rows[some], None if barred is None else barred[some])
            races.append(self._race(graphs, rows[some], codes, seed))
        return Pairs.concatenate(races)

    def _race(self, graphs: GraphBatch, rows: Integers, codes: Integers, seed: int) -> Pairs:
        runners, columns = np.nonzero(self.aligner.may_be_nearest(graphs, self.codes, rows, codes))
        right = codes[runners, columns]
        pairs = self.aligner.align(graphs, self.codes, rows[runners], right, self.race.budget, seed)
        if self.race.exact:
            self.aligner.prove(graphs, self.codes, pairs, None)
        for turn, stage in enumerate(self.race.stages if self.aligner.searches else (), 1):
            leading = _leading(runners, pairs, stage.keep, stage.margin)
            runners, pairs = runners[leading], pairs.take(leading)
            self.aligner.improve(graphs, self.codes, pairs, stage.budget, seed + turn, warm=False)
        return pairs.take(_leading(runners, pairs, 1, 0.0))

    def _candidates(self, graphs: GraphBatch, rows: Integers, barred: Integers | None) -> Integers:
        """A row of code graphs for each graph."""
        width = self.race.width + (barred is not None)
        if self.screen is None or width >= len(self):
            codes = np.broadcast_to(np.arange(len(self)), (len(rows), len(self)))
        else:
            codes = self.screen.shortlist(graphs, rows, width)
        if barred is None:
            return codes
        allowed_first = np.argsort(codes == barred[:, None], axis=1, kind="stable")
        return np.take_along_axis(codes, allowed_first[:, :-1], axis=1)


def _leading(runners: Integers, pairs: Pairs, keep: int, margin: float) -> Integers:
    """Each runner's cheapest pairs, in order of cost. Ties go to the earlier pair."""
    if not len(runners):
        return runners
    starts = np.flatnonzero(np.diff(runners, prepend=-1))
    least = np.minimum.reduceat(pairs.costs, starts)[runners]
    close = np.flatnonzero(pairs.costs <= least * (1 + margin))
    close = close[np.lexsort((pairs.costs[close], runners[close]))]
    ranks = np.arange(len(close)) - offsets_of(np.bincount(runners[close]))[runners[close]]
    return close[ranks < keep]


def better_of(first: Pairs, second: Pairs) -> Pairs:
    """For each graph, the pair that costs less; the first in a tie."""
    graphs = np.arange(len(first.left))
    return Pairs.concatenate([first, second]).take(
        graphs + len(graphs) * (second.costs < first.costs)
    )
