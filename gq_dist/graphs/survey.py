"""All that inference needs to know of some graphs, whatever their order and their split."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from gq_dist.graphs.choices import NO_CHOICES, Choices
from gq_dist.graphs.kinds import required_numbers
from gq_dist.graphs.moments import Moments
from gq_dist.graphs.naming import names_a_label, names_a_name, why_never_counted
from gq_dist.graphs.ragged import owners
from gq_dist.graphs.recodings import Pairing, pairings
from gq_dist.graphs.schema import TENSOR_COLUMN
from gq_dist.graphs.table import DOMAINS, Categories, Domain, GraphTable, Origin
from gq_dist.graphs.tallies import Tally, tally


@dataclass(frozen=True)
class Survey:
    origin: Origin
    rows: Mapping[Domain, int]
    tallies: Mapping[tuple[Domain, str], Tally]
    pairings: Mapping[tuple[Domain, str, str], Pairing]
    tensor_width: int = 0

    @classmethod
    def of(cls, table: GraphTable, choices: Choices = NO_CHOICES) -> Survey:
        rows = {domain: int(table.offsets(domain)[-1]) for domain in DOMAINS}
        if table.origin == "tensor":
            cells = table.vertex_columns[TENSOR_COLUMN]
            return cls("tensor", rows, {}, {}, cells.shape[1])  # type: ignore[union-attr]
        tallies: dict[tuple[Domain, str], Tally] = {}
        paired: dict[tuple[Domain, str, str], Pairing] = {}
        for domain in DOMAINS:
            labelled = {}
            for name in table.columns(domain):
                found, labels = _tally(table, domain, name, choices.fields_of(domain, name))
                tallies[domain, name] = found
                if labels is not None and table.origin == "network":
                    labelled[name] = labels
            paired |= {(domain, *names): pairing for names, pairing in pairings(labelled)}
        return cls(table.origin, rows, tallies, paired)

    def merged(self, other: Survey) -> Survey:
        """The columns of both must be of the same kinds, and the graphs of one origin."""
        return Survey(
            self.origin,
            {domain: self.rows[domain] + other.rows[domain] for domain in DOMAINS},
            _merged(self.tallies, other.tallies),
            _merged(self.pairings, other.pairings),
            max(self.tensor_width, other.tensor_width),
        )

    def recodes(self, domain: Domain, first: str, second: str) -> bool:
        pairing = self.pairings.get((domain, min(first, second), max(first, second)))
        tallies = self.tallies[domain, first], self.tallies[domain, second]
        return pairing is not None and pairing.is_recoding(*tallies)


def _merged(ours: Mapping[Any, Any], theirs: Mapping[Any, Any]) -> dict[Any, Any]:
    return {**ours, **{k: ours[k].merged(v) if k in ours else v for k, v in theirs.items()}}


def _tally(
    table: GraphTable, domain: Domain, name: str, asked: Mapping[str, Any] | None
) -> tuple[Tally, Categories | None]:
    column = table.columns(domain)[name]
    kind = (asked or {}).get("kind", "category" if why_never_counted(name) else None)
    if table.origin == "molecule" and isinstance(column, Categories) and kind in (None, "category"):
        labels = frozenset(column.used().labels)  # nothing else can change their schema
        return Tally(int(np.count_nonzero(column.codes >= 0)), labels), None
    if asked is None and why_never_counted(name) and not names_a_name(name):
        return Tally(), None
    if kind in ("number", "weight"):
        values = required_numbers(
            column, (asked or {}).get("width", 1), f"{domain} attribute {name!r}"
        )
        values = values[~np.isnan(values[:, 0])]
        return Tally(len(values), None, Moments.of(values), categorical=False), None
    column = Categories.of_column(column) if kind == "category" else column
    names = _vertex_names(table) if domain == "vertex" and names_a_label(name) else None
    return tally(column, name, table.offsets(domain), names)


def _vertex_names(table: GraphTable) -> Categories:
    """A vertex without a name goes by its number."""
    graphs = owners(table.vertex_offsets)
    numbers = (np.arange(len(graphs)) - table.vertex_offsets[graphs]).astype(np.int32)
    labels = tuple(map(str, range(numbers.max(initial=-1) + 1)))
    if (names := table.vertex_names) is None:
        return Categories(numbers, labels)
    codes = np.where(names.codes < 0, numbers, names.codes + len(labels))
    return Categories(codes, labels + names.labels)
