"""Tables of edges, vertices and graphs that share a graph id column, as databases export them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gq_dist.errors import InputError
from gq_dist.formats.edges.building import built
from gq_dist.formats.edges.grouping import Group, Stretch, grouped
from gq_dist.formats.edges.headers import Header
from gq_dist.formats.edges.rows import GRAPH, NO_ROWS, Rows, joined
from gq_dist.formats.files import File
from gq_dist.formats.interface import Parsed, Rejected
from gq_dist.formats.options import ReadOptions
from gq_dist.formats.pieces import FileSource
from gq_dist.formats.tables.cells import TOTALS, is_total
from gq_dist.formats.tables.table import Table

_CHUNK_BYTES = 1 << 20


def open_files(files: Sequence[File], options: ReadOptions) -> FileSource:
    # Graphs come in the order of the first table that lists them.
    tables = [Table(file, options) for file in files]
    found = [(table, Header.of(table, number)) for number, table in enumerate(tables)]
    found.sort(key=lambda entry: ("graphs", "vertices", "edges").index(entry[1].kind))
    if found[-1][1].kind != "edges":
        raise InputError(f"{files[0].label} has no columns named source and target.")
    firsts = {header.kind: (table, header) for table, header in reversed(found)}
    about_graphs = frozenset(
        name
        for kind, (table, header) in firsts.items()
        if kind != "graphs"
        for name in header.about_graphs(table)
    )
    labels = [f"{t.file.label}, {'row' if t.has_names else 'line'}" for t in tables]
    headers = {header.file: header for _, header in found}

    def stretches(file: int) -> Iterator[Stretch]:
        chunks = tables[file].chunks(headers[file].dialect, _CHUNK_BYTES)
        return (Stretch(headers[file], chunk) for chunk in chunks)

    def jobs() -> Iterator[TablesJob]:
        for group in grouped(list(headers), stretches):
            yield TablesJob(group, "vertices" in firsts, labels, about_graphs, options.directed)

    header = firsts["edges"][1]
    how = (
        f"{'directed' if options.directed else 'undirected'} {' and '.join(firsts)} in tables, ids "
        f"from column {header.dialect.names[header.graph]!r}"
    )
    if about_graphs:
        how += f", metadata from {', '.join(map(repr, sorted(about_graphs)))}"
    return FileSource(files, how, jobs)


@dataclass(frozen=True)
class TablesJob:
    group: Group
    has_vertices: bool
    labels: Sequence[str]
    about_graphs: frozenset[str]
    directed: bool | None

    @property
    def size(self) -> int:
        return self.group.size

    def parse(self) -> Parsed:
        ids, parts = self.group.ids, self.group.tables()
        owners = {
            kind: [pc.index_in(table[GRAPH], ids).fill_null(-1).to_numpy() for table in tables]
            for kind, tables in parts.items()
        }
        faults: dict[int, Rejected] = {}
        rows = {kind: self._rows(parts[kind], owners[kind], faults) for kind in parts}
        names = ids.to_pylist()
        for each in rows.values() if "" in names else ():
            each.reject(each.graph == names.index(""), lambda _: "the row has no graph id")
        edges = rows.get("edges", self._rows([], [], faults))
        for graph in (at for at, name in enumerate(names) if is_total(name)):
            own = edges.graph == graph
            edges.reject(own & (own.sum() == 1), lambda _: TOTALS)
        vertices = rows.get("vertices", self._rows([], [], faults) if self.has_vertices else None)
        return built(names, edges, vertices, rows.get("graphs"), self.about_graphs, self.directed)

    def _rows(
        self, tables: list[pa.Table], owners: list[np.ndarray], faults: dict[int, Rejected]
    ) -> Rows:
        owner = np.concatenate([np.zeros(0, np.int64), *owners])
        order = np.argsort(owner, kind="stable")[np.count_nonzero(owner < 0) :]
        return Rows(joined(tables or [NO_ROWS]).take(order), owner[order], self.labels, faults)
