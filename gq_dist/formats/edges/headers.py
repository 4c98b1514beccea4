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
from gq_dist.formats.tables.cells import distinct_names, named_column, words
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
        names = dialect.names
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
        columns, names = chunk.columns(), distinct_names(self.dialect.names)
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
        first, size = [], 0
        for chunk in table.chunks(self.dialect, _JUDGED_BYTES):
            first.append(self.rows(chunk))
            if (size := size + chunk.size) >= _JUDGED_BYTES:
                break
        if not first:
            return []
        rows = joined(first)
        graph = categories(rows[GRAPH].combine_chunks()).codes.astype(np.int64)
        graphs, found = len(np.unique(graph)), []
        for name in (name for name in rows.column_names if name[0] != "\0"):
            if _NEVER_ABOUT_GRAPHS.fullmatch(plain := words(name)):
                continue
            values = categories(rows[name].combine_chunks())
            pairs = np.unique((graph * len(rows) + values.codes)[values.codes >= 0])
            constant = len(np.unique(pairs // max(1, len(rows)))) == len(pairs)
            telling = len(values.labels) > 1 and len(rows) >= 2 * graphs
            if constant and (telling or _SURELY_ABOUT_GRAPHS.fullmatch(plain)):
                found.append(name)
        return found
