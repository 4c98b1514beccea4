"""The pictures of code graphs and of their members, drawn where the data's tasks run."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gq_dist.drawing.diagrams import colour_key
from gq_dist.drawing.heat_maps import Scale, contrasts
from gq_dist.drawing.pictures import Picture
from gq_dist.drawing.sketch import Kind, Sketch
from gq_dist.drawing.svg import SIDE, document
from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.ragged import Integers
from gq_dist.learn.data import Data, Part
from gq_dist.learn.model import Model
from gq_dist.matching.efforts import budget_of
from gq_dist.quantize.encoded import Encoded
from gq_dist.quantize.space import Space

Labels = dict[int, int]  # of some graphs, by their position in the data

CODE_PIXELS, MEMBER_PIXELS = 200, 128
_REGIONS_AT_ONCE, _SCALED_BY, _MOST_CONTRASTED = 64, 8, 64


class Style(NamedTuple):
    """What all pictures of a page have in common; the largest regions decide it."""

    kind: Kind
    scale: Scale | None  # so that the colours of heat maps can be compared between regions
    keys: dict[str, dict[str, str]]  # the colours of vertices' and edges' labels

    @classmethod
    def of(cls, codes: GraphBatch, regions: Integers) -> Style:
        first = Sketch.of(codes[regions[0]])
        if first.kind == "heat map":
            others = (Sketch.of(codes[j]) for j in regions[1:_SCALED_BY])
            return cls(first.kind, Scale.of([first, *others]), {})
        keys = {"Vertices": colour_key(first, "vertex"), "Edges": colour_key(first, "edge")}
        return cls(first.kind, None, keys if first.kind == "network" else {})


class Portraits(NamedTuple):
    codes: dict[int, str]  # by label
    members: dict[int, str]  # by position in the data


class _Sitting(NamedTuple):
    space: Space
    codes: GraphBatch
    scale: Scale | None
    shown: Labels
    voters: Labels

    def picture(self, label: int, votes: list[tuple[Sketch, Integers]]) -> Picture:
        sketch, rows = Sketch.of(self.codes[label]), _rows(self.space, self.codes, label)
        return Picture(sketch.shaded_by(votes) if votes else sketch, self.scale, rows)


def draw_regions(
    model: Model, style: Style, regions: Integers, data: Data | None, shown: Labels, voters: Labels
) -> Portraits:
    """`voters` shade the code graphs that are no means, and so hold no shares of their own."""
    drawn = Portraits({}, {})
    sitting = _Sitting(model.space, model.codebook.codes, style.scale, shown, voters)
    if data is not None and (shown or voters):
        positions, labels = np.array(sorted((shown | voters).items())).T
        distinct, regions_of = np.unique(labels, return_inverse=True)
        shares = len(data.split(positions))
        group = regions_of // min(_REGIONS_AT_ONCE, -(-len(distinct) // shares))
        parts = [positions[group == each] for each in range(group.max() + 1)]
        for found in data.map("Drawing", _draw, parts, sitting):
            drawn.codes.update(found.codes)
            drawn.members.update(found.members)
    for label in set(regions.tolist()) - drawn.codes.keys():
        drawn.codes[label] = sitting.picture(label, []).svg(CODE_PIXELS)
    return drawn


def draw_contrasts(model: Model, style: Style) -> dict[int, str]:
    """Networks on one atlas look alike, so their code graphs' differences are drawn too."""
    space, codes, filled = model.space, model.codebook.codes, np.flatnonzero(model.sizes).tolist()
    if style.kind != "heat map" or not space.names or not 2 <= len(filled) <= _MOST_CONTRASTED:
        return {}
    graphs = ((Sketch.of(codes[j]), _rows(space, codes, j)) for j in filled)
    bodies = contrasts(graphs, model.sizes[filled], len(space.names), CODE_PIXELS)
    box, pixels = (SIDE, SIDE), (CODE_PIXELS, CODE_PIXELS)
    return {j: document(b, box, pixels, "difference") for j, b in zip(filled, bodies, strict=True)}


def _rows(space: Space, codes: GraphBatch, label: int) -> Integers:
    """A medoid lists an atlas's regions in its own order, and its heat map must not."""
    if not space.names:
        return np.arange(codes.features.orders[label])
    return space.places_by_name(codes, np.array([label])).astype(np.int64)


def _draw(part: Part, sitting: _Sitting) -> Portraits:
    space, codes, _, shown, voters = sitting
    graphs, positions = part.graphs, part.positions.tolist()
    labels = np.array([shown[at] if at in shown else voters[at] for at in positions])
    pairs = space.aligner.align(graphs, codes, part.rows, labels, budget_of("default"))
    encoded = Encoded.of(graphs, codes, pairs)
    mappings = np.split(encoded.places.astype(np.int64), encoded.offsets[1:-1])
    drawn = Portraits({}, {})
    for label in np.unique(labels).tolist():
        members = {
            positions[each]: (Sketch.of(graphs[part.rows[each]]), mappings[each])
            for each in np.flatnonzero(labels == label).tolist()
        }
        code = sitting.picture(label, [members[at] for at in members if at in voters])
        drawn.codes[label] = code.svg(CODE_PIXELS)
        for at in members.keys() & shown.keys():
            drawn.members[at] = code.of_aligned(*members[at]).svg(MEMBER_PIXELS)
    return drawn
