"""The mean of graphs."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gq_dist.api.inputs import read_or_open
from gq_dist.api.resources import Resources
from gq_dist.errors import InputError
from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.geometry import Geometry
from gq_dist.graphs.graph import Graph
from gq_dist.graphs.ragged import Integers
from gq_dist.learn.data import Data
from gq_dist.learn.settings import Settings
from gq_dist.learn.shelf import MemoryShelf
from gq_dist.learn.spaces import space_for
from gq_dist.learn.starts import best_start
from gq_dist.learn.training import Training
from gq_dist.matching.aligner import Mapper
from gq_dist.matching.edits.costs import EditCosts
from gq_dist.matching.efforts import Effort

if TYPE_CHECKING:
    from gq_dist.corpus.reader import Corpus

_MOST_GATHERED = 50_000
_SAMPLE, _LEAST_SAVING, _TOLERANCE_AFTER_SAMPLE = 4000, 4, 1e-3


class Centroid(NamedTuple):
    graph: Graph
    size: int
    distortion: float  # before the last step


def mean(
    graphs: Any,
    effort: Effort = "default",
    order: int | None = None,
    aligned: bool | None = None,
    costs: EditCosts | None = None,
    *,
    weights: Any = None,
    by: Any = None,
    aligner: Mapper | None = None,
    geometry: Geometry | None = None,
    power: int | None = None,
    random_state: int = 0,
) -> Any:
    """A graph that is a centroid of `graphs`: the mean of them all, each aligned to it.

    `weights` and `by` have a value for each graph, or name a column of metadata. With `by` the
    result is a dictionary of each group's mean.

    With `costs` it is a generalized median graph, and with `power=1` a geometric median.
    """
    options: Any = {"costs": costs, "mapper": aligner, "geometry": geometry, "power": power}
    settings = Settings(1, random_state, "lloyd", effort, order, aligned, **options)
    groups = centroids(Resources(dashboard=False), read_or_open(graphs), settings, by, weights)
    return groups[""].graph if by is None else {name: each.graph for name, each in groups.items()}


def centroids(
    resources: Resources, source: GraphBatch | Corpus, settings: Settings, by: Any, weights: Any
) -> dict[Any, Centroid]:
    """By group, in the order first seen. Without `by` there is one, named ""."""
    if not len(source):
        raise InputError("The mean of no graphs is not defined.")
    groups = {"": None} if by is None else _groups(_column(source, by), len(source))
    with resources.data(source, settings.schema_for(source.schema)) as whole:
        whole = whole.weighted(_column(source, weights))
        return {name: _centroid(resources, whole, each, settings) for name, each in groups.items()}


def _centroid(
    resources: Resources, whole: Data, members: Integers | None, settings: Settings
) -> Centroid:
    data = whole if members is None else _subset(whole, members)
    squared = settings.aligner.measure == "squared distance"
    exact = squared and settings.aligned
    changes: Any = {"starts": 1 if settings.aligned else None, "max_iter": 2 if exact else None}
    settings = replace(settings, k=1, method="lloyd", tol=1e-4, **changes)
    settings = settings.for_job(len(data), data.vertices, data.schema)
    space = space_for(data, settings, capped=False)
    init = None
    if squared and not settings.aligned and (sample := _sample(data, settings)) is not None:
        init = best_start(Training(sample, space, settings, MemoryShelf())).codebook.codes
        settings = replace(settings, tol=_TOLERANCE_AFTER_SAMPLE)
    state = best_start(Training(data, space, settings, resources.shelf(data.source)), init)
    size = len(whole) if members is None else len(members)
    return Centroid(state.codebook.codes[0], size, state.history[-1])


def _sample(data: Data, settings: Settings) -> Data | None:
    """Many graphs start from the mean of a sample, which spares most passes over them all."""
    weighty = None if data.weights is None else np.flatnonzero(data.weights)
    if (count := len(data if weighty is None else weighty)) <= _LEAST_SAVING * _SAMPLE:
        return None
    drawn = np.sort(settings.random("mean").choice(count, _SAMPLE, replace=False))
    return _subset(data, drawn if weighty is None else weighty[drawn])


def _subset(whole: Data, members: Integers) -> Data:
    """A large group stays in its corpus, where the others weigh nothing."""
    weights = np.ones(len(whole)) if whole.weights is None else whole.weights
    if len(members) <= _MOST_GATHERED:
        return Data(whole.gather(members), whole.schema).weighted(weights[members])
    return whole.weighted(weights * np.isin(np.arange(len(whole)), members))


def _column(source: GraphBatch | Corpus, given: Any) -> Any:
    """A text names a column of metadata."""
    if not isinstance(given, str):
        return given
    from gq_dist.formats.tables.cells import named_column

    names = list(source.metadata)
    if not names:
        raise InputError(f"These graphs have no metadata, so no {given!r}; join a table of it.")
    return source.metadata[names[named_column(names, given, "The metadata")]][:]


def _groups(values: Any, count: int) -> dict[Any, Any]:
    """A graph whose value is blank is in none."""
    labels = np.asarray(values, object)
    if labels.shape != (count,):
        raise InputError(f"by needs one value for each of the {count:,} graphs.")
    groups: dict[Any, list[int]] = {}
    for position, label in enumerate(labels.tolist()):
        if label not in (None, "") and label == label:
            groups.setdefault(label, []).append(position)
    if not groups:
        raise InputError("No graph has a value to be grouped by.")
    return {label: np.array(members) for label, members in groups.items()}
