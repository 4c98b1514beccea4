"""Many graphs with their raw values, in columns. Readers make these; corpora store them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gq_dist.errors import InputError
from gq_dist.graphs.ragged import Integers, join_offsets, select

Domain = Literal["vertex", "edge"]
DOMAINS: tuple[Domain, ...] = ("vertex", "edge")
Origin = Literal["network", "molecule", "tensor"]
Texts = NDArray[np.object_]
Numbers = NDArray[np.float64]  # (rows, width); a row of NaN is a missing value


def number_label(number: float) -> str:
    """The label of a number that is used as a category: 6 and 6.0 are the same label."""
    return str(int(number)) if number.is_integer() else repr(number)


def vector_label(vector: Sequence[float]) -> str:
    """A one-hot vector is the label of its position."""
    if len(vector) > 1 and vector.count(0) == len(vector) - 1 and 1 in vector:
        return str(vector.index(1))
    numbers = ", ".join(map(number_label, vector))
    return numbers if len(vector) == 1 else f"({numbers})"


def are_one_hot(vectors: Numbers) -> bool:
    if vectors.shape[1] == 1:
        return False
    ones = vectors == 1
    return bool((ones.sum(axis=1) == 1).all() and (ones | (vectors == 0)).all())


@dataclass(frozen=True, eq=False)
class Categories:
    """A column of text: row i holds `labels[codes[i]]`, or is missing where the code is -1."""

    codes: NDArray[np.int32]
    labels: tuple[str, ...]

    @classmethod
    def of(cls, texts: Iterable[str | None]) -> Categories:
        seen: dict[str, int] = {}
        codes = [-1 if text is None else seen.setdefault(text, len(seen)) for text in texts]
        return cls(np.array(codes, np.int32), tuple(seen))

    @classmethod
    def of_column(cls, column: Column) -> Categories:
        """A reader cannot know that 6 is a label and no quantity."""
        if isinstance(column, Categories):
            return column
        present = ~np.isnan(column).any(axis=1)
        values = column[present]
        if are_one_hot(values):
            values = values.argmax(axis=1, keepdims=True).astype(np.float64)
        axis = 0 if values.shape[1] > 1 else None  # which sorts much faster
        distinct, inverse = np.unique(values, axis=axis, return_inverse=True)
        codes = np.full(len(column), -1, np.int32)
        codes[present] = inverse.ravel()
        return cls(codes, tuple(map(vector_label, distinct.reshape(-1, values.shape[1]).tolist())))

    @classmethod
    def of_texts(cls, texts: list[str]) -> Categories:
        """The empty text is missing."""
        labels = dict.fromkeys(texts)
        if len(labels) == len(texts) and "" not in labels:  # as SMILES mostly are
            return cls(np.arange(len(texts), dtype=np.int32), tuple(texts))
        labels.pop("", None)
        codes = dict(zip(labels, range(len(labels)), strict=True)) | {"": -1}
        return cls(np.fromiter(map(codes.get, texts), np.int32, len(texts)), tuple(labels))

    @classmethod
    def concatenate(cls, parts: Sequence[Categories]) -> Categories:
        if all(part.labels == parts[0].labels for part in parts):
            return cls(np.concatenate([part.codes for part in parts]), parts[0].labels)
        seen: dict[str, int] = {}
        codes = [
            part.lookup([seen.setdefault(label, len(seen)) for label in part.labels], -1)
            for part in parts
        ]
        return cls(np.concatenate(codes).astype(np.int32), tuple(seen))

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Integers) -> Categories:
        """The given rows. A huge vocabulary is cut down, so that few rows stay cheap to use."""
        codes = self.codes[rows]
        if len(self.labels) <= max(len(codes), 64):
            return Categories(codes, self.labels)
        used = np.unique(codes[codes >= 0])
        renumbered = np.where(codes >= 0, np.searchsorted(used, codes), -1).astype(np.int32)
        return Categories(renumbered, tuple(self.labels[code] for code in used.tolist()))

    def used(self) -> Categories:
        """Without the labels that no row holds."""
        held = np.bincount(self.codes + 1, minlength=len(self.labels) + 1)[1:] > 0
        if held.all():
            return self
        codes = np.append(np.cumsum(held) - 1, -1)[self.codes].astype(np.int32)
        return Categories(codes, tuple(compress(self.labels, held.tolist())))

    def texts(self) -> Texts:
        """With the empty text where a value is missing."""
        return np.array([*self.labels, ""], object)[self.codes]

    def lookup(self, per_label: Sequence[int], missing: int) -> Integers:
        """For each row, its label's entry in `per_label`."""
        return np.array([*per_label, missing], np.int64)[self.codes]

    def tolist(self) -> list[str | None]:
        return [None if code < 0 else self.labels[code] for code in self.codes.tolist()]


Column = Categories | Numbers


@dataclass(frozen=True, eq=False)
class GraphTable:
    """Graph g owns the vertex rows and the edge rows between its offsets and the next graph's.

    `edges` holds vertex numbers within the graph. An undirected edge is listed once.
    """

    vertex_offsets: Integers
    edge_offsets: Integers
    edges: NDArray[np.int32]
    directed: NDArray[np.bool_]
    ids: Texts
    vertex_columns: Mapping[str, Column] = field(default_factory=dict)
    edge_columns: Mapping[str, Column] = field(default_factory=dict)
    vertex_names: Categories | None = None
    metadata: Mapping[str, Categories] = field(default_factory=dict)
    origin: Origin = "network"

    def __len__(self) -> int:
        return len(self.directed)

    def columns(self, domain: Domain) -> Mapping[str, Column]:
        return self.vertex_columns if domain == "vertex" else self.edge_columns

    def offsets(self, domain: Domain) -> Integers:
        return self.vertex_offsets if domain == "vertex" else self.edge_offsets

    def take(self, graphs: ArrayLike) -> GraphTable:
        chosen = np.asarray(graphs, np.int64)
        vertex_offsets, vertices = select(self.vertex_offsets, chosen)
        edge_offsets, edges = select(self.edge_offsets, chosen)
        return GraphTable(
            vertex_offsets,
            edge_offsets,
            self.edges[edges],
            self.directed[chosen],
            self.ids[chosen],
            {name: column[vertices] for name, column in self.vertex_columns.items()},
            {name: column[edges] for name, column in self.edge_columns.items()},
            None if self.vertex_names is None else self.vertex_names[vertices],
            {name: column[chosen] for name, column in self.metadata.items()},
            self.origin,
        )

    @classmethod
    def concatenate(cls, tables: Sequence[GraphTable]) -> GraphTable:
        """One or more tables end to end. A column that some lack is missing in their rows.

        One that is text in some and numbers in others becomes text.
        """
        if len(tables) == 1:
            return tables[0]
        if len(origins := sorted({table.origin for table in tables})) > 1:
            raise InputError(f"Cannot mix {' and '.join(f'{kind}s' for kind in origins)}.")
        vertex_counts = [int(table.vertex_offsets[-1]) for table in tables]
        return cls(
            join_offsets([table.vertex_offsets for table in tables]),
            join_offsets([table.edge_offsets for table in tables]),
            np.concatenate([table.edges for table in tables]),
            np.concatenate([table.directed for table in tables]),
            np.concatenate([table.ids for table in tables]),
            join_columns([table.vertex_columns for table in tables], vertex_counts),
            join_columns([t.edge_columns for t in tables], [len(t.edges) for t in tables]),
            join_categories([table.vertex_names for table in tables], vertex_counts),
            join_columns([table.metadata for table in tables], [len(t) for t in tables]),
            tables[0].origin,
        )


def join_categories(parts: Sequence[Categories | None], counts: Sequence[int]) -> Categories | None:
    """Columns of `counts` rows end to end; None stands for a column of missing values."""
    if all(part is None for part in parts):
        return None
    return Categories.concatenate(
        [
            Categories(np.full(count, -1, np.int32), ()) if part is None else part
            for part, count in zip(parts, counts, strict=True)
        ]
    )


def join_columns(groups: Sequence[Mapping], counts: Sequence[int]) -> dict:
    joined: dict[str, Column | None] = {}
    for name in dict.fromkeys(name for group in groups for name in group):
        parts = [group.get(name) for group in groups]
        widths = {part.shape[1] for part in parts if isinstance(part, np.ndarray)}
        if any(isinstance(part, Categories) for part in parts):
            texts = [None if part is None else Categories.of_column(part) for part in parts]
            joined[name] = join_categories(texts, counts)
        elif len(widths) > 1:
            raise width_error(name, min(widths), max(widths))
        else:
            joined[name] = np.concatenate(
                [
                    np.full((count, *widths), np.nan) if part is None else part
                    for part, count in zip(parts, counts, strict=True)
                ]
            )
    return joined


def width_error(name: str, ours: int, theirs: int) -> InputError:
    return InputError(f"Attribute {name!r} is {ours} number(s) here and {theirs} there.")
