"""Chooses the space that a fit works in, from its settings and its graphs."""

from functools import reduce

import numpy as np

from gq_dist.errors import InputError
from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.limits import MAX_ORDER
from gq_dist.graphs.schema import Schema
from gq_dist.learn.data import Data, Part
from gq_dist.learn.settings import Settings
from gq_dist.matching.names import vertex_names
from gq_dist.quantize import atlas
from gq_dist.quantize.space import MeanSpace

_FirstSeen = dict[str, tuple[int, int]]  # the graph and the vertex where a name first stands


def space_for(
    data: Data, settings: Settings, init: GraphBatch | None = None, capped: bool = True
) -> MeanSpace:
    settings.aligner.check_order(data.source.largest_order)
    if settings.aligned is None and settings.order is None:
        spread = np.linspace(0, len(data) - 1, min(len(data), atlas.SAMPLE)).astype(np.int64)
        atlas.refuse_to_guess(data.gather(spread))
    schema = data.schema if init is None else data.schema.united(init.schema)
    names = all_names(data, init) if settings.aligned else ()
    return MeanSpace(settings.aligner, schema, names, capped)


def all_channels(data: Data) -> Schema:
    """`data.schema` with a channel for each label that the graphs have and it lacks."""
    schemas = data.map("Labels", _schema_of, data.partitions, None)
    return reduce(Schema.united, schemas, data.schema)


def _schema_of(part: Part, _: None) -> Schema:
    return part.graphs.schema


def all_names(data: Data, before: GraphBatch | None) -> tuple[str, ...]:
    """The vertices' names in the order first seen, those of `before` first."""
    seen = data.reduce("Names", _names_in, data.partitions, None, _earliest)
    if before is not None:
        rows = np.arange(len(before))
        seen = _earliest([seen, _names_in(Part(before, rows, rows - len(rows)), None)])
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
