"""The pictures of code graphs and of their members, drawn where the data's tasks run."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gq_dist.drawing.heat_maps import Scale
from gq_dist.drawing.pictures import Picture
from gq_dist.drawing.sketch import Sketch
from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.ragged import Integers
from gq_dist.learn.data import Data, Part
from gq_dist.matching.efforts import budget_of
from gq_dist.quantize.encoded import Encoded
from gq_dist.quantize.encoder import Codebook

Labels = dict[int, int]  # of some graphs, by their position in the data

CODE_PIXELS, MEMBER_PIXELS = 200, 128
_REGIONS_AT_ONCE, _SCALED_BY = 64, 8


class Portraits(NamedTuple):
    codes: dict[int, str]  # by label
    members: dict[int, str]  # by position in the data


def draw_regions(
    codebook: Codebook, regions: Integers, data: Data | None, shown: Labels, voters: Labels
) -> Portraits:
    """`voters` shade the code graphs that are no means, and so hold no shares of their own."""
    drawn, scale = Portraits({}, {}), _common_scale(codebook.codes, regions)
    if data is not None and (shown or voters):
        positions, labels = np.array(sorted((shown | voters).items())).T
        distinct, regions_of = np.unique(labels, return_inverse=True)
        shares = len(data.split(positions))
        group = regions_of // min(_REGIONS_AT_ONCE, -(-len(distinct) // shares))
        parts = [positions[group == each] for each in range(group.max() + 1)]
        for found in data.map("Drawing", _draw, parts, (codebook, shown, voters, scale)):
            drawn.codes.update(found.codes)
            drawn.members.update(found.members)
    for label in set(regions.tolist()) - drawn.codes.keys():
        drawn.codes[label] = Picture(Sketch.of(codebook.codes[label]), scale).svg(CODE_PIXELS)
    return drawn


def _common_scale(codes: GraphBatch, regions: Integers) -> Scale | None:
    """So that the colours of heat maps can be compared between regions."""
    if Sketch.of(codes[regions[0]]).kind != "heat map":
        return None
    return Scale.of(Sketch.of(codes[j]) for j in regions[:_SCALED_BY])


def _draw(part: Part, shared: tuple[Codebook, Labels, Labels, Scale | None]) -> Portraits:
    codebook, shown, voters, scale = shared
    graphs, codes, positions = part.graphs, codebook.codes, part.positions.tolist()
    labels = np.array([shown[at] if at in shown else voters[at] for at in positions])
    pairs = codebook.aligner.align(graphs, codes, part.rows, labels, budget_of("default"))
    encoded = Encoded.of(graphs, codes, pairs)
    mappings = np.split(encoded.places.astype(np.int64), encoded.offsets[1:-1])
    drawn = Portraits({}, {})
    for label in np.unique(labels).tolist():
        members = {
            positions[each]: (Sketch.of(graphs[part.rows[each]]), mappings[each])
            for each in np.flatnonzero(labels == label).tolist()
        }
        sketch, votes = Sketch.of(codes[label]), [members[at] for at in members if at in voters]
        code = Picture(sketch.shaded_by(votes) if votes else sketch, scale)
        drawn.codes[label] = code.svg(CODE_PIXELS)
        for at in members.keys() & shown.keys():
            drawn.members[at] = code.of_aligned(*members[at]).svg(MEMBER_PIXELS)
    return drawn
