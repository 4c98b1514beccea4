"""Whole pictures: a graph, a graph beside another that it is aligned to, and many in a grid."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from gq_dist.drawing import diagrams
from gq_dist.drawing.diagrams import Frame
from gq_dist.drawing.heat_maps import Scale, agreeing, heat_map
from gq_dist.drawing.layout import BOND_ANGLE, Points, layout, turned_like
from gq_dist.drawing.sketch import Sketch
from gq_dist.drawing.svg import MUTED, SIDE, document, moved, shortened, text
from gq_dist.graphs.graph import Graph
from gq_dist.graphs.ragged import Integers

_CAPTION = 44
_MOST_NUMBERED = 60


class Picture:
    """A sketch, and how it is drawn: as a diagram at some points, or as a heat map."""

    def __init__(
        self, sketch: Sketch, scale: Scale | None = None, rows: Integers | None = None
    ) -> None:
        self.sketch, self.kind = sketch, sketch.kind
        self.shared: tuple[Integers, Integers] | None = None
        self.rows = np.arange(sketch.order) if rows is None else rows
        if scale is not None:
            self.scale = scale

    @cached_property
    def points(self) -> Points:
        return layout(self.sketch)

    @cached_property
    def frame(self) -> Frame:
        return Frame.around(self.points, self.kind, self.sketch.coordinates is not None)

    @cached_property
    def scale(self) -> Scale:
        return Scale.of([self.sketch])

    def of_aligned(self, sketch: Sketch, mapping: Integers) -> Picture:
        """A graph that maps onto this one, drawn the same way round, with what they share."""
        other = Picture(sketch)
        if self.kind == "heat map":
            other.kind, other.scale = self.kind, self.scale
            further = self.rows.max(initial=-1) + np.cumsum(mapping < 0)
            other.rows = np.where(mapping < 0, further, np.append(self.rows, 0)[mapping])
            other.shared = np.flatnonzero(mapping >= 0), agreeing(sketch, self.sketch, mapping)
        elif other.kind != "heat map":
            other.shared = sketch.shared_with(self.sketch, mapping)
            if sketch.coordinates is None:
                targets = np.append(self.points, np.nan)[mapping]
                step = BOND_ANGLE if other.kind == "molecule" else BOND_ANGLE / 10
                other.points = turned_like(other.points, targets, step)
            elif self.sketch.coordinates is not None:
                both = Frame.around(np.append(self.points, other.points), self.kind, placed=True)
                if 2 * both.scale >= other.frame.scale:  # one frame, unless that leaves a speck
                    other.frame = both._replace(unit=other.frame.unit)
        return other

    def body(self, size: int, tooltips: bool = False) -> str:
        if self.kind == "heat map":
            return heat_map(
                self.sketch, self.scale, self.rows, size, self.shared and self.shared[1]
            )
        if np.isnan(self.points).all():
            return text(SIDE / 2, SIDE / 2, "no vertices", 36, MUTED)
        drawn = self.sketch, self.frame.put(self.points), self.frame.unit
        return (
            ("" if self.shared is None else diagrams.highlight(*drawn, self.shared))
            + (diagrams.molecule if self.kind == "molecule" else diagrams.network)(*drawn)
            + (diagrams.tooltips(*drawn) if tooltips else "")
        )

    def numbers(self, numbered: dict[int, int]) -> str:
        if self.kind == "heat map" or len(numbered) > _MOST_NUMBERED:
            return ""
        return diagrams.numbers(self.sketch, self.frame.put(self.points), self.frame.unit, numbered)

    def svg(self, size: int, tooltips: bool = False) -> str:
        name = f"{self.kind}, {self.sketch.order} vertices"
        return document(self.body(size, tooltips), (SIDE, SIDE), (size, size), name)


def graph_svg(graph: Graph, size: int = 160) -> str:
    """A square of `size` pixels. A code graph is shaded by how many members have each part."""
    return Picture(Sketch.of(graph)).svg(size, tooltips=True)


def alignment_svg(
    x: Graph, y: Graph, mapping: ArrayLike, size: int = 240, caption: str = ""
) -> str:
    """x beside y. Matched vertices bear x's numbers, and what agrees is highlighted."""
    images, first = np.asarray(mapping, np.int64), Picture(Sketch.of(x))
    matched = np.flatnonzero(images >= 0).tolist()
    sources = np.full(y.order, -1)
    sources[images[matched]] = matched
    second = first.of_aligned(Sketch.of(y), sources)
    if first.kind != "heat map":
        first.shared = first.sketch.shared_with(second.sketch, images)
    body = (
        first.body(size, tooltips=True)
        + first.numbers({vertex: vertex for vertex in matched})
        + moved(second.body(size, True) + second.numbers({images[v]: v for v in matched}), SIDE, 0)
        + text(SIDE, SIDE + _CAPTION / 2, caption, 22, MUTED)
    )
    return _sheet(body, 2 * SIDE, SIDE + _CAPTION * bool(caption), size, "two aligned graphs")


def gallery_svg(
    graphs: Sequence[Graph], captions: Sequence[str], size: int = 160, columns: int = 6
) -> str:
    """Graphs in a grid, each above its caption. Heat maps share one scale of colours."""
    sketches = list(map(Sketch.of, graphs))
    scale = Scale.of(each for each in sketches if each.kind == "heat map")
    return grid([Picture(each, scale) for each in sketches], captions, size, columns)


def grid(pictures: Sequence[Picture], captions: Sequence[str], size: int, columns: int) -> str:
    height, tiles = SIDE + _CAPTION, []
    for place, (picture, caption) in enumerate(zip(pictures, captions, strict=True)):
        words = text(SIDE / 2, SIDE + _CAPTION / 3, shortened(caption, 26), 29, MUTED)
        row, column = divmod(place, columns)
        tiles.append(moved(picture.body(size) + words, column * SIDE, row * height))
    width, rows = min(columns, len(tiles)) * SIDE, -(-len(tiles) // columns)
    return _sheet("".join(tiles), width, rows * height, size, f"{len(tiles)} graphs")


def codebook_svg(codes: Sequence[Graph], sizes: Integers, most: int = 24) -> str:
    """The code graphs of the largest regions."""
    largest = np.argsort(-sizes, kind="stable")[:most].tolist()
    captions = [f"{j}: {sizes[j]:,} graph{'s' * int(sizes[j] != 1)}" for j in largest]
    return gallery_svg([codes[j] for j in largest], captions)


def _sheet(body: str, width: int, height: int, size: int, name: str) -> str:
    return document(body, (width, height), (width * size // SIDE, height * size // SIDE), name)
