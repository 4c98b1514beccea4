"""The corpus's arrays, each shard gathered from the parts that hold its rows."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import asdict, dataclass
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
    digest_of,
)
from gq_dist.corpus.parts import Part, narrowest, open_part
from gq_dist.corpus.shards import TEXT, Grid, Written, write_shard
from gq_dist.errors import DamagedError
from gq_dist.graphs.kinds import converted
from gq_dist.graphs.table import Categories, Origin
from gq_dist.runtime.events import Advanced, Listener
from gq_dist.runtime.executor import Executor
from gq_dist.runtime.output import Output
from gq_dist.runtime.storage import read_json, write_json


class PlacedPart(NamedTuple):
    path: Path
    before: Counts
    through: Counts

    @property
    def joined(self) -> Path:
        """Its graphs' rows of a table of metadata, if there is one."""
        return self.path.with_name(f"joined-{self.path.name}")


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
    lists: dict[str, Sequence[str]]  # the arrays that the driver holds whole
    own_metadata: tuple[str, ...]
    joined_metadata: tuple[str, ...]
    origin: Origin
    first_record: int

    @property
    def metadata(self) -> tuple[str, ...]:
        return self.own_metadata + self.joined_metadata

    @classmethod
    def of(
        cls,
        inventory: Inventory,
        first_record: int,
        lists: Mapping[str, Sequence[str]],
        joined: tuple[str, ...],
    ) -> Plan:
        assert inventory.values is not None
        counts, origin = inventory.counts, inventory.origin
        plan = cls({}, {}, {}, dict(lists), inventory.metadata, joined, origin, first_record)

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
        for (role, name), content in inventory.values.columns.items():
            number = sum(column.role == role for column in plan.columns.values())
            array = "vertex_names" if role == "names" else f"{role}_{number}"
            unit, labels = "edges" if role == "edge" else "vertices", None
            if isinstance(content, int):
                add(array, "float64", unit, content)
            elif content is None:
                add(array, TEXT, unit)
            else:
                add(array, narrowest(-1, len(content) - 1), unit)
                labels = f"{array}_labels"
                plan.lists[labels] = tuple(sorted(content))
            kind = "text" if role == "names" else inventory.kinds[role, name]
            plan.columns[array] = StoredColumn(role, name, kind, array, labels)
        plan.grids.update({array: Grid.of(TEXT, len(texts)) for array, texts in plan.lists.items()})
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
        if job.array in self.lists:
            values[:] = self.lists[job.array][rows.start : rows.stop]
        for placed in job.parts:
            span = self._span(job.array, placed)
            start, stop = max(rows.start, span.start), min(rows.stop, span.stop)
            with open_part(placed.path) as part:
                found = self._values(job.array, part, placed, len(span))
            wanted = slice(start - span.start, stop - span.start)
            values[start - rows.start : stop - rows.start] = found[wanted]
        return write_shard(folder / job.array, grid, job.shard, values)

    def _span(self, array: str, part: PlacedPart) -> range:
        """The rows that a part holds. Neighbours both hold the offset between them."""
        unit = self.units[array]
        return range(getattr(part.before, unit), getattr(part.through, unit) + (array == OFFSETS))

    def _values(self, array: str, part: Part, placed: PlacedPart, rows: int) -> NDArray[Any]:
        before = placed.before
        if array == OFFSETS:
            return part.arrays[OFFSETS] + np.array([before.vertices, before.edges])
        if array == IDS:
            return part.ids(self.first_record + before.records)
        if array == REJECTED:
            return part.texts(REJECTED).reshape(-1, 2)
        if array == METADATA:
            columns = [part.column(METADATA, name) for name in self.own_metadata]
            if self.joined_metadata:
                with open_part(placed.joined) as joined:
                    columns += [joined.column(METADATA, name) for name in self.joined_metadata]
            return np.stack([_texts(column, rows) for column in columns], axis=1)
        if array in self.columns:
            return self._column(self.columns[array], part, rows)
        return part.arrays[array]

    def _column(self, stored: StoredColumn, part: Part, rows: int) -> NDArray[Any]:
        column = part.column(stored.role, stored.name)
        if column is None:
            column = Categories(np.full(rows, -1, np.int32), ())
            if isinstance(stored.kind, int):
                return np.full((rows, 1), np.nan)
        if stored.role != "names":
            _, column = converted(stored.name, column, stored.kind, self.origin)
        if not isinstance(column, Categories):
            return column
        if stored.labels is None:
            return column.texts()
        codes = self._codes[stored.labels]
        return column.lookup([codes.get(label, -1) for label in column.labels], -1)

    @cached_property
    def _codes(self) -> dict[str | None, dict[str, int]]:
        return {
            column.labels: {label: code for code, label in enumerate(self.lists[column.labels])}
            for column in self.columns.values()
            if column.labels
        }


def _texts(column: Any, rows: int) -> NDArray[np.object_]:
    return np.full(rows, "", object) if column is None else column.texts()


def assemble(
    plan: Plan, parts: list[PlacedPart], output: Output, executor: Executor, listener: Listener
) -> dict[str, list[Written]]:
    written: dict[str, list[Written]] = {array: [] for array in plan.grids}
    total = sum(grid.shards for grid in plan.grids.values())
    results: Any = executor.map("Writing", _write_shard, plan.jobs(parts), (plan, output))
    with closing(results):
        for done, (array, result) in enumerate(results, 1):
            written[array].append(result)
            listener(Advanced("Writing", done, total, unit="files"))
    return written


def _write_shard(job: ShardJob, shared: tuple[Plan, Output]) -> tuple[str, Written]:
    plan, output = shared
    grid = plan.grids[job.array]
    receipt = output.work / f"{job.array}-{job.shard}-{digest_of(asdict(grid))[:8]}.json"
    with suppress(DamagedError):
        if (output.path / job.array / grid.file_name(job.shard)).exists():
            return job.array, Written(*read_json(receipt))
    written = plan.write(job, output.path)
    write_json(receipt, written)
    return job.array, written
