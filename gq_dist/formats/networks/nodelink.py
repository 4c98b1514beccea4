"""Node-link JSON: one graph, an array of graphs, or one graph a line."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np

from gq_dist.errors import InputError
from gq_dist.formats.files import File
from gq_dist.formats.interface import BadRecord, check_some_vertices
from gq_dist.formats.networks.records import TOO_DEEP, Network, Values, flattened, notes
from gq_dist.formats.networks.source import Entry, Syntax, attempt
from gq_dist.formats.options import ReadOptions
from gq_dist.formats.pieces import FileSource
from gq_dist.formats.spans import Span, line_end
from gq_dist.graphs.limits import MAX_ORDER

_DECODER = json.JSONDecoder(parse_constant=lambda name: None if name == "NaN" else float(name))
_BETWEEN = re.compile(r"[\s,\[\]]*")
_SEPARATOR = re.compile(r"[\s,]*")
_LIST = re.compile(r'"(nodes|vertices|edges|links)"\s*:\s*\[')
_WORTH_COUNTING = 1 << 22
_VERTICES = "nodes", "vertices"
_STRUCTURE = (*_VERTICES, "edges", "links", "adjacency", "directed", "multigraph", "graph")


def open_files(files: Sequence[File], options: ReadOptions) -> FileSource:
    lines = options.format == "jsonl" or files[0].suffix in (".jsonl", ".ndjson")
    return (_LINES if lines else _DOCUMENT).source(files, options)


def _line_entries(span: Span, data: bytes) -> list[Entry]:
    entries: list[Entry] = []
    lines = span.text(data).split("\n")
    for number, line in enumerate(lines, span.first_line):
        if not line.strip():
            continue
        if giant := _giant(line):
            entries.append((number, giant))
            continue
        try:
            entries.append((number, attempt(_graph, _DECODER.decode(line))))
        except (ValueError, RecursionError) as error:
            if number == span.first_line + len(lines) - 1 and _ends_early(error, line):
                raise span.truncated("its last line stops within a graph") from None
            entries.append((number, _not_json(error)))
    return entries


def _document_entries(span: Span, data: bytes) -> list[Entry]:
    text = span.text(data)
    in_array = text.lstrip()[:1] in ("[", ",", "]")
    if in_array and span.last and not text.rstrip().endswith("]"):
        raise span.truncated("its array is not closed")
    if span.whole and not in_array and (giant := _giant(text)):
        return [(None, giant)]
    entries: list[Entry] = []
    line, counted, at = span.first_line, 0, 0
    while (at := _BETWEEN.match(text, at).end()) < len(text):  # type: ignore[union-attr]
        line, counted = line + text.count("\n", counted, at), at
        try:
            value, at = _DECODER.raw_decode(text, at)
        except (ValueError, RecursionError) as error:
            line = span.first_line - 1 + getattr(error, "lineno", 1)
            if span.whole and not entries and not in_array:
                return [(line, _not_json(error, text))]
            raise InputError(f"{span.place(line)}: {_not_json(error, text)}.") from None
        wrapped = value.get("graphs") if type(value) is dict else None
        in_array |= type(wrapped) is list
        entries += [
            (line, attempt(_graph, g)) for g in (wrapped if type(wrapped) is list else [value])
        ]
    if span.whole and not in_array and len(entries) <= 1:
        return [(None, entries[0][1] if entries else BadRecord("it is empty"))]
    return entries


def _giant(text: str) -> BadRecord | None:
    """Whether the start of a long text's lists shows it to be one graph that is too large."""
    lists = list(islice(_LIST.finditer(text), 3)) if len(text) > _WORTH_COUNTING else []
    if len(lists) > len({found[1] in _VERTICES for found in lists}):  # of several graphs
        return None
    for found in lists:
        items = list(islice(_items_at(text, found.end()), 8 * MAX_ORDER))
        try:
            ends = items if found[1] in _VERTICES else {e for i in items for e in _edge(i)[:2]}
            check_some_vertices(len(ends))
        except BadRecord as fault:
            return fault
    return None


def _items_at(text: str, at: int) -> Iterator[Any]:
    with suppress(ValueError, RecursionError):  # which is also how a list ends
        while True:
            item, at = _DECODER.raw_decode(text, _SEPARATOR.match(text, at).end())  # type: ignore[union-attr]
            yield item


def _ends_early(error: Exception, text: str) -> bool:
    return isinstance(error, json.JSONDecodeError) and (
        error.msg.startswith("Unterminated") or not re.search(r"[,:\]}]", text[error.pos :])
    )


def _not_json(error: Exception, text: str | None = None) -> BadRecord:
    if isinstance(error, RecursionError):
        return BadRecord(TOO_DEEP)
    if text is not None and _ends_early(error, text):
        return BadRecord("its JSON is not closed, so the file seems to be truncated")
    return BadRecord(f"it is not valid JSON ({getattr(error, 'msg', error)})")


def _object_end(data: bytes, position: int) -> int | None:
    """The end of an object that is within no other, if a further one follows."""
    if b"\\" in data:
        data = data.replace(b"\\\\", b"  ").replace(b'\\"', b"  ")
    codes = np.frombuffer(data, np.uint8)
    braces = np.flatnonzero((codes == ord("{")) | (codes == ord("}")))
    braces = braces[np.searchsorted(np.flatnonzero(codes == ord('"')), braces) % 2 == 0]
    depths = np.cumsum(np.where(codes[braces] == ord("{"), 1, -1))
    ends = braces[:-1][depths[:-1] == 0] + 1
    return next(iter(ends[ends >= position][:1].tolist()), None)


def _graph(data: Any) -> Network:
    if type(data) is not dict:
        raise BadRecord(f"it holds {data!r:.40}, not a node-link object")
    own = data.get("graph")
    if type(own) is dict and "nodes" in own and "nodes" not in data:  # the JSON Graph Format
        return _graph({"directed": True} | own)
    nodes, links = _items(data, *_VERTICES), _items(data, "edges", "links")
    if "adjacency" in data:
        raise BadRecord("it is in networkx's adjacency form; write it with node_link_data")
    if nodes is None and links is None:
        raise BadRecord('it has no "nodes" and no "edges", so it is no node-link object')
    vertices = [_vertex(node, at) for at, node in enumerate(nodes or ())]
    edges = list(map(_edge, links or ()))
    if nodes is None:
        vertices = [(name, {}) for name in {end: None for edge in edges for end in edge[:2]}]
    for key in ("features", "labels"):  # as graph2vec's files give the vertices' values
        if type(given := data.get(key)) is dict:
            for name, values in vertices:
                values.setdefault(key, given.get(str(name)))
    directed = data.get("directed") in (True, "true", "True")
    found = Network.of(vertices, _resolved(edges, vertices), directed)
    others = {name: value for name, value in data.items() if name not in _STRUCTURE}
    found.metadata = notes(others | (own if type(own) is dict else {}))
    return found.without_repeats() if data.get("multigraph") is False else found


def _items(data: dict[str, Any], *names: str) -> list[Any] | None:
    found = next((data[name] for name in names if data.get(name) is not None), None)
    if type(found) is dict and all(type(values) is dict for values in found.values()):
        return [{"id": name} | values for name, values in found.items()]
    if found is not None and type(found) is not list:
        raise BadRecord(f"its {names[0]} are {found!r:.40}, not a list")
    return found


def _vertex(node: Any, position: int) -> tuple[Any, Values]:
    if type(node) is not dict:
        return _name(node), {}
    name = node.pop("id") if "id" in node else node.pop("name", position)
    return _name(name), _values(node)


def _edge(link: Any) -> tuple[Any, Any, Values]:
    if type(link) is dict:
        source, target = ("source", "target") if "source" in link else ("from", "to")
        return _name(link.pop(source, None)), _name(link.pop(target, None)), _values(link)
    if type(link) is not list or len(link) not in (2, 3):
        raise BadRecord(f"{link!r:.40} is not an edge")
    values = {} if len(link) == 2 else link[2] if type(link[2]) is dict else {"weight": link[2]}
    return _name(link[0]), _name(link[1]), _values(values)


def _name(value: Any) -> Any:
    if type(value) is float and value.is_integer():
        return int(value)
    return json.dumps(value) if type(value) in (list, dict) else value


def _values(given: Values) -> Values:
    return flattened(given) if dict in map(type, given.values()) else given


def _resolved(
    edges: list[tuple[Any, Any, Values]], vertices: list[tuple[Any, Values]]
) -> list[tuple[Any, Any, Values]]:
    """Older d3 files give ends as positions, and some writers quote ids in one place only."""
    if not edges or not vertices or type(edges[0][0]) is type(vertices[0][0]):
        return edges
    names = [name for name, _ in vertices]
    lookup: dict[Any, Any] = {str(name): name for name in names}
    ends = {end for edge in edges for end in edge[:2]}
    if ends <= set(names):
        return edges
    if all(type(end) is int for end in ends) and not any(text.isdigit() for text in lookup):
        lookup = {str(position): name for position, name in enumerate(names)}
    return [(lookup.get(str(s), s), lookup.get(str(t), t), values) for s, t, values in edges]


_LINES = Syntax("JSON Lines", _line_entries, line_end)
_DOCUMENT = Syntax("node-link JSON", _document_entries, _object_end)
