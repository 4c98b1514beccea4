"""Alignments and distances."""

from typing import Any

import numpy as np

from gq_dist.api.inputs import read, read_together
from gq_dist.errors import InputError, non_negative
from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.features import Floats
from gq_dist.graphs.geometry import Geometry, schema_with
from gq_dist.graphs.ragged import Integers, ranges
from gq_dist.matching.aligner import Aligner, Mapper, rows_at_once
from gq_dist.matching.alignments import Alignment, Alignments
from gq_dist.matching.edits.costs import EditCosts
from gq_dist.matching.efforts import Effort, budget_of


def align(
    x: Any,
    y: Any,
    effort: Effort = "default",
    order: int | None = None,
    aligned: bool | None = None,
    costs: EditCosts | None = None,
    *,
    aligner: Mapper | None = None,
    geometry: Geometry | None = None,
    time_limit: float | None = None,
) -> Alignment:
    """Search for the mapping from x to y under which they are closest.

    effort      "fast", "default", "best", or "exact", which proves the optimum
    order       pad both graphs to this many vertices, and match all of them
    aligned     vertices correspond already, by name or else by position
    costs       makes the distance an edit distance
    aligner     a function from two graphs to a mapping, or a group, in place of the search
    geometry    weights, feature maps or kernels for attributes
    time_limit  seconds after which an exact search returns its best mapping and bound
    """
    both = shaped(GraphBatch([x, y]), geometry)
    sides = both, np.array([0]), both, np.array([1])
    return _aligned(*sides, effort, Aligner(order, bool(aligned), costs, aligner), time_limit)[0]


def align_pairs(
    xs: Any,
    ys: Any,
    effort: Effort = "default",
    order: int | None = None,
    aligned: bool | None = None,
    costs: EditCosts | None = None,
    *,
    aligner: Mapper | None = None,
    geometry: Geometry | None = None,
    time_limit: float | None = None,
) -> Alignments:
    """`align` for each graph of xs and the one at its place in ys. A time limit is per pair."""
    first, left, second, right = _read_shaped(xs, ys, geometry)
    if len(left) != len(right):
        raise InputError(
            f"xs has {len(left):,} graphs and ys has {len(right):,}; they must pair up."
        )
    rule = Aligner(order, bool(aligned), costs, aligner)
    return _aligned(first, left, second, right, effort, rule, time_limit)


def pairwise_distances(
    xs: Any,
    ys: Any = None,
    effort: Effort = "default",
    order: int | None = None,
    aligned: bool | None = None,
    costs: EditCosts | None = None,
    *,
    aligner: Mapper | None = None,
    geometry: Geometry | None = None,
    time_limit: float | None = None,
) -> Floats:
    """The distance from each graph of xs to each of ys, or of xs, computed on all cores."""
    rule = Aligner(order, bool(aligned), costs, aligner)
    mirrored = ys is None and rule.is_symmetric
    if ys is None:
        first = second = shaped(read(xs), geometry)
        rows = columns = np.arange(len(first))
    else:
        first, rows, second, columns = _read_shaped(xs, ys, geometry)
    distances = np.zeros((len(rows), len(columns)))
    height = rows_at_once(first, len(columns))
    for start in range(0, max(len(rows), 1), height):
        some = np.arange(start, min(start + height, len(rows)))
        sides = first, rows, second, columns
        distances[some] = distance_rows(sides, some, mirrored, effort, rule, time_limit)
        if mirrored:
            distances[: start + len(some), some] += distances[some, : start + len(some)].T
    return distances


def distance_rows(
    sides: tuple[GraphBatch, Integers, GraphBatch, Integers],
    some: Integers,
    below_diagonal: bool,
    effort: Effort,
    rule: Aligner,
    time_limit: float | None,
) -> Floats:
    """Some rows of a matrix. With `below_diagonal` the rest of each is left 0."""
    first, rows, second, columns = sides
    counts = some if below_diagonal else np.full(len(some), len(columns))
    i, j = np.arange(len(some)).repeat(counts), ranges(np.zeros_like(some), counts)[1]
    distances = np.zeros((len(some), len(columns)))
    found = _aligned(first, rows[some[i]], second, columns[j], effort, rule, time_limit)
    distances[i, j] = found.distances
    return distances


def shaped(graphs: GraphBatch, geometry: Geometry | None) -> GraphBatch:
    return graphs if geometry is None else graphs.under(schema_with(geometry, graphs.schema))


def _read_shaped(
    xs: Any, ys: Any, geometry: Geometry | None
) -> tuple[GraphBatch, Integers, GraphBatch, Integers]:
    first, left, second, right = read_together(xs, ys)
    if geometry is None:
        return first, left, second, right
    schema = schema_with(geometry, first.schema.united(second.schema))
    one = first.under(schema)
    return one, left, one if second is first else second.under(schema), right


def _aligned(
    xs: GraphBatch,
    left: Integers,
    ys: GraphBatch,
    right: Integers,
    effort: Effort,
    aligner: Aligner,
    time_limit: float | None,
) -> Alignments:
    aligner.check_effort(effort)
    if time_limit is not None:
        time_limit = non_negative("time_limit", time_limit)
        if effort != "exact":
            raise InputError(
                'time_limit applies only to effort="exact"; other efforts count steps.'
            )
    pairs = aligner.align(xs, ys, left, right, budget_of(effort))
    floors = aligner.prove(xs, ys, pairs, time_limit) if effort == "exact" else None
    return Alignments(xs, ys, pairs, aligner, floors)
