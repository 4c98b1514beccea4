"""The mean of graphs."""

from typing import Any

from gq_dist.api.inputs import read_or_open
from gq_dist.api.resources import Resources, shelf_for
from gq_dist.errors import InputError
from gq_dist.graphs.graph import Graph
from gq_dist.learn.settings import Settings
from gq_dist.learn.spaces import space_for
from gq_dist.learn.starts import best_start
from gq_dist.learn.training import Training
from gq_dist.matching.efforts import Effort


def mean(
    graphs: Any,
    effort: Effort = "default",
    order: int | None = None,
    aligned: bool | None = None,
    *,
    random_state: int = 0,
) -> Graph:
    """A graph that is a centroid of `graphs`: the mean of them all, each aligned to it."""
    source = read_or_open(graphs)
    if not len(source):
        raise InputError("The mean of no graphs is not defined.")
    once = 1 if aligned else None
    settings = Settings(1, random_state, "lloyd", effort, order, aligned, once, once, tol=1e-4)
    with Resources(dashboard=False).data(source, source.schema) as data:
        settings = settings.for_job(len(data), data.vertices)
        space = space_for(data, settings, capped=False)
        training = Training(data, space, settings, shelf_for(source, None))
        return best_start(training).codebook.codes[0]
