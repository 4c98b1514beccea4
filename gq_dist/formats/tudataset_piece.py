"""The lines of a TUDataset's files for some of its graphs, as a table."""

import io
import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gq_dist.errors import InputError
from gq_dist.formats.interface import Parsed, Rejected
from gq_dist.graphs.convert.checks import as_ids, out_of_range, range_problem
from gq_dist.graphs.features import number_label
from gq_dist.graphs.limits import MAX_ATTRIBUTE_WIDTH, MAX_ORDER
from gq_dist.graphs.ragged import Integers, offsets_of
from gq_dist.graphs.table import Categories, Column, GraphTable, Numbers

ARCS, INDICATOR = "A", "graph_indicator"
ROLES = {  # each file has one line for each of these
    ARCS: "arc",
    INDICATOR: "vertex",
    "node_labels": "vertex",
    "node_attributes": "vertex",
    "edge_labels": "arc",
    "edge_attributes": "arc",
    "graph_labels": "graph",
    "graph_attributes": "graph",
}
BLANK = " \t\n,;"
_SEPARATE_WIDTHS = range(4, 129)  # fewer numbers are coordinates, and more are an embedding


@dataclass(frozen=True)
class Lines:
    """Some of the lines of one file, none of them blank."""

    file: str
    before: int
    text: str

    def problem(self, row: int, cause: str) -> InputError:
        return InputError(f"{self.file}, row {self.before + row + 1}: {cause}.")

    def numbers(self) -> Numbers:
        if not self.text:
            return np.zeros((0, 1))
        text = self.text.rstrip() + "\n"
        separator = next((mark for mark in ";\t," if mark in text), None)
        if separator:
            text = text.replace(f"{separator}\n", "\n")
        try:
            values = np.loadtxt(
                io.StringIO(text), delimiter=separator, ndmin=2, comments=None, quotechar='"'
            )
        except ValueError as error:
            raise self._first_unreadable(text, separator, error) from None
        if values.shape[1] > MAX_ATTRIBUTE_WIDTH:
            raise self.problem(0, f"it has more than {MAX_ATTRIBUTE_WIDTH:,} numbers")
        for row, column in np.argwhere(out_of_range(values))[:1]:
            raise self.problem(row, f"it {range_problem(values[row, column])}")
        return values + 0.0  # so that -0 and 0 are one value

    def integers(self, width: int, least: int) -> Integers:
        values = self.numbers() if self.text else np.zeros((0, width))
        if values.shape[1] != width:
            raise self.problem(0, f"it has {values.shape[1]} number(s), not {width}")
        for row, column in np.argwhere((values < least) | (values % 1 != 0) | (values > 2**53))[:1]:
            found = number_label(values[row, column].item())
            raise self.problem(row, f"graphs and vertices are numbered from {least}, not {found}")
        return values.astype(np.int64)

    def _first_unreadable(self, text: str, separator: str | None, error: ValueError) -> InputError:
        rows = [line.split(separator) for line in text.splitlines()]
        for row, cells in enumerate(rows):
            for cell in cells:
                try:
                    float(cell.strip().strip('"'))
                except ValueError:
                    return self.problem(row, f"{cell.strip()[:40]!r} is not a number")
            if len(cells) != len(rows[0]):
                cause = f"it has {len(cells)} number(s), and the row before has {len(rows[0])}"
                return self.problem(row, cause)
        return InputError(f"{self.file}: {error}")


@dataclass(frozen=True)
class TUPiece:
    graphs: range
    first_vertex: int
    lines: Mapping[str, Lines]

    @property
    def key(self) -> str:
        return f"{self.graphs.start}-{self.graphs.stop}"

    def parse(self) -> Parsed:
        owner = self.lines[INDICATOR].integers(width=1, least=1)[:, 0] - 1 - self.graphs.start
        by_graph = np.argsort(owner, kind="stable")
        vertex_offsets = offsets_of(np.bincount(owner, minlength=len(self.graphs)))
        number = np.argsort(by_graph) - vertex_offsets[owner]
        arcs = self._arcs(owner)
        edge_columns = self._columns("edge")
        listed, directed = _edges(arcs, owner, edge_columns, len(self.graphs))
        table = GraphTable(
            vertex_offsets,
            offsets_of(np.bincount(owner[arcs[listed, 0]], minlength=len(self.graphs))),
            number[arcs[listed]].astype(np.int32),
            directed,
            as_ids(graph + 1 for graph in self.graphs),
            {name: column[by_graph] for name, column in self._columns("node").items()},
            {name: column[listed] for name, column in edge_columns.items()},
            metadata=self._metadata(),
        )
        return self._without_giants(table)

    def _arcs(self, owner: Integers) -> Integers:
        """The two ends of each arc, as rows of this piece's vertices."""
        lines = self.lines[ARCS]
        written = lines.integers(width=2, least=1)
        arcs = written - 1 - self.first_vertex
        bad = (np.minimum(*arcs.T) < 0) | (np.maximum(*arcs.T) >= len(owner))
        bad[~bad] = np.not_equal(*owner[arcs[~bad]].T)
        for row in np.flatnonzero(bad)[:1]:
            source, target = written[row]
            raise lines.problem(row, f"{source} and {target} are not vertices of one graph")
        return arcs

    def _columns(self, prefix: str) -> dict[str, Column]:
        columns: dict[str, Column] = {}
        if (lines := self.lines.get(f"{prefix}_labels")) and lines.text:
            labels = lines.numbers().T
            columns |= zip(_names("label", len(labels)), map(_categories, labels), strict=True)
        if (lines := self.lines.get(f"{prefix}_attributes")) and lines.text:
            values = lines.numbers()
            separate = values.shape[1] in _SEPARATE_WIDTHS
            parts = np.hsplit(values, values.shape[1]) if separate else [values]
            columns |= zip(_names("attribute", len(parts)), parts, strict=True)
        return columns

    def _metadata(self) -> dict[str, Categories]:
        metadata: dict[str, Categories] = {}
        for role, name in (("graph_labels", "class"), ("graph_attributes", "attribute")):
            if (lines := self.lines.get(role)) and lines.text:
                rows = [
                    re.split("[,;\t]", row.rstrip(BLANK)) for row in lines.text.rstrip().split("\n")
                ]
                for i, column in enumerate(_names(name, max(map(len, rows)))):
                    cells = (row[i].strip(' "') if i < len(row) else None for row in rows)
                    metadata[column] = Categories.of(cell or None for cell in cells)
        return metadata

    def _without_giants(self, table: GraphTable) -> Parsed:
        orders = np.diff(table.vertex_offsets)
        rejected = [
            Rejected(
                f"{self.lines[INDICATOR].file}, graph {table.ids[graph]}",
                f"the graph has {orders[graph]:,} vertices; the limit is {MAX_ORDER:,}",
            )
            for graph in np.flatnonzero(orders > MAX_ORDER)
        ]
        kept = table.take(np.flatnonzero(orders <= MAX_ORDER)) if rejected else table
        return Parsed(kept, np.full(len(kept), -1, np.int64), rejected)


def _names(stem: str, count: int) -> list[str]:
    digits = len(str(count - 1))
    return [stem] if count == 1 else [f"{stem}_{i:0{digits}}" for i in range(count)]


def _categories(values: Numbers) -> Categories:
    distinct, codes = np.unique(values, return_inverse=True)
    return Categories(codes.astype(np.int32), tuple(map(number_label, distinct.tolist())))


def _edges(
    arcs: Integers, owner: Integers, columns: Mapping[str, Column], graphs: int
) -> tuple[Integers, NDArray[np.bool_]]:
    """The arcs to list, by graph, and which graphs are directed.

    An arc that is repeated with the same values counts once. A graph is undirected if each of its
    arcs has a reverse with the same values, and then one of the two is listed.
    """
    values = [c.codes if isinstance(c, Categories) else c for c in columns.values()]
    ends = np.sort(arcs, axis=1)
    rows = np.column_stack([ends, *values]).astype(np.float64)
    as_bytes = np.ascontiguousarray(rows).view(f"V{8 * rows.shape[1]}")[:, 0]
    edge = np.unique(as_bytes, return_inverse=True)[1]
    backward = arcs[:, 0] > arcs[:, 1]
    distinct = np.sort(np.unique(2 * edge + backward, return_index=True)[1])
    one_way = np.bincount(edge[distinct])[edge] == 1
    graph = owner[arcs[:, 0]]
    directed = np.bincount(graph[one_way & (arcs[:, 0] != arcs[:, 1])], minlength=graphs) > 0
    listed = distinct[directed[graph[distinct]] | ~backward[distinct]]
    return listed[np.argsort(graph[listed], kind="stable")], directed
