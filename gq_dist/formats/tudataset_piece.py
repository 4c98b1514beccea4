"""The lines of a TUDataset's files for some of its graphs, as a table."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from gq_dist.formats.interface import Parsed
from gq_dist.formats.lines import Lines, categories, numbered, text_columns, vector_columns
from gq_dist.formats.pieces import without_giants
from gq_dist.graphs.convert.checks import as_ids
from gq_dist.graphs.convert.direction import as_arc_list
from gq_dist.graphs.ragged import Integers, offsets_of
from gq_dist.graphs.table import Categories, Column, GraphTable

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


@dataclass(frozen=True)
class TUPiece:
    graphs: range
    first_vertex: int
    lines: Mapping[str, Lines]
    directed: bool | None

    @property
    def size(self) -> int:
        return sum(lines.span.size for lines in self.lines.values())

    def parse(self) -> Parsed:
        owner = self.lines[INDICATOR].integers(width=1, least=1)[:, 0] - 1 - self.graphs.start
        by_graph = np.argsort(owner, kind="stable")
        vertex_offsets = offsets_of(np.bincount(owner, minlength=len(self.graphs)))
        number = np.argsort(by_graph) - vertex_offsets[owner]
        arcs = self._arcs(owner)
        listed = np.argsort(owner[arcs[:, 0]], kind="stable")
        table = GraphTable(
            vertex_offsets,
            offsets_of(np.bincount(owner[arcs[listed, 0]], minlength=len(self.graphs))),
            number[arcs[listed]].astype(np.int32),
            np.ones(len(self.graphs), np.bool_),
            as_ids(graph + 1 for graph in self.graphs),
            {name: column[by_graph] for name, column in self._columns("node").items()},
            {name: column[listed] for name, column in self._columns("edge").items()},
            metadata=self._metadata(),
        )
        table = table if self.directed else as_arc_list(table, self.directed is False)
        return without_giants(table, self.lines[INDICATOR].file)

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
            columns |= zip(numbered("label", len(labels)), map(categories, labels), strict=True)
        if (lines := self.lines.get(f"{prefix}_attributes")) and lines.text:
            columns |= vector_columns("attribute", lines.numbers())
        return columns

    def _metadata(self) -> dict[str, Categories]:
        metadata: dict[str, Categories] = {}
        for role, name in (("graph_labels", "class"), ("graph_attributes", "attribute")):
            if (lines := self.lines.get(role)) and lines.text:
                metadata |= text_columns(name, lines.text.splitlines())
        return metadata
