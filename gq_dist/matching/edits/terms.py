"""The forms that one edit cost can take. Each prices many rows at a time.

`alone` prices an insertion or a deletion, and `between` a substitution.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gq_dist.callbacks import call, name_of
from gq_dist.errors import InputError, non_negative
from gq_dist.graphs.features import Floats
from gq_dist.graphs.geometry import label_of, pair_table
from gq_dist.graphs.limits import MAX_MAGNITUDE
from gq_dist.graphs.ragged import Integers
from gq_dist.matching.edits.values import Values

_NUDGE = 2.0**-17  # of a number, for central differences


class Slopes(NamedTuple):
    """For each row and number: the gradient, and the curvature of a parabola that bounds the cost.

    Their ratio, each summed over a region, is the step to a mean or of Weiszfeld to a median.
    """

    gradients: Floats
    curvatures: Floats


class Axes(NamedTuple):
    """Attributes whose numbers may move, and for each number how far."""

    names: Sequence[str]
    low: Floats
    high: Floats


STILL = Axes((), np.empty(0), np.empty(0))


class Term:
    @property
    def is_symmetric(self) -> bool:
        return True

    def reads(self, values: Values) -> list[str]:
        raise NotImplementedError

    def alone(self, values: Values) -> Floats:
        raise NotImplementedError

    def between(self, old: Values, before: Integers, new: Values, after: Integers) -> Floats:
        raise NotImplementedError

    def varies_with(self, values: Values) -> list[str]:
        """The numbers in which the cost has a gradient."""
        return []

    def slopes(self, old: Values | None, new: Values, axes: Axes) -> Slopes:
        """Row by row, in these numbers of `new`. Without `old`, of `alone`."""
        return Slopes(*np.zeros((2, new.count, len(axes.low))))


def checked_cost(name: str, value: Any) -> float:
    return non_negative(name, value, MAX_MAGNITUDE)


@dataclass(frozen=True)
class Constant(Term):
    """A substitution costs this only where the attributes that count differ."""

    cost: float
    compares: bool

    def reads(self, values: Values) -> list[str]:
        return [each.name for each in values.counted] if self.compares and self.cost else []

    def alone(self, values: Values) -> Floats:
        return np.full(values.count, self.cost)

    def between(self, old: Values, before: Integers, new: Values, after: Integers) -> Floats:
        differ = old.hashes(self.reads(old))[before] != new.hashes(self.reads(new))[after]
        return self.cost * differ


@dataclass(frozen=True, init=False)
class CostTable(Term):
    """Costs by label, or for a substitution by pair of labels, which holds both ways unless the
    reverse is listed too. What is not listed costs `default`, or 0 if the labels are equal.

    `attribute` may be left out where only one category counts.
    """

    entries: tuple[tuple[Any, ...], ...]
    attribute: str | None
    default: float

    def __init__(
        self, entries: Mapping[Any, Any], attribute: str | None = None, default: float = 1.0
    ) -> None:
        paired = any(isinstance(k, tuple) or isinstance(v, Mapping) for k, v in entries.items())
        table = pair_table(entries) if paired else {(label_of(k),): v for k, v in entries.items()}
        rows = (
            (*key, checked_cost(f"The cost of {' to '.join(key)}", cost))
            for key, cost in table.items()
        )
        vars(self).update(
            entries=tuple(sorted(rows)),
            attribute=attribute,
            default=checked_cost("A table's default", default),
        )

    @cached_property
    def _costs(self) -> dict[tuple[Any, ...], float]:
        return {entry[:-1]: entry[-1] for entry in self.entries}

    @property
    def is_symmetric(self) -> bool:
        return all(self._costs[b, a] == cost * (a != b) for (a, b), cost in self._costs.items())

    def reads(self, values: Values) -> list[str]:
        if self.attribute is not None:
            return [self.attribute]
        names = [each.name for each in values.counted if each.kind == "category"]
        if len(names) > 1:  # as a molecule's element and charge
            listed = {label for key in self._costs for label in key}
            names = [each.name for each in values.counted if listed & set(each.labels)] or names
        if len(names) != 1 and values.count:
            raise InputError(
                f"Say which {values.domain} attribute the table of costs is for: "
                f"gq.CostTable(table, attribute=...). The categories are {names or 'none'}."
            )
        return names[:1]

    def alone(self, values: Values) -> Floats:
        if not values.count:
            return np.empty(0)
        column = values.labels(*self.reads(values))
        costs = [self._costs.get((label,), self.default) for label in column.labels]
        return np.array([*costs, self.default])[column.codes]

    def between(self, old: Values, before: Integers, new: Values, after: Integers) -> Floats:
        first, second = old.labels(*self.reads(old)), new.labels(*self.reads(new))
        own, other = (None, *first.labels), (None, *second.labels)

        def cost(a: int, b: int) -> float:
            return self._costs.get((own[a], other[b]), self.default * (own[a] != other[b]))

        return _once_each(cost, first.codes[before] + 1, second.codes[after] + 1)


@dataclass(frozen=True)
class Distance(Term):
    """`scale` times the Euclidean distance between numbers, to a `power`; alone, from zero.

    attributes  their names; by default all numbers that count
    period      for angles: differences are taken the short way round
    same        a label that must agree, or else the cost is `otherwise`
    """

    attributes: Sequence[str] = ()
    scale: float = 1.0
    power: float = 1.0
    period: float | None = None
    same: str | None = None
    otherwise: float = 0.0

    def __post_init__(self) -> None:
        names = [self.attributes] if isinstance(self.attributes, str) else self.attributes
        vars(self)["attributes"] = tuple(names)
        for name in ("scale", "power", "otherwise", *["period"] * (self.period is not None)):
            vars(self)[name] = checked_cost(f"A Distance's {name}", getattr(self, name))
        if not self.power or self.period == 0:
            raise InputError("A Distance's power and period must be above 0.")

    def varies_with(self, values: Values) -> list[str]:
        names = list(self.attributes) or [a.name for a in values.counted if a.kind != "category"]
        if not names and values.count:
            raise InputError(f"A Distance needs a number on each {values.domain}, and none counts.")
        return names

    def reads(self, values: Values) -> list[str]:
        return self.varies_with(values) + ([self.same] if self.same else [])

    def alone(self, values: Values) -> Floats:
        return self._cost(self._wrapped(self._points(values)))

    def between(self, old: Values, before: Integers, new: Values, after: Integers) -> Floats:
        first, second = self._points(old), self._points(new)
        if first.shape[1] != second.shape[1]:
            raise InputError(f"{self.varies_with(old)} differ in width between the graphs.")
        costs = self._cost(self._wrapped(second.take(after, 0) - first.take(before, 0)))
        if self.same:
            costs[old.hashes([self.same])[before] != new.hashes([self.same])[after]] = (
                self.otherwise
            )
        return costs

    def slopes(self, old: Values | None, new: Values, axes: Axes) -> Slopes:
        shifts = self._wrapped(self._points(new) - (0 if old is None else self._points(old)))
        squares = _squared_lengths(shifts)
        pulls = np.divide(self.power * self._cost(shifts), squares, 0 * squares, where=squares > 0)
        if self.power == 2:
            pulls[:] = 2 * self.scale
        if self.same and old is not None:
            pulls[old.hashes([self.same]) != new.hashes([self.same])] = 0
        own, names = self.varies_with(new), axes.names
        pieces = dict(zip(own, np.split(shifts, np.cumsum(new.widths(own)), axis=1), strict=False))
        widths = new.widths(names)
        spread = [
            pieces.get(n, np.zeros((new.count, w))) for n, w in zip(names, widths, strict=True)
        ]
        bends = np.repeat([name in pieces for name in names], widths) * max(1, self.power - 1)
        return Slopes(pulls[:, None] * np.hstack(spread), pulls[:, None] * bends)

    def _points(self, values: Values) -> Floats:
        return values.numbers(self.varies_with(values))

    def _wrapped(self, shifts: Floats) -> Floats:
        return shifts - self.period * np.round(shifts / self.period) if self.period else shifts

    def _cost(self, shifts: Floats) -> Floats:
        squares = _squared_lengths(shifts)
        return self.scale * (squares if self.power == 2 else np.sqrt(squares) ** self.power)


@dataclass(frozen=True)
class CostFunction(Term):
    """A function of the attributes, as one dictionary, or for a substitution two.

    It is called once for each distinct input, so naming the `attributes` that it needs saves calls.
    """

    function: Callable[..., Any]
    attributes: Sequence[str] | None = None

    def __post_init__(self) -> None:
        if self.attributes is not None:
            vars(self)["attributes"] = tuple(self.attributes)

    @property
    def is_symmetric(self) -> bool:
        return getattr(self.function, "is_symmetric", False)

    def reads(self, values: Values) -> list[str]:
        return [n for n in values.columns if self.attributes is None or n in self.attributes]

    def varies_with(self, values: Values) -> list[str]:
        """Whole numbers may be counts or codes, which must stay whole."""
        names = [a.name for a in values.counted if a.kind != "category" and not a.optional]
        return [n for n in self.reads(values) if n in names and (values.numbers([n]) % 1).any()]

    def alone(self, values: Values) -> Floats:
        return np.array([self._price(values, row) for row in self._rows(values)], np.float64)

    def between(self, old: Values, before: Integers, new: Values, after: Integers) -> Floats:
        first, second = self._rows(old), self._rows(new)
        return _once_each(lambda a, b: self._price(old, first[a], second[b]), before, after)

    def slopes(self, old: Values | None, new: Values, axes: Axes) -> Slopes:
        names, rows = axes.names, np.arange(new.count)
        points = new.numbers(names)
        gradients, spans = np.zeros((2, *points.shape))
        for axis, nudge in enumerate(_NUDGE * np.maximum(np.abs(points), 2.0**-8).T):
            for sign in (1, -1):
                moved = points.copy()
                moved[:, axis] += sign * nudge
                moved = moved.clip(axes.low, axes.high)
                spans[:, axis] += sign * moved[:, axis]
                near = new.with_numbers(names, moved)
                costs = self.alone(near) if old is None else self.between(old, rows, near, rows)
                gradients[:, axis] += sign * costs
        gradients /= np.where(spans > 0, spans, np.inf)
        shifts = points - (0 if old is None else old.numbers(names))
        squares = _squared_lengths(shifts)
        usual = np.divide(_squared_lengths(gradients), squares, 0 * squares, where=squares > 0)
        curvatures = np.sqrt(usual)[:, None] * np.ones(points.shape[1])
        np.divide(np.abs(gradients), np.abs(shifts), curvatures, where=shifts != 0)
        return Slopes(gradients, curvatures)

    def _rows(self, values: Values) -> list[dict[str, Any]]:
        return (values if self.attributes is None else values.only(self.reads(values))).dictionaries

    def _price(self, values: Values, *rows: dict[str, Any]) -> float:
        cost = call(f"A cost function for each {values.domain}", self.function, *rows)
        if type(cost) in (float, int) and 0 <= cost <= MAX_MAGNITUDE:
            return cost
        cost = cost.item() if isinstance(cost, np.generic) else cost
        shown = ", ".join(f"{row!r:.200}" for row in rows)
        return checked_cost(f"The cost {name_of(self.function)}({shown})", cost)


def _once_each(
    cost: Callable[[int, int], float], first: NDArray[Any], second: NDArray[Any]
) -> Floats:
    pairs, inverse = np.unique(first.astype(np.int64) << 32 | second, return_inverse=True)
    costs = map(cost, (pairs >> 32).tolist(), (pairs & 0xFFFFFFFF).tolist())
    return np.fromiter(costs, np.float64, len(pairs))[inverse]


def _squared_lengths(shifts: Floats) -> Floats:
    """Column by column, so that each row adds up in one order on any CPU."""
    total = np.zeros(len(shifts))
    for column in shifts.T:
        total += column * column
    return total
