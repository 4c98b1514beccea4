"""Chooses the space that a fit works in, from its settings and its graphs."""

from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from gq_dist.errors import InputError
from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.limits import MAX_ORDER
from gq_dist.graphs.schema import Schema
from gq_dist.graphs.table import DOMAINS
from gq_dist.learn.data import Data, Part
from gq_dist.learn.settings import Settings
from gq_dist.matching.edits.cells import EditGraphs
from gq_dist.matching.efforts import budget_of
from gq_dist.matching.names import vertex_names
from gq_dist.quantize import atlas
from gq_dist.quantize.means import MeanSpace
from gq_dist.quantize.medians.space import MedianSpace
from gq_dist.quantize.medoids import MedoidSpace
from gq_dist.quantize.space import Space

_FirstSeen = dict[str, tuple[int, int]]  # the graph and the vertex where a name first stands


def space_for(
    data: Data, settings: Settings, init: GraphBatch | None = None, capped: bool = True
) -> Space:
    aligner = settings.aligner
    aligner.check_order(data.source.largest_order)
    spread = np.linspace(0, len(data) - 1, min(len(data), atlas.SAMPLE)).astype(np.int64)
    if settings.aligned is None and settings.order is None and settings.mapper is None:
        atlas.refuse_to_guess(data.gather(spread))
    schema = data.schema if init is None else data.schema.united(init.schema)
    space = space_of(settings, schema, all_names(data, init) if settings.aligned else ())
    if isinstance(space, MedianSpace):
        cells = EditGraphs.of(data.gather(spread), space.costs)
        kinds = {domain: cells[domain].contents for domain in DOMAINS}
        return replace(space, moving={d: k.prices.varies_with(k.values) for d, k in kinds.items()})
    return replace(space, capped=capped) if isinstance(space, MeanSpace) else space


def space_of(
    settings: Settings, schema: Schema, names: tuple[str, ...], moving: Any = None
) -> Space:
    common = settings.aligner, schema, names, budget_of(settings.effort)
    if settings.method == "medoids":
        return MedoidSpace(*common)
    return MedianSpace(*common, moving or {}) if settings.costs else MeanSpace(*common)


def covering(space: Space, codes: GraphBatch, data: Data) -> tuple[Space, GraphBatch]:
    """A model's space and code graphs, with room for the labels and names of further graphs."""
    schema, everyone = _all_channels(data), np.arange(len(codes))
    names = all_names(data, None, space.names) if space.aligner.aligned else ()
    space = replace(space, schema=schema, names=names)
    codes = space.codes_from(codes, everyone) if names else codes.take(everyone)
    codes.schema = schema
    return space, codes


def _all_channels(data: Data) -> Schema:
    """`data.schema` with a channel for each label that the graphs have and it lacks."""
    schemas = data.map("Labels", _schema_of, data.partitions, None)
    return reduce(Schema.united, schemas, data.schema)


def _schema_of(part: Part, _: None) -> Schema:
    return part.graphs.schema


def all_names(
    data: Data, before: GraphBatch | None, known: tuple[str, ...] = ()
) -> tuple[str, ...]:
    """The vertices' names in the order first seen, after `known` and those of `before`."""
    seen = data.reduce("Names", _names_in, data.partitions, None, _earliest)
    if before is not None:
        rows = np.arange(len(before))
        seen = _earliest([seen, _names_in(Part(before, rows, rows - len(rows)), None)])
    seen = _earliest([seen, {name: (-1, place) for place, name in enumerate(known)}])
    return tuple(sorted(seen, key=seen.__getitem__))


def _names_in(part: Part, _: None) -> _FirstSeen:
    names, graphs, vertices = vertex_names(part.graphs, part.rows)
    codes, firsts = np.unique(names.codes, return_index=True)
    places = zip(part.positions[graphs[firsts]].tolist(), vertices[firsts].tolist(), strict=True)
    return _earliest([{names.labels[c]: place for c, place in zip(codes, places, strict=True)}])


def _earliest(parts: list[_FirstSeen]) -> _FirstSeen:
    seen: _FirstSeen = {}
    for part in parts:
        for name, place in part.items():
            seen[name] = min(place, seen.get(name, place))
    if len(seen) > MAX_ORDER:
        raise InputError(
            f"With aligned=True a code graph has a vertex for each name, and these graphs use more "
            f"than {MAX_ORDER:,} names. Their vertices do not seem to correspond."
        )
    return seen
