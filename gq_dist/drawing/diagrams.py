"""Vertices and edges as dots and lines, or as atoms and bonds."""

from __future__ import annotations

import zlib
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gq_dist.drawing.layout import Points
from gq_dist.drawing.sketch import MAJORITY, Kind, Sketch
from gq_dist.drawing.svg import (
    HIGHLIGHT,
    INK,
    MUTED,
    PALETTE,
    SIDE,
    Pen,
    Strokes,
    escaped,
    opacity,
    shortened,
    text,
)
from gq_dist.graphs.ragged import Integers
from gq_dist.graphs.table import Domain

_MARGIN, _LONGEST_EDGE = 30, 64
_STRETCHED = 1.3  # a minority's bond that the layout leaves longer than this is a hairline
_PLAIN_EDGE, _NEGATIVE = "#4a5764", "#3f8fe0"
_ELEMENT_COLOURS = {
    "N": "#2149d6", "O": "#d92121", "S": "#b08900", "P": "#dd6b20", "F": "#139c8b",
    "Cl": "#1c9c2c", "Br": "#96400f", "I": "#8a1f9e", "C": INK, "H": MUTED,
}  # fmt: skip
_BOND_ORDERS = {"double": 2, "2": 2, "triple": 3, "3": 3, "aromatic": 1.5}


class Frame(NamedTuple):
    """Puts points on the picture, whose y runs downwards."""

    centre: complex
    scale: float
    unit: float  # the length of an edge in the picture, which sizes dots and letters

    @classmethod
    def around(cls, points: Points, kind: Kind, placed: bool) -> Frame:
        points = points[~np.isnan(points)]
        if not len(points):
            return cls(0, 1, _LONGEST_EDGE)
        low = complex(points.real.min(), points.imag.min())
        span = complex(points.real.max(), points.imag.max()) - low
        scale = (SIDE - 2 * _MARGIN) / (max(span.real, span.imag) or 1)
        unit = min(_LONGEST_EDGE, SIDE / len(points) ** 0.5 / 1.5)
        if kind == "molecule":
            unit = scale = min(scale, _LONGEST_EDGE)
        elif not placed:
            unit, scale = min(unit, 1.3 * scale), min(scale, SIDE / 2)
        return cls(low + span / 2, scale, unit)

    def put(self, points: Points) -> list[complex]:
        return (((points - self.centre) * self.scale).conj() + complex(SIDE, SIDE) / 2).tolist()


def highlight(sketch: Sketch, at: list[complex], unit: float, shared: tuple[Integers, ...]) -> str:
    strokes, vertices, edges = Strokes(), *shared
    for a, b in sketch.ends[edges[sketch.drawn_edges[edges]]].tolist():
        strokes.line(Pen(HIGHLIGHT, round(0.34 * unit) or 1), at[a], at[b])
    for vertex in vertices[sketch.drawn_vertices[vertices]].tolist():
        strokes.dot(Pen(HIGHLIGHT, round(0.64 * unit) or 1), at[vertex])
    return str(strokes)


def network(sketch: Sketch, at: list[complex], unit: float) -> str:
    lines, dots, words, radius = Strokes(), Strokes(), [], max(0.19 * unit, 2)
    vocabulary = sketch.vocabulary("vertex")
    for (a, b), pen in _edge_pens(sketch, unit):
        if a == b:
            lines.ring(pen, at[a], round(1.4 * radius))
            continue
        lines.line(pen, at[a], at[b])
        if sketch.directed and at[a] != at[b]:
            back = (at[a] - at[b]) / abs(at[a] - at[b]) * radius
            for barb in (1.1 + 0.5j, 1.1 - 0.5j):
                lines.line(pen, at[b] + back, at[b] + back + back * barb)
    for vertex, share in _vertices(sketch):
        label = sketch.labels[vertex]
        dots.dot(
            Pen(_colour(label, vocabulary, INK), round(2 * radius), opacity(share)), at[vertex]
        )
        if label and len(label) <= 2 and radius >= 8:
            words.append(text(at[vertex].real, at[vertex].imag, label, 1.3 * radius, "#fff"))
    return f"{lines}{dots}{''.join(words)}"


def molecule(sketch: Sketch, at: list[complex], unit: float) -> str:
    """A skeletal formula. An aromatic bond has a dotted inner line."""
    bonds = sketch.drawn_edges
    ends, shares = sketch.ends[bonds].tolist(), sketch.edge_shares[bonds].tolist()
    orders = [_BOND_ORDERS.get(sketch.edge_labels[bond], 1) for bond in np.flatnonzero(bonds)]
    around: list[list[tuple[int, float]]] = [[] for _ in at]
    for (a, b), order, share in zip(ends, orders, shares, strict=True):
        pull = share * (5 if order == 1.5 else 1)  # an inner line leans into its own ring
        around[a].append((b, pull))
        around[b].append((a, pull))
    symbols = [_symbol(sketch, atom, bool(around[atom])) for atom in range(sketch.order)]
    lines, width = Strokes(), max(0.065 * unit, 1.2)
    for (a, b), order, share in zip(ends, orders, shares, strict=True):
        if at[a] == at[b]:
            continue
        step, pen = (at[b] - at[a]) / abs(at[b] - at[a]) * unit, Pen(INK, width, opacity(share))
        start, stop = at[a] + step * 0.3 * bool(symbols[a]), at[b] - step * 0.3 * bool(symbols[b])
        if share < MAJORITY and abs(at[b] - at[a]) > _STRETCHED * unit:
            pen, sides = pen._replace(width=width / 3), [0j]
        elif order == 2 and min(len(around[a]), len(around[b])) == 1:
            sides = [0.08j, -0.08j]
        else:
            sides = [0j, 0.15j, -0.15j] if order == 3 else [0j]
            if order in (1.5, 2):
                lean = sum(w * ((at[c] - at[a]) / step).imag for c, w in around[a] + around[b])
                inset = step * (0.18j if lean >= 0 else -0.18j)
                first = start + inset + step * 0.15 * (not symbols[a])
                last = stop + inset - step * 0.15 * (not symbols[b])
                lines.line(pen._replace(dashed=order == 1.5), first, last)
        for side in sides:
            lines.line(pen, start + step * side, stop + step * side)
    return str(lines) + "".join(
        text(
            at[atom].real, at[atom].imag, symbols[atom], max(0.52 * unit, 4), colour, opacity(share)
        )
        for atom, share in _vertices(sketch)
        if symbols[atom]
        for colour in [_ELEMENT_COLOURS.get(sketch.labels[atom], "#6b46c1")]
    )


def numbers(sketch: Sketch, at: list[complex], unit: float, numbered: dict[int, int]) -> str:
    """Small numbers beside some vertices, each in the widest angle between its edges."""
    ends, points, words = sketch.ends[sketch.drawn_edges], np.array(at), []
    for vertex, number in numbered.items():
        if sketch.drawn_vertices[vertex]:
            others = ends[:, ::-1][ends == vertex]
            angles = np.sort(np.angle(points[others] - at[vertex])) if len(others) else np.zeros(1)
            gaps = np.diff(angles, append=angles[0] + 2 * np.pi)
            place = at[vertex] + 0.42 * unit * np.exp(1j * (angles + gaps / 2)[gaps.argmax()])
            x, y = np.clip([place.real, place.imag], 10, SIDE - 10)
            words.append(text(x, y, str(number), max(0.3 * unit, 10), MUTED))
    return "".join(words)


def tooltips(sketch: Sketch, at: list[complex], unit: float) -> str:
    """What a pointer over each vertex shows."""
    targets = []
    for vertex, share in _vertices(sketch):
        name = sketch.names[vertex] if sketch.names else None
        words = f"{name or vertex} {sketch.labels[vertex]}".rstrip()
        words = shortened(words, 80) + (f": {share:.0%} of members" if share < 0.995 else "")
        targets.append(
            f'<circle cx="{at[vertex].real:.0f}" cy="{at[vertex].imag:.0f}" r="{0.3 * unit:.0f}">'
            f"<title>{escaped(words)}</title></circle>"
        )
    return f'<g fill-opacity="0">{"".join(targets)}</g>'


def colour_key(sketch: Sketch, domain: Domain) -> dict[str, str]:
    """Empty if the labels are too many for a colour each."""
    labels = sketch.vocabulary(domain)
    return {each: _colour(each, labels, INK) for each in labels if len(labels) <= len(PALETTE)}


def _colour(label: str, vocabulary: tuple[str, ...], unlabelled: str) -> str:
    """The same in every picture under one schema. A few labels all get different colours."""
    if not label:
        return unlabelled
    early = label in vocabulary[: len(PALETTE)]
    number = vocabulary.index(label) if early else zlib.crc32(label.encode(errors="replace"))
    return PALETTE[number % len(PALETTE)]


def _vertices(sketch: Sketch) -> Iterator[tuple[int, float]]:
    drawn = np.flatnonzero(sketch.drawn_vertices)
    return zip(drawn.tolist(), sketch.vertex_shares[drawn].tolist(), strict=True)


def _edge_pens(sketch: Sketch, unit: float) -> Iterator[tuple[list[int], Pen]]:
    """Colour shows the label or the sign, width the weight, and shading the share."""
    drawn, vocabulary = np.flatnonzero(sketch.drawn_edges), sketch.vocabulary("edge")
    weights = np.ones(len(drawn)) if sketch.weights is None else sketch.weights[drawn]
    strengths = np.ceil(5 * np.abs(weights) / (np.abs(weights).max(initial=0) or 1)) / 5
    thickest = max(0.08 * unit, 1.2) * (1 if sketch.weights is None else 1.6)
    thickest *= min(1, 1.5 * sketch.order / max(len(drawn), 1)) ** 0.7
    for edge, weight, strength in zip(
        drawn.tolist(), weights.tolist(), strengths.tolist(), strict=True
    ):
        colour = (
            _NEGATIVE if weight < 0 else _colour(sketch.edge_labels[edge], vocabulary, _PLAIN_EDGE)
        )
        width = thickest * max(strength, 0.2)
        yield sketch.ends[edge].tolist(), Pen(colour, width, opacity(sketch.prominence[edge]))


def _symbol(sketch: Sketch, atom: int, bonded: bool) -> str:
    element, charge = shortened(sketch.labels[atom], 3), sketch.charges[atom]
    if charge in ("", "0"):
        return "" if element == "C" and bonded else element
    amount = charge.lstrip("-")
    raised = "" if amount == "1" else amount.translate(str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹"))
    return element + raised + ("⁻" if charge.startswith("-") else "⁺")
