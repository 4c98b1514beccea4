"""A dense network as its matrix of weights, in colours."""

from __future__ import annotations

import base64
import io
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gq_dist.drawing.sketch import Sketch
from gq_dist.drawing.svg import HIGHLIGHT, MUTED, RULE, SIDE, rounded, text
from gq_dist.graphs.features import Floats
from gq_dist.graphs.ragged import Integers

_STEPS = 15  # of colour on each side of zero; more would only make the image larger
_MARK = 2 * _STEPS + 1  # the colour after the ramp's
_RAMP = np.array([[20, 60, 130], [110, 170, 215], [255, 255, 255], [240, 140, 90], [150, 20, 40]])
_HEAVY_TAILED = 20  # the ratio of large to median weights from which colours are logarithmic
_LEFT, _TOP, _WIDTH = 26, 8, 348


class Scale(NamedTuple):
    """Colours reach their darkest at ±`limit`. Above a `knee`, they follow the logarithm."""

    limit: float
    knee: float | None
    signed: bool

    @classmethod
    def of(cls, sketches: Iterable[Sketch]) -> Scale:
        return cls.of_values(np.concatenate([np.zeros(0), *map(_cell_values, sketches)]))

    @classmethod
    def of_values(cls, values: Floats) -> Scale:
        sizes = np.abs(values[values != 0])
        if not len(sizes):
            return cls(1.0, None, False)
        median, limit = np.quantile(sizes, [0.5, 0.995]).tolist()
        return cls(limit, median if limit > _HEAVY_TAILED * median else None, values.min() < 0)

    def levels(self, values: Floats) -> Floats:
        """From -1 to 1."""
        if self.knee is None:
            return np.clip(values / self.limit, -1, 1)
        return np.clip(np.arcsinh(values / self.knee) / np.arcsinh(self.limit / self.knee), -1, 1)


def _cell_values(sketch: Sketch) -> Floats:
    """For each edge, its mean weight, or else the share of members that have it."""
    return sketch.edge_shares if sketch.weights is None else sketch.weights * sketch.edge_shares


def agreeing(sketch: Sketch, other: Sketch, mapping: Integers) -> Integers:
    """The edges whose images in `other` have the same sign, and a weight within a factor of 2."""
    own = _cell_values(sketch)
    theirs = np.append(_cell_values(other), 0)[other.edges_between(mapping[sketch.ends])]
    return np.flatnonzero((own * theirs > 0) & (2 * own**2 + 2 * theirs**2 <= 5 * own * theirs))


def heat_map(
    sketch: Sketch, scale: Scale, rows: Integers, pixels: int, shared: Integers | None
) -> str:
    """Vertex v is drawn in row `rows[v]`. With more rows than pixels, blocks are averaged.

    The lower half of an undirected graph would only repeat the upper, so it marks `shared` edges.
    A directed graph has no half to spare, and gets a dot in their cells.
    """
    if shared is not None and sketch.directed:
        pixels //= 3
    colours = _colours(_matrix(sketch, scale.levels(_cell_values(sketch)), rows, pixels))
    if shared is not None:
        marks = _matrix(sketch, np.bincount(shared, minlength=len(sketch.ends)), rows, pixels)
        present = _matrix(sketch, np.ones(len(sketch.ends)), rows, pixels)
        if sketch.directed:
            colours = colours.repeat(3, axis=0).repeat(3, axis=1)
            colours[1::3, 1::3][2 * marks > present] = _MARK
        else:
            lower = np.tri(len(colours), k=-1, dtype=np.bool_)
            colours[lower] = np.where(2 * marks > present, _MARK, _STEPS)[lower]
    return _framed(colours, scale)


def contrasts(
    graphs: Iterable[tuple[Sketch, Integers]], weights: Integers, order: int, pixels: int
) -> list[str]:
    """Each graph, given with its vertices' rows, less the weighted mean of all."""
    matrices = np.array([_matrix(s, _cell_values(s), rows, pixels, order) for s, rows in graphs])
    matrices -= np.average(matrices, axis=0, weights=weights)
    scale = Scale.of_values(matrices.ravel())._replace(knee=None, signed=True)
    return [_framed(_colours(scale.levels(each)), scale) for each in matrices]


def _framed(colours: NDArray[np.uint8], scale: Scale) -> str:
    frame = f'x="{_LEFT}" y="{_TOP}" width="{_WIDTH}" height="{_WIDTH}"'
    return (
        f'<image {frame} style="image-rendering:pixelated" href="{_png(colours)}"/>'
        f'<rect {frame} fill="none" stroke="{RULE}" stroke-width="2"/>{_legend(scale)}'
    )


def _matrix(
    sketch: Sketch, values: NDArray[Any], rows: Integers, pixels: int, common: int = 0
) -> Floats:
    """Those of a `common` order can be subtracted from each other."""
    order, ends = common or int(rows.max(initial=0)) + 1, rows[sketch.ends]
    block = -(-order // pixels)
    side = -(-order // block)
    if not sketch.directed:
        mirrored = ends[:, 0] != ends[:, 1]
        ends, values = np.vstack([ends, ends[mirrored, ::-1]]), np.append(values, values[mirrored])
    cells = ends // block @ np.array([side, 1])
    # Averaging over the empty cells too would fade a large sparse graph away.
    sparse = len(cells) < order**2 / 20 and not common
    counts = np.maximum(np.bincount(cells, minlength=side**2), 1) if sparse else block**2
    return (np.bincount(cells, values, side**2) / counts).reshape(side, side)


def _legend(scale: Scale) -> str:
    y, levels = SIDE - 22, np.linspace(-1 if scale.signed else 0, 1, 16)
    least, most = rounded(-scale.limit * scale.signed or 0, 2), rounded(scale.limit, 2)
    return (
        f'<image x="130" y="{y - 6}" width="110" height="12" preserveAspectRatio="none" '
        f'href="{_png(_colours(levels[None]))}"/>'
        + text(122, y, least, 22, MUTED, ' text-anchor="end"')
        + text(248, y, most + " log" * (scale.knee is not None), 22, MUTED, ' text-anchor="start"')
    )


def _colours(levels: Floats) -> NDArray[np.uint8]:
    return np.rint((np.clip(levels, -1, 1) + 1) * _STEPS).astype(np.uint8)


def _png(colours: NDArray[np.uint8]) -> str:
    from PIL import Image

    stops = np.linspace(0, len(_RAMP) - 1, 2 * _STEPS + 1)
    ramp = np.array([np.interp(stops, range(len(_RAMP)), each) for each in _RAMP.T], np.uint8)
    image, file = Image.fromarray(colours), io.BytesIO()
    image.putpalette(ramp.T.tobytes() + bytes.fromhex(HIGHLIGHT[1:]))
    image.save(file, "png")
    return "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()
