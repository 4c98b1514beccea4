"""The raw layout of the Open Graph Benchmark's collections of graphs."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from gq_dist.errors import InputError
from gq_dist.formats.files import File
from gq_dist.formats.interface import Parsed, Rejected, too_large
from gq_dist.formats.lines import (
    LineFile,
    Lines,
    categories,
    cut_together,
    numbered,
    vector_columns,
)
from gq_dist.formats.listing import Listing
from gq_dist.formats.options import ReadOptions
from gq_dist.formats.pieces import FileSource, ids_from, without
from gq_dist.formats.spans import scaled
from gq_dist.formats.tables.cells import distinct_names
from gq_dist.formats.tables.dialect import Dialect
from gq_dist.graphs.convert.checks import as_ids
from gq_dist.graphs.convert.direction import as_arc_list
from gq_dist.graphs.limits import MAX_ORDER
from gq_dist.graphs.ragged import Integers, offsets_of, owners
from gq_dist.graphs.table import Categories, Column, GraphTable

NOT_FOUND = "is not in OGB's raw layout: it has no num-node-list.csv.gz"
_ORDERS, _SIZES, _EDGES, _LABELS, _MAPPING = (
    "num-node-list",
    "num-edge-list",
    "edge",
    "graph-label",
    "mol",
)
_PIECE_ROWS = 200_000
_MOLECULE_FEATURES = {
    "node-feat": (
        *("atomic_num", "chirality", "degree", "formal_charge", "num_h", "num_radical_e"),
        *("hybridization", "is_aromatic", "is_in_ring"),
    ),
    "edge-feat": ("bond_type", "bond_stereo", "is_conjugated"),
}


def open_listing(listing: Listing, options: ReadOptions) -> FileSource | None:
    anchors = [file for file in listing.files if (file.stem, file.suffix) == (_ORDERS, ".csv")]
    if not anchors:
        return None
    if len(anchors) > 1:
        raise InputError(f"{listing.label} holds several OGB datasets; name one.")
    raw = anchors[0].plain_name[: -len(f"{_ORDERS}.csv")]
    root = re.escape(raw.removesuffix("raw/"))
    own = rf"{re.escape(raw)}(num-(node|edge)-list|graph-label|(node|edge)[^/]*)|{root}mapping/mol"
    files = {f.stem: f for f in listing.files if re.fullmatch(rf"({own})\.(?i:csv)", f.plain_name)}
    splits = [f for f in listing.files if re.fullmatch(rf"{root}split/.+\.(?i:csv)", f.plain_name)]
    for role in (_SIZES, _EDGES):
        if role not in files:
            raise InputError(f"This looks like an OGB dataset, but {raw}{role}.csv.gz is missing.")
    how = f"OGB's raw layout with {', '.join(files)}; {ids_from(options.id_field, 'graph numbers')}"
    jobs = _Dataset(files, splits, options).jobs
    return FileSource([*files.values(), *splits], how, jobs, options.id_field)


@dataclass(frozen=True)
class _Dataset:
    files: Mapping[str, File]
    splits: list[File]
    options: ReadOptions

    def jobs(self) -> Iterator["OGBPiece"]:
        orders, sizes = self._integers(self.files[_ORDERS]), self._integers(self.files[_SIZES])
        if len(orders) != len(sizes):
            raise InputError(
                f"{self.files[_ORDERS].label} lists {len(orders):,} graphs, and "
                f"{self.files[_SIZES].label} {len(sizes):,}. Is a file truncated?"
            )
        pieces = offsets_of(orders + sizes + 1)[:-1] // scaled(_PIECE_ROWS)
        cuts = np.append(np.flatnonzero(np.diff(pieces, prepend=-1)), len(orders))
        counts = {"graph": np.diff(cuts), "graph and its header": np.diff(cuts) + (cuts[:-1] == 0)}
        counts |= {
            "vertex": np.diff(offsets_of(orders)[cuts]),
            "arc": np.diff(offsets_of(sizes)[cuts]),
        }
        files = {r: self._lines(r) for r in self.files if r not in (_ORDERS, _SIZES)}
        firsts = {role: file.first() for role, file in files.items()}
        splits = self._splits(len(orders))
        for piece, lines in enumerate(cut_together(files, counts)):
            rows = np.arange(cuts[piece], cuts[piece + 1])
            chosen = {name: column[rows] for name, column in splits.items()}
            yield OGBPiece(rows, orders[rows], sizes[rows], lines, firsts, chosen, self.options)

    def _lines(self, role: str) -> LineFile:
        each = {_LABELS: "graph", _MAPPING: "graph and its header"}.get(role)
        kind = each or ("vertex" if role.startswith("node") else "arc")
        return LineFile(self.files[role], self.options.encoding, kind, blank_too=role == _LABELS)

    def _integers(self, file: File) -> Integers:
        blocks = LineFile(file, self.options.encoding, "graph").blocks()
        found = [lines.integers(width=1, least=0)[:, 0] for lines in blocks]
        return np.concatenate([np.zeros(0, np.int64), *found])

    def _splits(self, graphs: int) -> dict[str, Categories]:
        schemes: dict[str, list[File]] = {}
        for file in self.splits:
            schemes.setdefault(file.name.split("/")[-2], []).append(file)
        columns = {}
        for scheme, files in schemes.items():
            codes = np.full(graphs, -1, np.int32)
            for code, file in enumerate(files):
                if ((members := self._integers(file)) >= graphs).any():
                    raise InputError(f"{file.label} lists graph {members.max()} of {graphs:,}.")
                codes[members] = code
            name = "split" if len(schemes) == 1 else f"split_{scheme}"
            columns[name] = Categories(codes, tuple(file.stem for file in files))
        return columns


@dataclass(frozen=True)
class OGBPiece:
    graphs: Integers
    orders: Integers
    sizes: Integers
    lines: Mapping[str, Lines]
    first_lines: Mapping[str, str]  # of each whole file
    splits: Mapping[str, Categories]
    options: ReadOptions

    @property
    def size(self) -> int:
        return sum(lines.span.size for lines in self.lines.values())

    def parse(self) -> Parsed:
        lines, edge_offsets = self.lines[_EDGES], offsets_of(self.sizes)
        ends, owner = lines.integers(width=2, least=0), owners(edge_offsets)
        faults = {
            g: Rejected(f"{lines.file}, graph {self.graphs[g]}", too_large(self.orders[g]))
            for g in np.flatnonzero(self.orders > MAX_ORDER).tolist()
        }
        outside = ends.max(axis=1, initial=0) >= self.orders[owner]
        for row in np.flatnonzero(outside)[::-1].tolist():
            place = f"{lines.file}, row {lines.before + row + 1}"
            reason = f"its graph has {self.orders[owner[row]]} vertices, numbered from 0"
            faults[int(owner[row])] = Rejected(place, reason)
        table = GraphTable(
            offsets_of(self.orders),
            edge_offsets,
            np.where(outside[:, None], 0, ends).astype(np.int32),
            np.ones(len(self.graphs), np.bool_),
            as_ids(self.graphs.tolist()),
            self._columns("node"),
            self._columns("edge"),
            metadata=self._metadata(),
        )
        return without(table if self.options.directed else as_arc_list(table, True), faults)

    def _columns(self, prefix: str) -> dict[str, Column]:
        """Features that are written as whole numbers are codes, which OGB embeds."""
        columns: dict[str, Column] = {}
        for role, lines in self.lines.items():
            if role.startswith(prefix) and role != _EDGES and lines.text:
                values, stem = lines.numbers(), role[len(prefix) + 1 :]
                if re.search("[.eE]", self.first_lines[role]):
                    columns |= vector_columns(stem, values)
                    continue
                known = _MOLECULE_FEATURES.get(role, ()) if _MAPPING in self.lines else ()
                width = values.shape[1]
                names = known if len(known) == width else numbered(stem, width)
                columns |= zip(
                    (f"{name}_code" for name in names), map(categories, values.T), strict=True
                )
        return columns

    def _metadata(self) -> dict[str, Categories]:
        metadata = dict(self.splits)
        if lines := self.lines.get(_LABELS):
            rows = lines.span.text().split("\n")[: len(self.graphs)]
            width = len(re.split("[,;\t]", self.first_lines[_LABELS]))
            rows = [re.sub("[;\t]", ",", row) for row in rows]
            metadata |= _cell_columns(numbered("class", width), rows)
        if lines := self.lines.get(_MAPPING):
            names = distinct_names(Dialect(",").cells(self.first_lines[_MAPPING]), metadata)
            metadata |= _cell_columns(names, lines.text.split("\n")[not lines.before : -1])
        return metadata


def _cell_columns(names: list[str], lines: list[str]) -> dict[str, Categories]:
    rows = [cells + [""] * (len(names) - len(cells)) for cells in map(Dialect(",").cells, lines)]
    return {
        name: Categories.of(
            None if row[at].strip() in ("", "nan") else row[at].strip() for row in rows
        )
        for at, name in enumerate(names)
    }
