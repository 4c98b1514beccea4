"""GML, which networkx parses once two habits of other writers are made good."""

import re
from typing import Any

import networkx as nx

from gq_dist.formats.interface import BadRecord, check_order
from gq_dist.formats.networks.records import Network, Values, flattened, notes
from gq_dist.formats.networks.source import Entry, Syntax, attempt
from gq_dist.formats.spans import Span

_SKIPPED = r'"[^"]*"|#[^\n]*'
_GRAPH = re.compile(rf"{_SKIPPED}|\b(graph\s*\[)")
_NODE = re.compile(r"\bnode\s*\[")
# networkx would take 1e-05 for the number 1 and an attribute "e", and fails on some long strings.
_TO_MEND = re.compile(r'"[^"]*"|#[^\n]*|(?<![\w.])(\d+)(?=[eE][-+]?\d)')
_MAY_NEED_MENDING = re.compile(r'\s[-+]?\d+[eE][-+]?\d|^[^"\n]*"[^"\n]*$', re.MULTILINE).search
_CONFUSED = TypeError, AttributeError, IndexError, ValueError  # from lists where values belong


def _entries(span: Span, data: bytes) -> list[Entry]:
    text = span.text(data)
    starts = [found.start() for found in _GRAPH.finditer(text) if found[1]]
    if span.whole and len(starts) <= 1:
        return [(None, attempt(_graph, text))]
    if span.last and text.count("[") > text.count("]") and not text.rstrip().endswith("\n]"):
        raise span.truncated("its last graph is not closed")
    entries: list[Entry] = []
    line = span.first_line
    for before, start, stop in zip([0, *starts], starts, [*starts[1:], None], strict=False):
        line += text.count("\n", before, start)
        entries.append((line, attempt(_graph, text[start:stop])))
    return entries


def _graph_start(data: bytes, position: int) -> int | None:
    starts = (found.start() for found in re.finditer(rb"(?m)^graph\s*\[", data))
    next(starts, None)
    return next((start for start in starts if start >= position), None)


def _graph(text: str) -> Network:
    if len(text) > 1 << 20:
        check_order(sum(1 for _ in _NODE.finditer(text)))
    try:
        graph = nx.parse_gml(_mended(text), label=None)
    except (nx.NetworkXError, *_CONFUSED) as error:
        cause = "the file seems to be truncated" if "found EOF" in str(error) else "it is not GML"
        raise BadRecord(f"{cause}: {str(error).splitlines()[0]:.200}") from None
    found = Network.of(
        [(name, _values(values)) for name, values in graph.nodes(data=True)],
        [(source, target, _values(values)) for source, target, values in graph.edges(data=True)],
        graph.is_directed(),
    )
    _name_by_labels(found)
    found.id = str(graph.graph.pop("id", ""))
    found.metadata = notes(graph.graph)
    return found


def _mended(text: str) -> str:
    """Parallel edges are allowed whether or not the file announces them."""
    if _MAY_NEED_MENDING(text):
        text = _TO_MEND.sub(lambda m: f"{m[1]}.0" if m[1] else m[0].replace("\n", " "), text)
    end = next((found.end() for found in _GRAPH.finditer(text) if found[1]), 0)
    return f"{text[:end]} multigraph 1 {text[end:]}" if end else text


def _values(given: dict[str, Any]) -> Values:
    return {
        name: value.strip() or None if type(value) is str else value
        for name, value in flattened(given).items()
        if value == value  # not NaN
    }


def _name_by_labels(graph: Network) -> None:
    """GML's ids are mere numbers, so labels that tell the vertices apart are their names."""
    labels = [values.get("label") for values in graph.vertices]
    if all(type(label) is str for label in labels) and len(set(labels)) == len(labels):
        graph.names = list(map(str, labels))


open_files = Syntax("GML", _entries, _graph_start, piece_bytes=1 << 20).source
