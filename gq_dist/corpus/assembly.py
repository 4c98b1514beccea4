"""The corpus's arrays, each shard gathered from the parts that hold its rows."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gq_dist.corpus.inventory import Counts, Inventory
from gq_dist.corpus.manifest import (
    DIRECTED,
    EDGES,
    IDS,
    METADATA,
    OFFSETS,
    REJECTED,
    StoredColumn,
)
from gq_dist.corpus.parts import UNNAMED, Part, narrowest, open_part
from gq_dist.corpus.shards import TEXT, Grid, Written, write_shard
from gq_dist.formats.interface import filled_ids
from gq_dist.graphs.table import Categories


class PlacedPart(NamedTuple):
    path: Path
    before: Counts
    through: Counts


class ShardJob(NamedTuple):
    array: str
    shard: int
    parts: Sequence[PlacedPart]


@dataclass(frozen=True)
class Plan:
    """The arrays of a corpus. They follow from its content, not from how that was split."""

    grids: dict[str, Grid]
    units: dict[str, str]  # the field of `Counts` that an array has one row for
    columns: dict[str, StoredColumn]
    vocabularies: dict[str, tuple[str, ...]]
    metadata: tuple[str, ...]

    @classmethod
    def of(cls, inventory: Inventory) -> Plan:
        plan, counts = cls({}, {}, {}, {}, inventory.metadata), inventory.counts

        def add(array: str, dtype: str, unit: str, *width: int) -> None:
            plan.units[array] = unit
            plan.grids[array] = Grid.of(dtype, getattr(counts, unit) + (array == OFFSETS), *width)

        add(OFFSETS, "int64", "graphs", 2)
        add(EDGES, narrowest(0, inventory.largest_order - 1), "edges", 2)
        add(DIRECTED, "bool", "graphs")
        add(IDS, TEXT, "graphs")
        add(REJECTED, TEXT, "rejected", 2)
        if plan.metadata:
            add(METADATA, TEXT, "graphs", len(plan.metadata))
        for (role, name), content in inventory.columns.items():
            number = sum(column.role == role for column in plan.columns.values())
            array = "vertex_names" if role == "names" else f"{role}_{number}"
            unit, labels = "edges" if role == "edge" else "vertices", None
            if isinstance(content, int):
                add(array, "float64", unit, content)
            else:
                add(array, narrowest(-1, len(content) - 1), unit)
                labels = f"{array}_labels"
                plan.vocabularies[labels] = tuple(sorted(content))
                plan.grids[labels] = Grid.of(TEXT, len(content))
            plan.columns[array] = StoredColumn(role, name, array, labels)
        return plan

    def jobs(self, parts: Sequence[PlacedPart]) -> Iterator[ShardJob]:
        for array, grid in self.grids.items():
            spans = [self._span(array, part) for part in parts if array in self.units]
            for shard in range(grid.shards):
                rows = grid.rows_of(shard)
                first = bisect_right(spans, rows.start, key=lambda span: span.stop)
                last = bisect_left(spans, rows.stop, key=lambda span: span.start)
                yield ShardJob(array, shard, [parts[i] for i in range(first, last) if spans[i]])

    def write(self, job: ShardJob, folder: Path) -> Written:
        grid = self.grids[job.array]
        rows = grid.rows_of(job.shard)
        values = np.empty((len(rows), *grid.shape[1:]), grid.item)
        if job.array in self.vocabularies:
            values[:] = self.vocabularies[job.array][rows.start : rows.stop]
        for placed in job.parts:
            span = self._span(job.array, placed)
            start, stop = max(rows.start, span.start), min(rows.stop, span.stop)
            with open_part(placed.path) as part:
                found = self._values(job.array, part, placed.before, len(span))
            wanted = slice(start - span.start, stop - span.start)
            values[start - rows.start : stop - rows.start] = found[wanted]
        return write_shard(folder / job.array, grid, job.shard, values)

    def _span(self, array: str, part: PlacedPart) -> range:
        """The rows that a part holds. Neighbours both hold the offset between them."""
        unit = self.units[array]
        return range(getattr(part.before, unit), getattr(part.through, unit) + (array == OFFSETS))

    def _values(self, array: str, part: Part, before: Counts, rows: int) -> NDArray[Any]:
        if array == OFFSETS:
            return part.arrays[OFFSETS] + np.array([before.vertices, before.edges])
        if array == IDS:
            records = before.graphs + before.rejected
            return filled_ids(part.texts(IDS), part.arrays[UNNAMED], records)
        if array == REJECTED:
            return part.texts(REJECTED).reshape(-1, 2)
        if array == METADATA:
            return np.stack([_texts(part.column(METADATA, n), rows) for n in self.metadata], axis=1)
        if array in self.columns:
            return self._column(self.columns[array], part, rows)
        return part.arrays[array]

    def _column(self, stored: StoredColumn, part: Part, rows: int) -> NDArray[Any]:
        column = part.column(stored.role, stored.name)
        if column is None:
            return np.full(rows, -1) if stored.labels else np.full((rows, 1), np.nan)
        if not isinstance(column, Categories):
            return column
        codes = self._codes[stored.labels]
        return column.lookup([codes.get(label, -1) for label in column.labels], -1)

    @cached_property
    def _codes(self) -> dict[str | None, dict[str, int]]:
        return {
            array: {label: code for code, label in enumerate(labels)}
            for array, labels in self.vocabularies.items()
        }


def _texts(column: Any, rows: int) -> NDArray[np.object_]:
    if column is None:
        return np.full(rows, "", object)
    return np.array([*column.labels, ""], object)[column.codes]
