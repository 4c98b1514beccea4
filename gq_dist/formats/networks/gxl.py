"""GXL graphs, with the classes and splits that the IAM database keeps in CXL files."""

import posixpath
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from gq_dist.errors import InputError
from gq_dist.formats.files import File
from gq_dist.formats.interface import BadRecord
from gq_dist.formats.networks import xml
from gq_dist.formats.networks.records import (
    MAX_NESTING,
    TOO_DEEP,
    Network,
    Values,
    label,
    notes,
    number,
    truth,
)
from gq_dist.formats.networks.source import Syntax
from gq_dist.formats.options import ReadOptions
from gq_dist.formats.pieces import FileSource

_NUMBERS = ("int", "integer", "long", "float", "double")
_CONVERTERS: dict[str, Callable[[str], Any]] = {
    spelling: convert
    for names, convert in ((_NUMBERS, number), (("bool", "boolean"), truth))
    for name in names
    for spelling in (name, name.title())
}
_SPLITS = ("train", "valid", "test")  # a graph that several list belongs to the first


def open_files(files: Sequence[File], options: ReadOptions) -> FileSource:
    """With no graph files given, the lists say which to read."""
    lists = [file for file in files if file.suffix == ".cxl"]
    graphs = [file for file in files if file.suffix != ".cxl"]
    if graphs:
        noted: dict[str, dict[str, str]] = {}
        for listed in sorted(lists, key=_precedence):
            for name, note in _listed(listed):
                noted.setdefault(posixpath.join(posixpath.dirname(listed.name), name), note)
        graph_notes = [noted.get(file.plain_name, {}) for file in graphs]
    else:
        named = [(_beside(each, name), note) for each in lists for name, note in _listed(each)]
        graphs, graph_notes = [file for file, _ in named], [note for _, note in named]
    source = _SYNTAX.source(graphs, options, graph_notes)
    how = source.how + (f", classes from {len(lists)} CXL file(s)" if lists else "")
    return replace(source, inputs=[*files, *graphs] if files == lists else files, how=how)


def _precedence(listed: File) -> int:
    stem = listed.stem.lower()
    return next((at for at, split in enumerate(_SPLITS) if stem.startswith(split)), len(_SPLITS))


def _listed(file: File) -> list[tuple[str, dict[str, str]]]:
    try:
        root = xml.root_element(file.read(), file.label)
    except ParseError as error:
        raise InputError(f"{file.label} is truncated or is not well-formed XML: {error}.") from None
    split = re.sub("^validation$", "valid", file.stem)
    return [
        (name.strip(), {"class": entry.get("class", "").strip(), "split": split})
        for entry in root.iter()
        if (name := entry.get("file"))
    ]


def _beside(listed: File, name: str) -> File:
    if name.startswith("/") or ".." in re.split(r"[/\\]", name) or ":" in name:
        raise InputError(f"{listed.label} lists {name!r:.80}, which is outside its folder.")
    if listed.member or not (path := listed.path.parent / name).is_file():
        raise InputError(f"{listed.label} lists {name!r:.80}, which is not beside it.")
    return File.at(path, name, name)


def _reader(root: Element, namespace: str) -> Callable[[Element], Network]:
    if namespace:
        for element in root.iter():
            element.tag = element.tag.removeprefix(namespace)
        for graph in root.findall("graph"):
            graph.tag = f"{namespace}graph"
    return _graph


def _graph(graph: Element) -> Network:
    if graph.find("rel") is not None:
        raise BadRecord("it has a hyperedge")
    levels = xml.nested(graph, "*/graph") if xml.holds_nested(graph, "graph") else [graph]
    nodes = [node for level in levels for node in level.findall("node")]
    edges = [edge for level in levels for edge in level.findall("edge")]
    directed = not graph.get("edgemode", "directed").endswith("undirected")
    found = Network.mixed(
        [(node.get("id"), _values(node)) for node in nodes],
        [(edge.get("from"), edge.get("to"), _values(edge)) for edge in edges],
        [edge.get("isdirected", "true" if directed else "") == "true" for edge in edges],
        directed,
    )
    found.id = graph.get("id", "")
    found.metadata = notes(
        {a.get("name", ""): "".join(a.itertext()) for a in graph.findall("attr")}
    )
    return found


def _values(owner: Element) -> Values:
    return {
        attribute.get("name", ""): _value(attribute[-1])
        for attribute in owner.findall("attr")
        if len(attribute)
    }


def _value(element: Element, depth: int = 0) -> Any:
    if depth > MAX_NESTING:
        raise BadRecord(TOO_DEEP)
    if len(element):  # a sequence, a tuple, a set or a bag
        return [_value(item, depth + 1) for item in element]
    return _CONVERTERS.get(element.tag, label)(element.text or "")


_SYNTAX = Syntax(
    "GXL", partial(xml.entries, root_name="gxl", reader=_reader), xml.graph_start, True
)
