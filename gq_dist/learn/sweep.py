"""Fits at several k, judged on graphs that they did not see.

A *chain* fits the largest k, and starts each smaller one from the last codebook with its closest
regions merged. Some chains differ only in their seeds, and as many again see a resample each.
One task is one fit, in memory, so that workers need not wait for each other between iterations.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from gq_dist.errors import InputError, whole_number
from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.ragged import Integers
from gq_dist.learn import fitting
from gq_dist.learn.data import Data
from gq_dist.learn.model import Model
from gq_dist.learn.settings import MAX_CLUSTERS, Settings
from gq_dist.learn.shelf import Arrays, Header, MemoryShelf, Shelf
from gq_dist.learn.spaces import space_for
from gq_dist.learn.starts import merged
from gq_dist.learn.state import State
from gq_dist.runtime.events import Advanced

STABLE = 0.8  # the least adjusted Rand index that counts as agreement
_SAMPLE, _SAMPLE_PER_CLUSTER = 10_000, 50
_RESAMPLED = 2 / 3  # about what a bootstrap draws, without its copies
_COMPARED = 2000  # graphs on which labels are compared, unless more are held out
_MOST_MERGED = 1024  # code graphs; merging more takes longer than seeding


@dataclass(frozen=True)
class Plan:
    ks: Sequence[int]
    repeats: int = 3
    held_out: float = 0.2
    sample: int | None = None

    def __post_init__(self) -> None:
        ks = sorted({whole_number("k", k, 1, MAX_CLUSTERS) for k in self.ks}, reverse=True)
        if not ks:
            raise InputError("A sweep needs at least one k.")
        if not 0 < self.held_out < 1:
            raise InputError(f"The held-out share must be between 0 and 1, not {self.held_out}.")
        sample = max(_SAMPLE, _SAMPLE_PER_CLUSTER * ks[0]) if self.sample is None else self.sample
        object.__setattr__(self, "ks", tuple(ks))
        object.__setattr__(self, "repeats", whole_number("repeats", self.repeats, 2))
        object.__setattr__(self, "sample", whole_number("sample", sample, 2))

    def split(self, graphs: int) -> tuple[int, int]:
        """How many graphs are fitted, and how many held out."""
        used = min(graphs, self.sample or graphs)
        held_out = max(1, round(self.held_out * used))
        if self.ks[0] > used - held_out:
            raise InputError(
                f"Cannot make {self.ks[0]:,} clusters from the {used - held_out:,} graph(s) that "
                f"are left when {held_out:,} are held out."
            )
        return used - held_out, held_out


class Point(NamedTuple):
    """The figures for one k. All but the last are from the chains that differ in their seeds."""

    k: int
    rate: float  # in bits
    distortion: float  # of the held-out graphs
    standard_error: float  # of that, from how those graphs vary
    training_distortion: float
    seed_agreement: float
    resample_agreement: float

    @property
    def stable(self) -> bool:
        return min(self.seed_agreement, self.resample_agreement) >= STABLE


class _Chain(NamedTuple):
    number: int
    rows: Integers  # of the sample, whose first rows are held out


class _Level(NamedTuple):
    sample: Data
    held_out: int
    settings: Settings
    last_k: int | None
    shelf: Shelf


def sweep(data: Data, settings: Settings, plan: Plan, shelf: Shelf) -> list[Point]:
    """In ascending order of k. Fits that are on the shelf already are not done again."""
    fitted, held_out = plan.split(len(data))
    drawn = data.sample(fitted + held_out, settings.random("sweep"), settings.needs_raw)
    sample, chains = Data(drawn.source, drawn.schema), _chains(plan, settings, fitted, held_out)
    points: list[Point] = []
    for k in plan.ks:
        last_k = points[-1].k if points else None
        whole = replace(settings, k=k).for_job(len(data), data.vertices, data.schema)
        chosen = replace(settings, k=k, method=whole.method, starts=whole.starts)
        level, fits = _Level(sample, held_out, chosen, last_k, shelf), []
        for outcome in data.executor.map("Fitting", _outcome, chains, level):
            fits.append(outcome)
            done, total = len(points) * len(chains) + len(fits), len(plan.ks) * len(chains)
            data.listener(Advanced("Sweeping", done, total, "fits", f"k = {k}"))
        points.append(_point(k, fits[: plan.repeats], fits[plan.repeats :]))
    return points[::-1]


def _chains(plan: Plan, settings: Settings, fitted: int, held_out: int) -> list[_Chain]:
    rows, size = held_out + np.arange(fitted), max(plan.ks[0], round(_RESAMPLED * fitted))
    draws = (settings.random("resample", n).choice(rows, size, False) for n in range(plan.repeats))
    return [_Chain(*each) for each in enumerate([*[rows] * plan.repeats, *draws])]


def _outcome(chain: _Chain, level: _Level) -> tuple[Arrays, Header]:
    name, sample = f"{level.settings.k}-{chain.number}", level.sample
    if not level.shelf.has(f"outcome-{name}"):
        model = _fit(chain, level)
        model.state.save(level.shelf, f"state-{name}")
        compared = sample.gather(np.arange(min(len(sample), max(level.held_out, _COMPARED))))
        found = model.codebook.nearest(compared, np.arange(len(compared)))
        arrays = {
            "labels": found.right,
            "costs": model.space.aligner.losses(found.costs)[: level.held_out],
        }
        figures = {"rate": model.rate, "distortion": model.distortion}
        level.shelf.put(f"outcome-{name}", arrays | {"sizes": model.sizes}, figures)
    return level.shelf.get(f"outcome-{name}")


def _fit(chain: _Chain, level: _Level) -> Model:
    """By the method and the starts of a fit of all graphs. The last codebook supplies one start."""
    graphs = level.sample.gather(chain.rows)
    graphs.positions = None  # medoids are looked up among these graphs, not in the corpus
    data = replace(level.sample, source=graphs)
    settings = replace(level.settings, seed=level.settings.seed + chain.number)
    settings = settings.for_job(len(data), data.vertices, data.schema)
    space = space_for(data, settings)

    def fitted(starts: int, init: GraphBatch | None = None) -> Model:
        changed = replace(settings, starts=starts)
        return fitting.fit(data, space, changed, MemoryShelf(), MemoryShelf(), init)

    starts, models = settings.starts or 1, []
    if level.last_k is not None and level.last_k <= _MOST_MERGED:
        name = f"{level.last_k}-{chain.number}"
        codebook = State.from_bundle(*level.shelf.get(f"state-{name}"), space).codebook
        sizes = level.shelf.get(f"outcome-{name}")[0]["sizes"]
        models.append(fitted(1, codebook.codes.take(merged(codebook, sizes, settings.k))))
    if starts > len(models):
        models.append(fitted(starts - len(models)))
    return min(models, key=lambda model: model.distortion)


def _point(
    k: int, seeded: list[tuple[Arrays, Header]], resampled: list[tuple[Arrays, Header]]
) -> Point:
    costs = np.mean([arrays["costs"] for arrays, _ in seeded], axis=0)
    return Point(
        k,
        float(np.mean([figures["rate"] for _, figures in seeded])),
        float(costs.mean()),
        float(costs.std() / np.sqrt(max(len(costs) - 1, 1))),
        float(np.mean([figures["distortion"] for _, figures in seeded])),
        *(_agreement([arrays["labels"] for arrays, _ in fits]) for fits in (seeded, resampled)),
    )


def _agreement(labellings: list[Integers]) -> float:
    from sklearn.metrics import adjusted_rand_score

    return float(np.mean([adjusted_rand_score(*pair) for pair in combinations(labellings, 2)]))
