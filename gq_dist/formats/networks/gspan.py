"""gSpan's lines: `t # id`, then `v id label` and `e source target label`."""

import re
from collections.abc import Sequence

from gq_dist.errors import InputError
from gq_dist.formats.interface import BadRecord, too_large
from gq_dist.formats.networks.records import Network, Values
from gq_dist.formats.networks.source import Entry, Syntax, attempt
from gq_dist.formats.spans import Span, ending_with
from gq_dist.graphs.limits import MAX_ORDER

_PIECE_BYTES = 1 << 20
_END_MARK = "-1"
_Rows = list[list[str]]


def _entries(span: Span, data: bytes) -> list[Entry]:
    text = span.text(data)
    if len(text) > 2 * _PIECE_BYTES:  # then its last graph is a long one
        start = max(text.rfind("\nt "), text.rfind("\nt\t")) + 1
        if (order := text.count("\nv ", start)) > MAX_ORDER:
            giant = span.first_line + text.count("\n", 0, start), BadRecord(too_large(order))
            return [*_graphs(span, text[:start]), giant]
    return _graphs(span, text)


def _graphs(span: Span, text: str) -> list[Entry]:
    lines = text.split("\n")
    graphs: list[tuple[int, _Rows]] = []
    for number, words in enumerate(map(str.split, lines), span.first_line):
        if not words or words[0][0] in "#%":
            continue
        if words[0] == "t":
            graphs.append((number, rows := []))
        elif graphs:
            pass
        elif words[0] in ("v", "e"):
            raise InputError(f"{span.place(number)}: a gSpan graph must start with 't # ID'.")
        else:
            continue  # a title
        rows.append(words)
    if graphs and lines[-1].strip():
        _check_unended(span, graphs)
    return [
        (line, attempt(_graph, rows))
        for line, rows in graphs
        if len(rows) > 1 or _heading(rows[0])[:1] != [_END_MARK]
    ]


def _check_unended(span: Span, graphs: list[tuple[int, _Rows]]) -> None:
    *earlier, last = (row for _, rows in graphs[-20:] for row in rows)
    if len(last) < min((len(row) for row in earlier if row[0] == last[0]), default=0):
        raise span.truncated("its last line is not ended, and is shorter than its like")


def _heading(words: list[str]) -> list[str]:
    return " ".join(words[1:]).lstrip("#").split()


def _graph(rows: _Rows) -> Network:
    vertices, edges = [], []
    heading = _heading(rows[0])
    metadata = _heading_notes(heading[1:])
    for words in rows[1:]:
        if words[0] == "e" and len(words) > 2:
            edges.append((words[1], words[2], _labels(words, 3)))
        elif words[0] == "v" and len(words) > 1:
            vertices.append((words[1], _labels(words, 2)))
        elif words[0] in ("x", "x:") or words[0].startswith(("Support", "where", "--")):
            continue  # where a mined pattern occurs
        else:
            raise BadRecord(f"{' '.join(words)!r:.60} is neither a vertex nor an edge")
    found = Network.of(vertices, edges, False).without_repeats()
    found.id, found.metadata = heading[0] if heading else "", metadata
    return found


def _heading_notes(words: Sequence[str]) -> dict[str, str]:
    if len(words) == 2 and words[0] == "*":
        return {"support": words[1]}
    return {
        name: text
        for name, text in zip(("class", "note"), (*words[:1], " ".join(words[1:])), strict=False)
        if text
    }


def _labels(words: list[str], start: int) -> Values:
    if len(words) == start + 1:
        return {"label": words[start]}
    return {"label": " ".join(words[start:]) or None}


_boundary = ending_with(re.compile(rb"[\r\n](?=t[ \t])"))
open_files = Syntax("gSpan", _entries, _boundary, piece_bytes=_PIECE_BYTES).source
