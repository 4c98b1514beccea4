"""Costs for the sets of the IAM graph database, with the parameters that GEDLIB lists for them."""

import math
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from gq_dist.matching.edits.terms import CostFunction, CostTable, Distance

_Attributes = Mapping[str, Any]


class Preset(NamedTuple):
    costs: Callable[[float, float, float], tuple[Any, ...]]  # in the order of `EditCosts`
    vertex: float
    edge: float
    alpha: float


@dataclass(frozen=True)
class Strokes:
    """An edge stands for one or two typed strokes; each that only one side has costs `scale`."""

    scale: float
    is_symmetric = True

    def term(self) -> CostFunction:
        return CostFunction(self, ("frequency", "type0", "type1"))

    def __call__(self, old: _Attributes, new: _Attributes | None = None) -> float:
        balance = Counter(self._types(old))
        balance.subtract(self._types(new) if new else [])
        return self.scale * sum(map(abs, balance.values()))

    @staticmethod
    def _types(edge: _Attributes) -> list[Any]:
        return [edge.get(f"type{stroke}") for stroke in range(int(edge["frequency"]))]


@dataclass(frozen=True)
class Spelling:
    """`scale` times the Levenshtein distance between the sequences of two vertices of one type."""

    scale: float
    otherwise: float
    is_symmetric = True

    def term(self) -> CostFunction:
        return CostFunction(self, ("sequence", "type"))

    def __call__(self, old: _Attributes, new: _Attributes) -> float:
        if old["type"] != new["type"]:
            return self.otherwise
        row = list(range(len(new["sequence"]) + 1))
        for letter in old["sequence"]:
            above, row = row, [row[0] + 1]
            for at, other in enumerate(new["sequence"]):
                row.append(min(above[at] + (letter != other), above[at + 1] + 1, row[at] + 1))
        return self.scale * row[-1]


def _letter(vertex: float, edge: float, alpha: float) -> tuple[Any, ...]:
    on_vertex, on_edge = alpha * vertex, (1 - alpha) * edge
    return on_vertex, on_vertex, Distance(scale=alpha), on_edge, on_edge, 0


def _grec(vertex: float, edge: float, alpha: float) -> tuple[Any, ...]:
    on_vertex, strokes = alpha * vertex, Strokes((1 - alpha) * edge).term()
    moved = Distance(("x", "y"), alpha, same="type", otherwise=2 * on_vertex)
    return on_vertex, on_vertex, moved, strokes, strokes, strokes


def _fingerprint(vertex: float, edge: float, alpha: float) -> tuple[Any, ...]:
    """By `angle`: `orient` changes its sign with the arc, and so cannot tell left from right."""
    on_vertex, on_edge = alpha * vertex, (1 - alpha) * edge
    return on_vertex, on_vertex, 0, on_edge, on_edge, Distance("angle", 1 - alpha, period=math.pi)


def _molecule(element: str) -> Callable[[float, float, float], tuple[Any, ...]]:
    def costs(vertex: float, edge: float, alpha: float) -> tuple[Any, ...]:
        on_vertex, on_edge = alpha * vertex, (1 - alpha) * edge
        atoms, bonds = CostTable({}, element, 2 * on_vertex), CostTable({}, "valence", on_edge)
        return on_vertex, on_vertex, atoms, on_edge, on_edge, bonds

    return costs


def _protein(vertex: float, edge: float, alpha: float) -> tuple[Any, ...]:
    on_vertex, strokes = alpha * vertex, Strokes((1 - alpha) * edge).term()
    return on_vertex, on_vertex, Spelling(alpha, 2 * on_vertex).term(), strokes, strokes, strokes


PRESETS = {
    "letter-low": Preset(_letter, 0.3, 0.1, 0.25),
    "letter-medium": Preset(_letter, 0.7, 1.9, 0.75),
    "letter-high": Preset(_letter, 0.9, 1.7, 0.75),
    "grec": Preset(_grec, 90, 15, 0.5),
    "fingerprint": Preset(_fingerprint, 0.7, 0.5, 0.75),
    "aids": Preset(_molecule("symbol"), 11, 1.1, 0.25),
    "mutagenicity": Preset(_molecule("chem"), 11, 1.1, 0.25),
    "protein": Preset(_protein, 11, 1, 0.75),
}
