"""GraphML and node-link JSON, a graph at a time."""

import json
import re
import shutil
from collections.abc import Iterable
from itertools import chain
from tempfile import TemporaryFile
from typing import IO, Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from gq_dist.errors import InputError
from gq_dist.formats.writing.records import Record, Values

_GRAPHML_START = (
    b'<?xml version="1.0" encoding="UTF-8"?>\n'
    b'<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
)
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_Keys = dict[tuple[str, str, str], str]  # from the element, the name and the type to the key's id


def write_graphml(records: Iterable[Record], file: IO[bytes]) -> None:
    """The keys come first and are known last, so the graphs wait in a temporary file."""
    keys: _Keys = {}
    with TemporaryFile() as graphs:
        for record in records:
            graphs.write(_xml(_graph_element(record, keys), f"Graph {record.id}"))
        file.write(_GRAPHML_START)
        for (owner, name, kind), key in keys.items():
            described = {"id": key, "for": owner, "attr.name": name, "attr.type": kind}
            file.write(_xml(Element("key", described), f"The name {name!r}"))
        graphs.seek(0)
        shutil.copyfileobj(graphs, file)
    file.write(b"</graphml>\n")


def _graph_element(record: Record, keys: _Keys) -> Element:
    def add_values(element: Element, values: Values) -> None:
        for name, value in values.items():
            kind = "double" if isinstance(value, float) else "string"  # GraphML has no vectors
            key = keys.setdefault((element.tag, name, kind), f"d{len(keys)}")
            SubElement(element, "data", key=key).text = str(value)

    direction = "directed" if record.directed else "undirected"
    graph = Element("graph", id=record.id, edgedefault=direction)
    add_values(graph, _about(record))
    names = record.names or list(map(str, range(len(record.vertices))))
    for name, values in zip(names, record.vertices, strict=True):
        add_values(SubElement(graph, "node", id=name), values)
    for i, j, values in record.edges:
        add_values(SubElement(graph, "edge", source=names[i], target=names[j]), values)
    return graph


def _xml(element: Element, what: str) -> bytes:
    indent(element, " ")
    text = tostring(element, "unicode")
    if bad := _NOT_XML.search(text):
        raise InputError(f"{what} holds the character {bad[0]!r}, which XML cannot; use .json.")
    return f"{text}\n".encode()


def write_json(records: Iterable[Record], file: IO[bytes]) -> None:
    """One graph is an object, as networkx expects, and several are an array."""
    texts = map(_node_link, records)
    first, second = next(texts), next(texts, None)
    if second is None:
        file.write(first + b"\n")
        return
    file.write(b"[\n" + first)
    for text in chain([second], texts):
        file.write(b",\n" + text)
    file.write(b"\n]\n")


def write_json_lines(records: Iterable[Record], file: IO[bytes]) -> None:
    for record in records:
        file.write(_node_link(record) + b"\n")


def _node_link(record: Record) -> bytes:
    names: Any = record.names or range(len(record.vertices))
    pairs = {(i, j) if record.directed or i < j else (j, i) for i, j, _ in record.edges}
    document = {
        "directed": record.directed,
        "multigraph": len(pairs) < len(record.edges),
        "graph": _about(record),
        "nodes": [_beside({"id": n}, v) for n, v in zip(names, record.vertices, strict=True)],
        "edges": [
            _beside({"source": names[i], "target": names[j]}, values)
            for i, j, values in record.edges
        ],
    }
    return json.dumps(document).encode()


def _about(record: Record) -> Values:
    return _beside({"id": record.id}, {name: v for name, v in record.metadata.items() if v})


def _beside(structure: Values, values: Values) -> Values:
    """An attribute that has the name of a key of the format gets an underscore."""
    joined = dict(structure)
    for name, value in values.items():
        while name in joined:
            name += "_"
        joined[name] = value
    return joined
