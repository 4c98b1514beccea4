"""A table of metadata, and which of its rows belongs to which graph."""

from __future__ import annotations

import hashlib
import json
import re
from bisect import bisect_left
from collections.abc import Collection, Mapping, Sequence
from itertools import islice, takewhile
from pathlib import Path
from typing import Any

from gq_dist.errors import InputError
from gq_dist.formats.options import ReadOptions
from gq_dist.formats.tables.cells import ID_NAMES, best_column, named_column
from gq_dist.formats.tables.whole import read_text_table
from gq_dist.graphs.convert.columns import as_text
from gq_dist.graphs.table import Categories, Texts

# A prefix ends where a word or a number does, so that sub-1 is no prefix of sub-10.
_WORD = re.compile(r"\d+(?:\.\d+)*|[^\W\d_]+")


class MetadataTable:
    """`places` says where each row is, for messages."""

    def __init__(
        self, label: str, columns: Mapping[str, Sequence[str]], key: str, places: Sequence[str]
    ) -> None:
        self.label, self.columns, self.key, self.places = label, columns, key, places
        self.rows: dict[str, int] = {}
        for row, name in enumerate(columns[key]):
            first = self.rows.setdefault(name, row) if name else row
            if any(column[first] != column[row] for column in columns.values()):
                raise InputError(
                    f"{places[row]} repeats the {key} {name!r} of {places[first]} with other "
                    "values. If another column holds the ids, name it with --metadata-id."
                )

    @classmethod
    def of_file(cls, path: Path, key: str | None, options: ReadOptions) -> MetadataTable:
        table = read_text_table(path, options)
        at = _key_column(table.names, key, table.label)
        columns = {
            name: table.columns[at] if number == at else list(table.values(number))
            for number, name in enumerate(table.names)
        }
        return cls(table.label, columns, table.names[at], list(map(table.place, range(len(table)))))

    @classmethod
    def of_columns(cls, given: Any, key: str | None) -> MetadataTable:
        """From a mapping of names to columns, which a data frame is too."""
        items = given.items() if hasattr(given, "items") else ()
        columns = {str(name): list(map(as_text, values)) for name, values in items}
        if len(lengths := set(map(len, columns.values()))) != 1:
            raise InputError("metadata is a table's path, or columns of one length by their names.")
        label, names = "the metadata", list(columns)
        places = [f"{label}, row {row}" for row in range(lengths.pop())]
        return cls(label, columns, names[_key_column(names, key, label)], places)

    @property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps([self.key, dict(self.columns)]).encode()).hexdigest()


def _key_column(names: list[str], key: str | None, label: str) -> int:
    return (best_column(names, ID_NAMES) or 0) if key is None else named_column(names, key, label)


class Join:
    """Is given the ids of all graphs in turn. `taken` are the names of their own metadata."""

    def __init__(self, table: MetadataTable, taken: Collection[str]) -> None:
        self._table, self._sorted = table, sorted(table.rows)
        self._names = {
            name: f"{name} ({table.label})" if name in {*taken, "id"} else name
            for name in table.columns
        }
        self._used: set[str] = set()
        self._by_prefix = False
        self._lone_graphs: list[str] = []

    def columns_for(self, ids: Texts) -> dict[str, Categories]:
        rows = list(map(self._row, ids))
        return {
            self._names[name]: Categories.of_texts([column[r] if r >= 0 else "" for r in rows])
            for name, column in self._table.columns.items()
        }

    @property
    def names(self) -> tuple[str, ...]:
        """The table's own ids are worth keeping only if they are not the graphs'."""
        key = None if self._by_prefix else self._table.key
        return tuple(shown for name, shown in self._names.items() if name != key)

    def unmatched(self) -> list[str]:
        table = self._table
        if not self._used:
            raise InputError(
                f"No row of {table.label} matches a graph: its column {table.key!r} starts "
                f"with {list(table.columns[table.key][:3])}, but {self._lone_graphs[0]}. "
                "Name the columns that hold the ids with --metadata-id and --id."
            )
        return self._lone_graphs + [
            f"{place}: no graph matches {name!r}"
            for name, place in zip(table.columns[table.key], table.places, strict=True)
            if name not in self._used
        ]

    def _row(self, graph: str) -> int:
        rows = self._table.rows
        found = [graph] if graph in rows else self._prefixes(graph) or self._extensions(graph)
        if len(found) == 1:
            self._used.add(found[0])
            self._by_prefix |= found[0] != graph
            return rows[found[0]]
        problem = f"matches both {found[0]!r} and {found[1]!r}" if found else "has no row"
        self._lone_graphs.append(f"graph {graph!r} {problem} in {self._table.label}")
        return -1

    def _prefixes(self, graph: str) -> list[str]:
        return [prefix for prefix in _prefixes_of(graph) if prefix in self._table.rows]

    def _extensions(self, graph: str) -> list[str]:
        """The table may list file names, of which the graph's id is the stem."""
        later = map(
            self._sorted.__getitem__, range(bisect_left(self._sorted, graph), len(self._sorted))
        )
        longer = takewhile(lambda name: bool(graph) and name.startswith(graph), later)
        return list(islice((name for name in longer if graph in _prefixes_of(name)), 2))


def _prefixes_of(text: str) -> list[str]:
    return [text[: word.end()] for word in _WORD.finditer(text)]
