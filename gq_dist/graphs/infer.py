"""Choosing a schema from the raw values. docs/inputs.md states the rules."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from gq_dist.errors import InputError
from gq_dist.graphs.limits import MAX_MAGNITUDE
from gq_dist.graphs.naming import AXES, why_never_counted
from gq_dist.graphs.schema import TENSOR_COLUMN, Attribute, Schema
from gq_dist.graphs.table import Domain, GraphTable, Origin
from gq_dist.graphs.tallies import LabelTally, NumberTally, Tally, tally

_DOMAINS: tuple[Domain, ...] = ("vertex", "edge")
_SMALL_VOCABULARY = 20
_LEAST_VARIANCE = MAX_MAGNITUDE**-2  # below it, a scale would pass the limit on magnitudes


def infer_schema(table: GraphTable) -> Schema:
    return Survey.of(table).schema()


@dataclass(frozen=True)
class Survey:
    """All that inference needs to know of some graphs, whatever their order and numbering."""

    origin: Origin
    rows: Mapping[Domain, int]
    tallies: Mapping[tuple[Domain, str], Tally]
    never_counted: frozenset[tuple[Domain, str, str]] = frozenset()
    tensor_width: int = 0

    @classmethod
    def of(cls, table: GraphTable) -> Survey:
        rows = {domain: int(table.offsets(domain)[-1]) for domain in _DOMAINS}
        if table.origin == "tensor":
            cells = table.vertex_columns[TENSOR_COLUMN]
            return cls("tensor", rows, {}, tensor_width=cells.shape[1])  # type: ignore[union-attr]
        tallies, never_counted = {}, set()
        for domain in _DOMAINS:
            for name, column in table.columns(domain).items():
                if reason := why_never_counted(name):
                    never_counted.add((domain, name, reason))
                elif (found := tally(column, name, table.offsets(domain))).present:
                    tallies[domain, name] = found
        return cls(table.origin, rows, tallies, frozenset(never_counted))

    def merged(self, other: Survey) -> Survey:
        if self.origin != other.origin:
            raise InputError(f"Cannot mix {self.origin}s and {other.origin}s.")
        tallies: dict[tuple[Domain, str], Any] = dict(self.tallies)
        for key, theirs in other.tallies.items():
            ours = tallies.get(key)
            if ours is not None and ours.width != theirs.width:
                kinds = [
                    f"{t.width} number(s)" if t.width else "a category" for t in (ours, theirs)
                ]
                raise InputError(f"Attribute {key[1]!r} is {kinds[0]} here and {kinds[1]} there.")
            tallies[key] = theirs if ours is None else ours.merged(theirs)
        return Survey(
            self.origin,
            {domain: self.rows[domain] + other.rows[domain] for domain in _DOMAINS},
            tallies,
            self.never_counted | other.never_counted,
            max(self.tensor_width, other.tensor_width),
        )

    def schema(self) -> Schema:
        if self.origin == "tensor":
            return Schema.positional(self.tensor_width)
        if self.origin == "molecule":
            return self._molecule_schema()
        attributes: list[Attribute] = []
        left_out = list(self.never_counted)
        for domain in _DOMAINS:
            tallies = {name: t for (own, name), t in sorted(self.tallies.items()) if own == domain}
            reasons = _reasons_to_leave_out(domain, tallies)
            left_out += [(domain, name, reason) for name, reason in reasons.items()]
            counted = {name: t for name, t in tallies.items() if name not in reasons}
            attributes += _attributes(domain, counted, self.rows[domain])
        left_out.sort(key=lambda entry: (_DOMAINS.index(entry[0]), entry[1]))
        return Schema(tuple(attributes), tuple(left_out))

    def _molecule_schema(self) -> Schema:
        def category(domain: Domain, name: str, baseline: str | None = None) -> Attribute:
            found = self.tallies.get((domain, name))
            labels = tuple(sorted(found.labels or ())) if found else ()
            return Attribute(domain, name, "category", labels, baseline)

        element, charge = category("vertex", "element"), category("vertex", "charge", "0")
        return Schema((element, charge, category("edge", "bond")))


def _reasons_to_leave_out(domain: Domain, tallies: Mapping[str, Tally]) -> dict[str, str]:
    reasons = {name: "its values are names" for name, t in tallies.items() if _are_names(t)}
    others = {name: t for name, t in tallies.items() if name not in reasons}
    if _is_weight(domain, others):
        return reasons
    return reasons | {
        name: "constant"
        for name, t in others.items()
        if isinstance(t, NumberTally) and t.labels is None and t.moments.variance < _LEAST_VARIANCE
    }


def _are_names(found: Tally) -> bool:
    """Many texts that hardly repeat, within a graph or between graphs. Digits are class codes."""
    return (
        isinstance(found, LabelTally)
        and len(found.labels) > max(_SMALL_VOCABULARY, found.present / 3)
        and found.distinct_in_graphs >= 0.9 * found.present
        and not all(label.lstrip("-").isdigit() for label in found.labels)
    )


def _is_weight(domain: Domain, tallies: Mapping[str, Tally]) -> bool:
    shapes = [(found.width, found.labels is None) for found in tallies.values()]
    return domain == "edge" and shapes == [(1, True)]


def _attributes(domain: Domain, tallies: Mapping[str, Tally], rows: int) -> list[Attribute]:
    if _is_weight(domain, tallies):
        [(name, found)] = tallies.items()
        return [Attribute(domain, name, "weight", optional=found.present < rows)]
    categories = [
        Attribute(domain, name, "category", tuple(sorted(t.labels)), optional=t.present < rows)
        for name, t in tallies.items()
        if t.labels is not None
    ]
    quantities = {
        name: t.moments
        for name, t in tallies.items()
        if isinstance(t, NumberTally) and t.labels is None
    }
    variance_of_axes = sum(m.variance for name, m in quantities.items() if name.lower() in AXES)
    numbers = [
        Attribute(
            domain,
            name,
            "number",
            optional=moments.rows < rows,
            width=len(moments.sums),
            centre=moments.mean,
            scale=1 / math.sqrt(variance_of_axes if name.lower() in AXES else moments.variance),
        )
        for name, moments in quantities.items()
    ]
    return (categories or [Attribute(domain, "", "presence")]) + numbers
