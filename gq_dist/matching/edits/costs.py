"""What each edit costs."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

import numpy as np

from gq_dist.callbacks import Absent, name_of
from gq_dist.errors import InputError, non_negative
from gq_dist.graphs.table import Domain
from gq_dist.matching.edits.presets import PRESETS, Spelling, Strokes
from gq_dist.matching.edits.terms import (
    STILL,
    Axes,
    Constant,
    CostFunction,
    CostTable,
    Distance,
    Term,
    checked_cost,
)
from gq_dist.matching.edits.values import Values

Cost = float | Mapping[Any, Any] | Callable[..., float] | Term
_EDITS = ("insert", "delete", "substitute")
_NAMES = tuple(f"{domain}_{edit}" for domain in ("vertex", "edge") for edit in _EDITS)


class Prices(NamedTuple):
    """The costs for vertices, or for edges."""

    insert: Term
    delete: Term
    substitute: Term

    def reads(self, values: Values) -> list[str]:
        return sorted({name for term in self for name in term.reads(values)})

    def varies_with(self, values: Values) -> list[str]:
        """The numbers in which the cost of editing a graph into this one has a gradient."""
        return sorted({*self.insert.varies_with(values), *self.substitute.varies_with(values)})

    def axes(self, names: Sequence[str], seen: Sequence[Values]) -> Axes:
        """A user's function may be undefined beyond the numbers that graphs have."""
        points = [values.numbers(names) for values in seen if values.count]
        if not names or not points:
            return STILL
        room = 0 if any(isinstance(term, CostFunction) for term in self) else np.inf
        return Axes(
            names, np.vstack(points).min(axis=0) - room, np.vstack(points).max(axis=0) + room
        )


@dataclass(frozen=True)
class EditCosts:
    """Each cost is a number, a table by label, a `Distance`, or a function of the attributes.

    A function takes a dictionary of raw attributes, or for a substitution two: the old, the new.
    A constant substitution cost applies only where the attributes that count differ.
    """

    vertex_insert: Cost = 1
    vertex_delete: Cost = 1
    vertex_substitute: Cost = 1
    edge_insert: Cost = 1
    edge_delete: Cost = 1
    edge_substitute: Cost = 1
    prices: Mapping[Domain, Prices] = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        terms = [_term(name, getattr(self, name)) for name in _NAMES]
        vars(self)["prices"] = {"vertex": Prices(*terms[:3]), "edge": Prices(*terms[3:])}

    @classmethod
    def preset(
        cls,
        name: str,
        vertex: float | None = None,
        edge: float | None = None,
        alpha: float | None = None,
    ) -> EditCosts:
        """The usual costs for one of the IAM sets.

        `vertex` and `edge` price an insertion or deletion. All that concerns vertices is then
        weighted by `alpha`, and edges by 1 - `alpha`.
        """
        if (preset := PRESETS.get(str(name).lower())) is None:
            raise InputError(f"There is no preset {name!r}; there are {', '.join(PRESETS)}.")
        vertex = checked_cost("vertex", preset.vertex if vertex is None else vertex)
        edge = checked_cost("edge", preset.edge if edge is None else edge)
        alpha = non_negative("alpha", preset.alpha if alpha is None else alpha, 1)
        return cls(*preset.costs(vertex, edge, alpha))

    @property
    def is_symmetric(self) -> bool:
        """And free for equal attributes. Of a user's function neither is known."""
        prices = self.prices.values()
        return all(each.insert == each.delete and each.substitute.is_symmetric for each in prices)

    def to_dict(self) -> dict[str, Any]:
        """Plain values for JSON. Of a user's function it keeps the name."""
        terms = (*self.prices["vertex"], *self.prices["edge"])
        return {name: _stored(term) for name, term in zip(_NAMES, terms, strict=True)}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> EditCosts:
        if "preset" in stored:
            rest = {name: each for name, each in stored.items() if name != "preset"}
            for name in rest.keys() - {"vertex", "edge", "alpha"}:
                raise InputError(f"A preset takes vertex, edge and alpha, not {name!r}.")
            return cls.preset(stored["preset"], **rest)
        if unknown := [name for name in stored if name not in _NAMES]:
            raise InputError(f"{unknown[0]!r} is not an edit; they are {', '.join(_NAMES)}.")
        return cls(**{name: _restored(name, cost) for name, cost in stored.items()})


def _term(name: str, cost: Cost) -> Term:
    compares = name.endswith("substitute")
    if isinstance(cost, Mapping):
        cost = CostTable(cost)
    if isinstance(cost, CostTable) and any(len(row) != 2 + compares for row in cost.entries):
        raise InputError(f"The table for {name} needs {'pairs of ' * compares}labels as its keys.")
    if isinstance(cost, Term):
        return cost
    return CostFunction(cost) if callable(cost) else Constant(checked_cost(name, cost), compares)


def _stored(term: Term) -> Any:
    match term:
        case Constant():
            return term.cost
        case CostTable():
            table = [list(row) for row in term.entries]
            return {"table": table, "attribute": term.attribute, "default": term.default}
        case Distance():
            return {"distance": asdict(term) | {"attributes": list(term.attributes)}}
    assert isinstance(term, CostFunction)
    if isinstance(term.function, Strokes | Spelling):
        return {type(term.function).__name__.lower(): asdict(term.function)}
    attributes = None if term.attributes is None else list(term.attributes)
    return {"function": name_of(term.function), "attributes": attributes}


def _restored(name: str, stored: Any) -> Any:
    try:
        match stored:
            case {"table": rows}:
                if isinstance(rows, list):
                    rows = {tuple(row[:-1]) if row[2:] else row[0]: row[-1] for row in rows}
                return CostTable(rows, **{k: v for k, v in stored.items() if k != "table"})
            case {"distance": settings}:
                return Distance(**settings or {})
            case {"strokes": settings}:
                return Strokes(**settings).term()
            case {"spelling": settings}:
                return Spelling(**settings).term()
            case {"function": function, "attributes": attributes}:
                return CostFunction(Absent(function, "costs"), attributes)
    except (TypeError, AttributeError, IndexError) as error:
        raise InputError(f"Cannot read the cost {name}: {error}.") from None
    return stored
