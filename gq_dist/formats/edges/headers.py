"""One table among those that share a graph id: what its rows are, and how to read them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa

from gq_dist.errors import InputError
from gq_dist.formats.edges import roles
from gq_dist.formats.edges.rows import (
    FAULT,
    FILE,
    GRAPH,
    LINE,
    SOURCE,
    TARGET,
    categories,
    filled,
    joined,
    plain_column,
)
from gq_dist.formats.tables.cells import named_column, words
from gq_dist.formats.tables.columns import as_text
from gq_dist.formats.tables.dialect import Dialect
from gq_dist.formats.tables.table import Chunk, Table
from gq_dist.formats.tables.whole import headed

_JUDGED_BYTES = 1 << 20
_NEVER_ABOUT_GRAPHS = re.compile(
    r"weight|element|symbol|atom|bond|charge|[xz]|(node|vertex|edge|atom|bond) .*"
)
_SURELY_ABOUT_GRAPHS = re.compile(r"class|split|fold|subset|graph .*")


@dataclass(frozen=True)
class Header:
    kind: Literal["edges", "vertices", "graphs"]
    file: int
    label: str
    dialect: Dialect
    graph: int
    keys: tuple[int, ...]  # the columns that name vertices

    @classmethod
    def of(cls, table: Table, file: int) -> "Header":
        label, wanted = table.file.label, table.options.id_field

        def graph_in(names: Sequence[str]) -> int | None:
            return roles.own_graph_column(table.file, names, wanted)

        dialect = headed(table, lambda names: len(names) > 1 and graph_in(names) is not None)
        if not (names := dialect.names):
            raise InputError(f"{label} is empty.")
        roles.attribute_names(names)  # which refuses too many
        if (graph := graph_in(names)) is None:
            if not wanted:
                raise InputError(f"{label} has no column such as graph_id; name it with --id.")
            graph = named_column(names, wanted, label)
        if ends := roles.end_columns(names):
            return cls("edges", file, label, dialect, graph, ends)
        ids = [cells[graph] for _, cells in dialect.records(table.head) if len(cells) > graph]
        repeats = 2 * len(set(ids)) <= len(ids) > 0
        surely = repeats or roles.is_of_vertices(table.file)
        if (vertex := roles.vertex_column(names, graph, plainly=not surely)) is not None:
            return cls("vertices", file, label, dialect, graph, (vertex,))
        if surely:
            raise InputError(
                f"{label} has several rows for a graph, but no columns named source and target, "
                "and none named vertex or node."
            )
        return cls("graphs", file, label, dialect, graph, ())

    def ids(self, chunk: Chunk) -> pa.Array:
        """Each row's graph."""
        ids = as_text(chunk.columns([self.graph]).arrays[self.graph])
        return ids if filled(ids).all() else self.rows(chunk)[GRAPH].combine_chunks()

    def rows(self, chunk: Chunk) -> pa.Table:
        columns, names = chunk.columns(), roles.attribute_names(self.dialect.names)
        keys = dict(zip((self.graph, *self.keys), (GRAPH, SOURCE, TARGET), strict=False))
        arrays = {name: as_text(columns.arrays[number]) for number, name in keys.items()}
        used = np.any([filled(array) for array in arrays.values()], axis=0)
        for number, array in columns.arrays.items():
            if number not in keys and self.dialect.names[number]:  # pandas leaves its index unnamed
                arrays[names[number]] = plain_column(array, self.dialect, number, self.label)
        lines = columns.lines
        faults = pa.nulls(len(lines), pa.string())
        if columns.faults:
            faults = pa.array(map(columns.faults.get, lines.tolist()), pa.string())
            used |= np.isin(lines, list(columns.faults))
        places = {FILE: np.full(len(lines), self.file, np.int32), LINE: lines, FAULT: faults}
        table = pa.table(arrays | places)
        return table if used.all() else table.filter(used)

    def about_graphs(self, table: Table) -> list[str]:
        """The columns that repeat one value on every row of a graph, such as its class."""
        chunks, start, size = table.chunks(self.dialect, _JUDGED_BYTES), [], 0
        while size < _JUDGED_BYTES and (chunk := next(chunks, None)):
            start.append(self.rows(chunk))
            size += chunk.size
        if not start:
            return []
        first = joined(start)
        names = [n for n in first.column_names if n[0] != "\0"]
        names = [n for n in names if not _NEVER_ABOUT_GRAPHS.fullmatch(words(n))]
        verdicts = {name: _is_about_graphs(first, name) for name in names}
        # A table that is sorted by class shows its second class late.
        while None in verdicts.values() and (chunk := next(chunks, None)):
            both = joined([first, self.rows(chunk)])
            verdicts |= {n: _is_about_graphs(both, n) for n, v in verdicts.items() if v is None}
        return [name for name, verdict in verdicts.items() if verdict]


def _is_about_graphs(rows: pa.Table, name: str) -> bool | None:
    """None if the column has only one value so far."""
    surely = bool(_SURELY_ABOUT_GRAPHS.fullmatch(words(name)))
    values = categories(rows[name].combine_chunks())
    if len(values.labels) < 2:
        return surely or None
    graph = categories(rows[GRAPH].combine_chunks()).codes.astype(np.int64)
    pairs = np.unique((graph * len(rows) + values.codes)[values.codes >= 0])
    constant = len(np.unique(pairs // len(rows))) == len(pairs)
    return constant and (surely or len(rows) >= 2 * len(np.unique(graph)))
