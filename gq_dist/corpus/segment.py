"""The graphs that one ingest wrote. A corpus is one segment, and one more for each append."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from gq_dist.corpus.manifest import (
    DIRECTED,
    EDGES,
    IDS,
    METADATA,
    OFFSETS,
    StoredColumn,
    read_manifest,
)
from gq_dist.corpus.shards import StoredArray
from gq_dist.graphs.ragged import Integers, ranges
from gq_dist.graphs.table import Categories, Column, GraphTable, Texts

Rows = range | Integers


class Segment:
    def __init__(self, folder: Path) -> None:
        self.manifest = manifest = read_manifest(folder)
        identity = f"{manifest.fingerprint} {manifest.index_checksums}"
        self.arrays = {
            name: StoredArray(folder / name, grid, manifest.index_checksums[name], identity)
            for name, grid in manifest.grids.items()
        }
        self._vocabularies: dict[str, tuple[str, ...]] = {}

    def __len__(self) -> int:
        return len(self.arrays[IDS])

    def table(self, graphs: Rows, texts: bool) -> GraphTable:
        (vertex_offsets, vertices), (edge_offsets, edges) = self.extents(graphs)
        groups: dict[str, Any] = {"vertex": {}, "edge": {}, "names": {}}
        for stored in self.manifest.columns:
            rows = edges if stored.role == "edge" else vertices
            groups[stored.role][stored.name] = self._column(stored, rows)
        names = groups["names"].get("")
        return GraphTable(
            vertex_offsets,
            edge_offsets,
            self.arrays[EDGES].read(edges).astype(np.int32),
            self.arrays[DIRECTED].read(graphs),
            self.arrays[IDS].read(graphs) if texts else np.full(len(graphs), "", object),
            groups["vertex"],
            groups["edge"],
            names if names is not None and (names.codes >= 0).any() else None,
            self._metadata(graphs) if texts else {},
            self.manifest.origin,
        )

    def extents(self, graphs: Rows) -> list[tuple[Integers, Rows]]:
        """For vertices and for edges: the offsets of a table of these graphs, and its rows."""
        if isinstance(graphs, range):
            offsets = self.arrays[OFFSETS].read(range(graphs.start, graphs.stop + 1))
            return [(each - each[0], range(each[0], each[-1])) for each in offsets.T]
        starts, stops = np.split(self.arrays[OFFSETS].read(np.append(graphs, graphs + 1)), 2)
        return [ranges(a, b - a) for a, b in zip(starts.T, stops.T, strict=True)]

    def metadata_column(self, name: str, graphs: Rows) -> Texts:
        if name not in self.manifest.metadata:
            return np.full(len(graphs), "", object)
        return self.arrays[METADATA].read(graphs)[:, self.manifest.metadata.index(name)].copy()

    def _column(self, stored: StoredColumn, rows: Rows) -> Column:
        values = self.arrays[stored.array].read(rows)
        if stored.labels is None:
            return Categories.of_texts(values.tolist()) if values.dtype == object else values
        if stored.labels not in self._vocabularies:
            labels = self.arrays[stored.labels]
            self._vocabularies[stored.labels] = tuple(labels.read(range(len(labels))))
        column = Categories(values.astype(np.int32), self._vocabularies[stored.labels])
        # Choosing rows cuts a huge vocabulary down to the labels in use.
        return column[np.arange(len(column))] if len(column.labels) > len(column) else column

    def _metadata(self, graphs: Rows) -> dict[str, Categories]:
        if not self.manifest.metadata:
            return {}
        columns = self.arrays[METADATA].read(graphs).T.tolist()
        return dict(zip(self.manifest.metadata, map(Categories.of_texts, columns), strict=True))
