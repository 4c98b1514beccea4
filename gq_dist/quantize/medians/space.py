"""Lloyd's and SGG's steps under edit costs.

A few members of each region propose their own vertices and edges as options, and all members judge
them. Numbers in which the costs have a gradient also move along it.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.decoding import best_vertices, raw_table
from gq_dist.graphs.features import Floats
from gq_dist.graphs.packing import under, within
from gq_dist.graphs.ragged import Integers, ranges, ranks_within
from gq_dist.graphs.table import DOMAINS, Domain
from gq_dist.matching.edits.cells import EditGraphs, split_keys
from gq_dist.matching.edits.costs import EditCosts
from gq_dist.matching.edits.outlines import Outlined
from gq_dist.matching.edits.terms import STILL, Axes
from gq_dist.quantize.encoded import Encoded
from gq_dist.quantize.medians.contenders import Contenders
from gq_dist.quantize.medians.judging import Trial, Verdict, judged
from gq_dist.quantize.medians.mollifier import Contest, mollified
from gq_dist.quantize.medians.options import Flags, Options, assembled, edge_ends, slot_keys
from gq_dist.quantize.regions import Placed, Regions, Witnesses
from gq_dist.quantize.space import Moved, Space, Stride
from gq_dist.quantize.sums import Sums, shares_of
from gq_dist.quantize.update import Renumbering

_WITNESSES = 12
_STRIDES, _ROUNDS = (1.0, 1.8, 0.3), 2  # of Weiszfeld's step; the best is taken
_EAGERNESS = 8.0  # of scores, in steps
_ByDomain = Mapping[Domain, Options]


@dataclass(frozen=True, eq=False)
class MedianSpace(Space):
    """`moving` names the numbers that follow the gradient. Other attributes come from members."""

    moving: Mapping[Domain, Sequence[str]] = field(default_factory=dict)

    revisits: ClassVar[bool] = True

    @property
    def costs(self) -> EditCosts:
        assert self.aligner.costs is not None
        return self.aligner.costs

    def codes_from(self, graphs: GraphBatch, rows: Integers) -> GraphBatch:
        """Numbered so that the input's order leaves no trace."""
        graphs = graphs.take(rows)
        cells, everyone = EditGraphs.of(graphs, self.costs), np.arange(len(rows))
        places = None if self.names else Outlined.of(cells).prepared.canonical_numbers(everyone)
        own = {d: Options.merged([each])[0] for d, each in self._own(graphs, places).items()}
        return self._assembled(own, graphs)[0]

    def summed(self, placed: Placed, seed: int) -> Witnesses:
        return Witnesses.of(placed, seed, _WITNESSES)

    def centroids(
        self, codes: GraphBatch, sums: Sums[Witnesses], regions: Regions
    ) -> tuple[GraphBatch, Renumbering]:
        masses, directed = sums.tally.masses.dense(len(codes)), raw_table(codes).directed

        def best(
            parts: Sequence[_ByDomain], axes: Mapping[Domain, Axes]
        ) -> tuple[_ByDomain, dict[Domain, Verdict]]:
            options = {d: Options.merged([part[d] for part in parts])[0] for d in DOMAINS}
            verdicts = judged(Trial(self.costs, options, directed, axes), regions, masses)
            for d in DOMAINS:
                chosen = np.flatnonzero(ranks_within(options[d].slots, verdicts[d].nets) == 0)
                options[d], verdicts[d] = options[d].take(chosen), verdicts[d].take(chosen)
            return options, verdicts

        own, proposed = self._own(codes), self._proposed(sums.detail, regions, directed)
        options, verdicts = best([own, proposed], dict.fromkeys(DOMAINS, STILL))
        axes = {d: self._axes(d, [own[d], proposed[d]]) for d in DOMAINS}
        if any(each.names for each in axes.values()):
            options, verdicts = best([options], axes)
            for _ in range(_ROUNDS):
                steps = {d: shares_of(v.gradients, v.curvatures) for d, v in verdicts.items()}
                trials = [
                    {d: options[d].moved(axes[d], -stride * steps[d]) for d in DOMAINS}
                    for stride in _STRIDES
                ]
                options, verdicts = best([options, *trials], axes)
        return self._assembled(_worthwhile(options, verdicts, masses), codes)

    def stepped(
        self, codes: GraphBatch, sums: Sums[Witnesses], regions: Regions, stride: Stride
    ) -> Moved:
        """The mollifier's width is the step's fourth root, so that step / width shrinks too."""
        k, steps, directed = len(codes), stride.steps, raw_table(codes).directed
        widths = np.sqrt(np.sqrt(np.where(steps > 0, steps, 1)))
        seeds, proposed = self._own(codes), self._proposed(sums.detail, regions, directed)
        rivals, axes = dict[Domain, Contenders](), dict[Domain, Axes]()
        for d in DOMAINS:
            rivals[d], axes[d] = self._contenders(d, seeds[d], proposed[d], stride)
        trial = Trial(self.costs, {d: rivals[d].options for d in DOMAINS}, directed, axes)
        verdicts, contests = judged(trial, regions, sums.tally.masses.dense(k)), []
        for d in DOMAINS:
            rivals[d], verdicts[d] = rivals[d].admitted(verdicts[d], widths)
            options, scores, _ = rivals[d]
            contests.append(
                Contest(options.slots, scores, verdicts[d].nets, widths[options.regions])
            )
        savings, gradients = np.zeros(k), mollified(*contests)[1]
        for d in DOMAINS:
            own, stakes = rivals[d].options.regions, np.abs(verdicts[d].nets)
            usual = shares_of(np.bincount(own, stakes, k), np.bincount(own, minlength=k))
            pushes = -_EAGERNESS * shares_of(steps, usual)[own] * gradients[d]
            moved, saved = rivals[d].descended(axes[d], verdicts[d], steps)
            rivals[d] = moved._replace(scores=moved.scores + pushes).pruned(widths)
            savings += np.bincount(own, saved - pushes * gradients[d], k)
        leaders = {d: rivals[d].leaders() for d in DOMAINS}
        if not self.names:
            rivals = _leaders_first(rivals, leaders["vertex"], directed)
        carried = {name: a for d in DOMAINS for name, a in within(d, rivals[d].packed()).items()}
        return Moved(self._assembled(leaders, codes)[0], savings, carried)

    def _contenders(
        self, domain: Domain, own: Options, proposed: Options, stride: Stride
    ) -> tuple[Contenders, Axes]:
        stored = under(domain, stride.carried)
        last = [Contenders.unpacked(stored, own)] if stored else []
        axes = self._axes(domain, [own, proposed, *(each.options for each in last)])
        parts = [
            Contenders.entering(own, len(axes.low), True).where(stride.fresh[own.regions]),
            *(each.where(~stride.fresh[each.options.regions]) for each in last),
            Contenders.entering(proposed, len(axes.low), False),
        ]
        return Contenders.merged(parts), axes

    def _own(self, graphs: GraphBatch, places: Any = None) -> _ByDomain:
        """Graph j's cells as options for region j."""
        cells, everyone = EditGraphs.of(graphs, self.costs), np.arange(len(graphs))
        if self.names:
            places = self.places_by_name(graphs, everyone)
        elif places is None:
            places = ranges(0 * everyone, graphs.features.orders)[1]
        encoded = Encoded(everyone, np.zeros(len(graphs)), graphs.features.vertex_offsets, places)
        return {d: Options.of(cells, d, everyone, encoded, cells.directed) for d in DOMAINS}

    def _proposed(self, witnesses: Witnesses, regions: Regions, directed: Flags) -> _ByDomain:
        cells = EditGraphs.of(regions.gather(witnesses.positions), self.costs)
        everyone = np.arange(len(witnesses.positions))
        return {d: Options.of(cells, d, everyone, witnesses.encoded, directed) for d in DOMAINS}

    def _axes(self, domain: Domain, options: Sequence[Options]) -> Axes:
        seen = [each.kinds.values for each in options]
        return self.costs.prices[domain].axes(self.moving.get(domain, ()), seen)

    def _assembled(self, chosen: _ByDomain, like: GraphBatch) -> tuple[GraphBatch, Renumbering]:
        last = raw_table(like)
        table, renumbering = assembled(chosen, last.directed, self.names, last.origin)
        return GraphBatch.from_table(table, self.schema), renumbering


def _worthwhile(
    options: _ByDomain, verdicts: Mapping[Domain, Verdict], masses: Floats
) -> _ByDomain:
    """A vertex may be worth keeping for its edges' sake. A region without members keeps all."""
    gains = {d: np.where(masses[options[d].regions] > 0, -verdicts[d].nets, 1) for d in DOMAINS}
    edges = np.flatnonzero(gains["edge"] > 0)
    ends = edge_ends(options["vertex"].slots, options["edge"].slots[edges])
    vertices = np.flatnonzero(best_vertices(gains["vertex"], ends, gains["edge"][edges]))
    return {"vertex": options["vertex"].take(vertices), "edge": options["edge"].take(edges)}


def _leaders_first(
    rivals: Mapping[Domain, Contenders], leaders: Options, directed: Flags
) -> dict[Domain, Contenders]:
    """Renumbers places as the next code graphs do. Those that are out meet unmatched vertices."""
    places = np.unique(rivals["vertex"].options.slots)
    numbers = ranks_within(split_keys(places)[0], ~np.isin(places, leaders.slots))
    renumbered = {}
    for d, contenders in rivals.items():
        ends = edge_ends(places, contenders.options.slots)
        whole = np.flatnonzero((ends >= 0).all(axis=1))
        kept, (tails, heads) = contenders.where(whole), numbers[ends[whole]].T
        slots = slot_keys(kept.options.regions, tails, heads, directed)
        renumbered[d] = kept._replace(options=kept.options._replace(slots=slots))
    return renumbered
