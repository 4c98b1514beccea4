"""Lengths, angles and shortest paths in the space of graphs."""

import math
from typing import Any

import numpy as np

from gq_dist.api.distances import align, shaped
from gq_dist.errors import InputError, non_negative
from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.features import Features
from gq_dist.graphs.geometry import Geometry
from gq_dist.graphs.graph import Graph
from gq_dist.graphs.table import Categories
from gq_dist.matching.alignments import Alignment


def length(x: Any, *, geometry: Geometry | None = None) -> float:
    """The distance from the empty graph. Numbers are scaled by the graph's schema."""
    return math.sqrt(shaped(GraphBatch([x]), geometry).prepared.squared_lengths[0])


def kernel(x: Any, y: Any, **options: Any) -> float:
    """The greatest inner product that `align`, whose options these are, finds."""
    kernel = _euclidean(x, y, options).kernel
    assert kernel is not None
    return kernel


def angle(x: Any, y: Any, **options: Any) -> float:
    """In radians: its cosine is the kernel over the product of the lengths."""
    return _euclidean(x, y, options).angle


def geodesic(x: Any, y: Any, t: Any = 0.5, **options: Any) -> Any:
    """The graph at `t` of the way from x to y, or a list of them for a list of numbers.

    It has x's vertices in their order, and then those of y that are unmatched.
    """
    found = _euclidean(x, y, options)
    points = [_between(found, non_negative("t", each, 1)) for each in np.ravel(t).tolist()]
    return points if np.ndim(t) else points[0]


def _euclidean(x: Any, y: Any, options: dict[str, Any]) -> Alignment:
    if options.get("costs") is not None:
        raise InputError("An edit distance has no kernel, angles or geodesics.")
    return align(x, y, **options)


def _between(found: Alignment, t: float) -> Graph:
    (x, y), matched = found.graphs, np.flatnonzero(found.mapping >= 0)
    places = np.full(y.order, -1)
    places[found.mapping[matched]] = matched
    further = np.flatnonzero(places < 0)
    places[further] = x.order + np.arange(len(further))
    own, other = x.features, y.features
    moved = np.array([places[other.rows], places[other.columns], other.channels])
    keys = np.hstack([np.array([own.rows, own.columns, own.channels]), moved])
    cells, at = np.unique(keys, axis=1, return_inverse=True)
    values = np.bincount(at.ravel(), np.append((1 - t) * own.values, t * other.values))
    rows, columns, channels = cells[:, values != 0]
    entries = Features.of_one(x.order + len(further), rows, columns, channels, values[values != 0])
    return Graph(entries, x.schema.united(y.schema), None, _names(x, y, further))


def _names(x: Graph, y: Graph, further: np.ndarray) -> Categories | None:
    if x.vertex_names is None or y.vertex_names is None:
        return None
    names = x.vertex_names.tolist() + y.vertex_names[further].tolist()
    return Categories.of(names) if len(set(names)) == len(names) else None
