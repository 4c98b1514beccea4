"""What each option would cost its region, summed exactly over the members in their places."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from gq_dist.graphs.features import Floats
from gq_dist.graphs.ragged import Integers, pairs_by_key
from gq_dist.graphs.table import DOMAINS, Domain
from gq_dist.matching.edits.cells import EditGraphs, split_keys
from gq_dist.matching.edits.costs import EditCosts
from gq_dist.matching.edits.terms import Axes
from gq_dist.quantize.exact import ExactSums
from gq_dist.quantize.medians.options import Flags, Options, slots_of
from gq_dist.quantize.regions import Placed, Regions
from gq_dist.quantize.sums import shares_of

_FIGURES_AT_ONCE = 1 << 20


class Trial(NamedTuple):
    costs: EditCosts
    options: Mapping[Domain, Options]
    directed: Flags
    axes: Mapping[Domain, Axes]  # in which slopes are wanted


class Verdict(NamedTuple):
    """For each option, as a mean over its region: its cost less that of an empty slot."""

    nets: Floats
    gradients: Floats
    curvatures: Floats

    def take(self, chosen: Integers) -> Verdict:
        return Verdict(*(figures[chosen] for figures in self))


def judged(trial: Trial, regions: Regions, masses: Floats) -> dict[Domain, Verdict]:
    *by_domain, directed_masses = regions.revisit(_testimony, trial, _combined)
    # Beside a directed member, an undirected edge is inserted as two arcs.
    doubled = directed_masses.dense(len(masses)) * ~trial.directed
    verdicts = {}
    for domain, sums in zip(DOMAINS, by_domain, strict=True):
        (slots, kinds), width = trial.options[domain], len(trial.axes[domain].low)
        region, tails, heads = split_keys(slots)
        demand = masses[region] + doubled[region] * (tails != heads)
        count = _figures(width)
        figures = sums.dense(len(slots) * count).reshape(len(slots), count)
        slopes = figures[:, 2:]
        if width and len(slots):
            own = kinds.prices.insert.slopes(
                None, kinds.values.take(kinds.offsets[:-1]), trial.axes[domain]
            )
            slopes += np.hstack(own) * ((demand - figures[:, 1]) * kinds.is_single)[:, None]
        nets = shares_of(demand * kinds.insertions - figures[:, 0], masses[region])
        verdicts[domain] = Verdict(nets, *np.hsplit(shares_of(slopes, masses[region, None]), 2))
    return verdicts


def _figures(width: int) -> int:
    """The gain; and with numbers, the weight that is substituted, gradients and curvatures."""
    return 2 + 2 * width if width else 1


def _combined(parts: list[list[ExactSums]]) -> list[ExactSums]:
    return [ExactSums.combine(each) for each in zip(*parts, strict=True)]


def _testimony(placed: Placed, trial: Trial) -> list[ExactSums]:
    graphs = EditGraphs.of(placed.graphs, trial.costs)
    sums = [ExactSums.combine(list(_sums(placed, graphs, domain, trial))) for domain in DOMAINS]
    directed = placed.weights * graphs.directed[placed.rows]
    return [*sums, ExactSums.of([placed.encoded.labels], directed)]


def _sums(placed: Placed, graphs: EditGraphs, domain: Domain, trial: Trial) -> Iterator[ExactSums]:
    (filled, options), count = (
        (graphs[domain], trial.options[domain]),
        _figures(len(trial.axes[domain].low)),
    )
    slots, cells, members = slots_of(graphs, domain, placed.rows, placed.encoded, trial.directed)
    crowd = np.unique(options.slots, return_counts=True)[1].max(initial=1)
    height = max(1, _FIGURES_AT_ONCE // (crowd * count))
    for start in range(0, max(len(slots), 1), height):
        at, option = pairs_by_key(slots[start : start + height], options.slots)
        kind, figures = filled.kind[cells[start + at]], np.zeros((len(at), count))
        figures[:, 0] = filled.kinds.gains(kind, options.kinds, option)
        substituted = filled.kinds.is_single[kind] & options.kinds.is_single[option]
        substituted &= (figures[:, 0] > 0) | (domain == "vertex")
        if count > 1 and substituted.any():
            old, new = filled.kinds.take(kind[substituted]), options.kinds.take(option[substituted])
            slopes = new.prices.substitute.slopes(old.values, new.values, trial.axes[domain])
            figures[substituted, 1], figures[substituted, 2:] = 1, np.hstack(slopes)
        figures *= placed.weights[members[start + at], None]
        yield ExactSums.of([(option[:, None] * count + np.arange(count)).ravel()], figures.ravel())
