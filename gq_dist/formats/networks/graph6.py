"""graph6, digraph6 and sparse6: one graph a line, six bits a character."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from gq_dist.formats.files import File
from gq_dist.formats.interface import BadRecord, Parsed, Rejected, check_order
from gq_dist.formats.options import ReadOptions
from gq_dist.formats.pieces import FileSource, Job, bundles
from gq_dist.formats.spans import Span, cut
from gq_dist.graphs.convert.checks import as_ids
from gq_dist.graphs.ragged import Integers, offsets_of
from gq_dist.graphs.table import GraphTable

_PIECE_BYTES = 1 << 18
_HEADER = re.compile(r">>(?:graph|sparse|digraph)6<<")
_IS_CODE = re.compile(r"[:&]?[?-~]+").fullmatch
_SPARSE, _DIRECTED = ":", "&"
_ZERO = ord("?")
_LONG = "~"


def open_files(files: Sequence[File], options: ReadOptions) -> FileSource:
    def jobs() -> Iterator[Job]:
        spans = (span for file in files for span in cut(file, options.encoding, _PIECE_BYTES))
        return bundles(map(Graph6Job, spans), _PIECE_BYTES)

    return FileSource(files, "graph6, ids from position", jobs, options.id_field)


@dataclass(frozen=True)
class Graph6Job:
    span: Span

    @property
    def size(self) -> int:
        return self.span.size

    def parse(self) -> Parsed:
        """Graphs of one kind and order are unpacked together."""
        lines = _HEADER.sub("", self.span.text()).split("\n")
        groups: defaultdict[tuple[str, int], list[tuple[int, str]]] = defaultdict(list)
        rejected, position = [], 0
        for number, line in enumerate(map(str.strip, lines)):
            if not line:
                continue
            try:
                kind, order, body = _split(line)
                groups[kind, order].append((position, body))
            except BadRecord as fault:
                if isinstance(fault, _TooShort) and number == len(lines) - 1:
                    raise self.span.truncated(f"its last line is not ended, and {fault}") from None
                rejected.append(
                    Rejected(self.span.place(self.span.first_line + number), str(fault))
                )
            position += 1
        tables = [_table(*key, [body for _, body in rows]) for key, rows in groups.items()]
        positions = np.array([at for rows in groups.values() for at, _ in rows], np.int64)
        table = GraphTable.concatenate(tables or [_table("", 0, [])])
        in_order = table.take(np.argsort(positions)) if len(tables) > 1 else table
        return Parsed(in_order, np.sort(positions), rejected)


class _TooShort(BadRecord):
    pass


def _split(line: str) -> tuple[str, int, str]:
    """The kind, the order, and the characters that hold the edges."""
    if not _IS_CODE(line):
        raise BadRecord(f"{line!r:.60} is not graph6, digraph6 or sparse6")
    kind = line[0] if line[0] < "?" else ""
    start = len(kind)
    if line[start] != _LONG:
        order, stop = ord(line[start]) - _ZERO, start + 1
    else:
        start, stop = (
            (start + 2, start + 8)
            if line[start + 1 : start + 2] == _LONG
            else (start + 1, start + 4)
        )
        if len(line) < stop:
            raise _TooShort("it stops within its number of vertices")
        order = sum((ord(c) - _ZERO) << 6 * at for at, c in enumerate(line[start:stop][::-1]))
        check_order(order)
    needed = ((order * order if kind else order * (order - 1) // 2) + 5) // 6
    if kind != _SPARSE and len(line) - stop != needed:
        fault = _TooShort if len(line) - stop < needed else BadRecord
        raise fault(f"it has {len(line):,} characters, but {order} vertices need {stop + needed:,}")
    return kind, order, line[stop:]


def _table(kind: str, order: int, bodies: list[str]) -> GraphTable:
    owner, ends = _sparse(order, bodies) if kind == _SPARSE else _dense(bool(kind), order, bodies)
    return GraphTable(
        np.arange(len(bodies) + 1, dtype=np.int64) * order,
        offsets_of(np.bincount(owner, minlength=len(bodies))),
        ends.astype(np.int32),
        np.full(len(bodies), kind == _DIRECTED),
        as_ids([""] * len(bodies)),
    )


def _dense(directed: bool, order: int, bodies: list[str]) -> tuple[Integers, Integers]:
    """The bits are the whole matrix by rows, or the upper triangle by columns."""
    cells = (
        np.indices((order, order)).reshape(2, -1) if directed else np.tril_indices(order, -1)[::-1]
    )
    width = (len(cells[0]) + 5) // 6
    codes = np.frombuffer("".join(bodies).encode(), np.uint8).reshape(len(bodies), width, 1) - _ZERO
    bits = np.unpackbits((codes << 2).astype(np.uint8), axis=2, count=6).reshape(
        len(bodies), 6 * width
    )
    owner, cell = np.nonzero(bits[:, : len(cells[0])])
    return owner, np.stack([cells[0][cell], cells[1][cell]], axis=1)


def _sparse(order: int, bodies: list[str]) -> tuple[Integers, Integers]:
    import networkx as nx

    start = f":~{''.join(chr(_ZERO + (order >> shift & 63)) for shift in (12, 6, 0))}"
    rows = [
        (owner, *edge)
        for owner, body in enumerate(bodies)
        for edge in nx.from_sparse6_bytes((start + body).encode()).edges()
    ]
    found = np.array(rows, np.int64).reshape(-1, 3)
    return found[:, 0], found[:, 1:]
