"""The raw attributes of many vertices, or of many edges, as cost terms read them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gq_dist.errors import InputError
from gq_dist.graphs.features import Floats, column_for
from gq_dist.graphs.graph import attribute_rows
from gq_dist.graphs.ragged import Integers
from gq_dist.graphs.schema import Attribute, Schema, channel_key
from gq_dist.graphs.sort_kernels import scramble
from gq_dist.graphs.table import (
    Categories,
    Column,
    Domain,
    GraphTable,
    join_columns,
)

Hashes = NDArray[np.uint64]


@dataclass(frozen=True, eq=False)
class Values:
    """`counted` are the schema's attributes for this domain."""

    domain: Domain
    columns: dict[str, Column]
    counted: tuple[Attribute, ...]
    count: int

    @classmethod
    def of(cls, table: GraphTable, schema: Schema, domain: Domain) -> Values:
        counted = tuple(a for a in schema.attributes if a.domain == domain and a.name)
        columns = dict(table.columns(domain))
        for each in counted:
            if each.kind != "category" or each.name not in columns:
                column = columns[each.name] = column_for(table, each)
                if each.kind == "weight":
                    columns[each.name] = np.nan_to_num(column, nan=1.0)  # type: ignore[arg-type]
        return cls(domain, columns, counted, int(table.offsets(domain)[-1]))

    @classmethod
    def concatenate(cls, parts: Sequence[Values]) -> Values:
        counts = [part.count for part in parts]
        filled = [part for part in parts if part.count] or parts[:1]
        labelled = {n for p in filled for n, c in p.columns.items() if isinstance(c, Categories)}
        groups = [p.columns | {n: p.labels(n) for n in labelled & p.columns.keys()} for p in filled]
        columns = join_columns(groups, [part.count for part in filled])
        return replace(parts[0], columns=columns, count=sum(counts))

    def take(self, rows: Integers) -> Values:
        columns = {name: column[rows] for name, column in self.columns.items()}
        return replace(self, columns=columns, count=len(rows))

    def only(self, names: Iterable[str]) -> Values:
        return replace(self, columns={name: self._column(name) for name in names})

    def numbers(self, names: Sequence[str]) -> Floats:
        """These attributes side by side."""
        columns = []
        for name in names:
            column = self._column(name)
            if isinstance(column, Categories) or np.isnan(column).any():
                raise InputError(f"The edit costs need a number in each {self.domain}'s {name!r}.")
            columns.append(column)
        return np.hstack([np.empty((self.count, 0)), *columns])

    def with_numbers(self, names: Sequence[str], numbers: Floats) -> Values:
        cuts = np.cumsum(self.widths(names))[:-1]
        changed = dict(zip(names, np.split(numbers, cuts, axis=1), strict=False))
        return replace(self, columns={**self.columns, **changed})

    def widths(self, names: Sequence[str]) -> list[int]:
        return [np.shape(self._column(name))[1] for name in names]  # type: ignore[arg-type]

    def labels(self, name: str) -> Categories:
        return Categories.of_column(self._column(name))

    @cached_property
    def dictionaries(self) -> list[dict[str, Any]]:
        return attribute_rows(self.columns, self.count)

    def hashes(self, names: Iterable[str]) -> Hashes:
        """Equal for rows, of any batch, that agree in these attributes."""
        kinds = {each.name: each.kind for each in self.counted}
        total = np.zeros(self.count, np.uint64)
        for name in names:
            column = self.labels(name) if kinds.get(name) == "category" else self._column(name)
            if isinstance(column, Categories):
                keys = [channel_key(f"{name}={label}") for label in column.labels]
                total += column.lookup(keys, 0).view(np.uint64)
                continue
            salts = np.array([channel_key(f"{name}[{i}]") for i in range(column.shape[1])], "u8")
            absent = column == 0 if kinds.get(name) == "tensor" else np.isnan(column)
            parts = scrambled((column + 0.0).view(np.uint64) ^ salts)  # + 0.0 mends -0.0
            total += np.where(absent, np.uint64(0), parts).sum(axis=1, dtype=np.uint64)
        return total

    def _column(self, name: str) -> Column:
        if name in self.columns:
            return self.columns[name]
        if self.count:
            found = ", ".join(map(repr, self.columns)) or "none"
            raise InputError(
                f"The edit costs need the {self.domain} attribute {name!r}; these graphs have "
                f"{found}."
            )
        return np.empty((0, 1))


def scrambled(words: Hashes) -> Hashes:
    """The kernels' hash, which NumPy can run as it stands."""
    return scramble.py_func(words)  # type: ignore[attr-defined]
