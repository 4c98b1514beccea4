"""A table that is already in memory, as a source."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from gq_dist.formats.interface import Parsed
from gq_dist.graphs.table import Categories, Column, GraphTable

PIECE_ROWS = 1 << 20


class TableSource:
    def __init__(self, table: GraphTable) -> None:
        self._table = table
        self.files: list[Path] = []
        self.description = f"{len(table):,} graphs in memory"

    def pieces(self) -> Iterator["TablePiece"]:
        table = self._table
        rows_before = (table.vertex_offsets + table.edge_offsets)[:-1] + np.arange(len(table))
        starts = np.flatnonzero(np.diff(rows_before // PIECE_ROWS, prepend=-1)).tolist()
        for start, stop in pairwise([*starts, len(table)]):
            yield TablePiece(f"{start}-{stop}", table.take(np.arange(start, stop)))

    def digest(self) -> str:
        table, digest = self._table, hashlib.sha256()
        columns: dict[str, Column | None] = {"names": table.vertex_names}
        for role in ("vertex_columns", "edge_columns", "metadata"):
            columns |= {f"{role} {name}": column for name, column in getattr(table, role).items()}
        arrays = [table.vertex_offsets, table.edge_offsets, table.edges, table.directed]
        labels = {}
        for name, column in columns.items():
            if isinstance(column, Categories):
                labels[name] = column.labels
                arrays.append(column.codes)
            elif column is not None:
                arrays.append(column)
        for array in arrays:
            digest.update(np.ascontiguousarray(array).data)
        digest.update(json.dumps([table.origin, table.ids.tolist(), [*columns], labels]).encode())
        return digest.hexdigest()


@dataclass(frozen=True)
class TablePiece:
    key: str
    table: GraphTable

    def parse(self) -> Parsed:
        return Parsed.named(self.table)
