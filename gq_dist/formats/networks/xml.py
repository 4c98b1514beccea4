"""XML documents of `<graph>` elements: cut between graphs, and parsed without entities."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from xml.parsers import expat

from gq_dist.errors import InputError
from gq_dist.formats.interface import BadRecord, too_large
from gq_dist.formats.networks.records import MAX_NESTING, TOO_DEEP, Network
from gq_dist.formats.networks.source import Entry, attempt
from gq_dist.formats.spans import Span, blocks, count_lines
from gq_dist.graphs.limits import MAX_ORDER

# Given the root element and its namespace, the function that reads one of its graphs.
Reader = Callable[[Element, str], Callable[[Element], Network]]

_GRAPH_TAG = re.compile(
    rb"""<(?:(/?)graph(?=[\s/>])(?:[^>"']|"[^"]*"|'[^']*')*+>"""
    rb"|!--.*?(?:-->|\Z)|!\[CDATA\[.*?(?:]]>|\Z))",
    re.DOTALL,
)
_NODE_TAG = re.compile(rb"<node[\s>]")
_WORTH_COUNTING = 1 << 23  # bytes of a graph whose order is checked before it is parsed
_ENDS_EARLY = [
    expat.errors.codes[message]
    for message in (
        expat.errors.XML_ERROR_NO_ELEMENTS,
        expat.errors.XML_ERROR_UNCLOSED_TOKEN,
        expat.errors.XML_ERROR_PARTIAL_CHAR,
        expat.errors.XML_ERROR_UNCLOSED_CDATA_SECTION,
    )
]


def _graph_ranges(data: bytes) -> Iterator[tuple[int, int]]:
    """Where each graph that is not within another starts and stops."""
    depth = start = 0
    for tag in _GRAPH_TAG.finditer(data):
        if tag[1] == b"":
            start = start if depth else tag.start()
            depth += not tag[0].endswith(b"/>")
        elif tag[1] and depth:
            depth -= 1
        else:
            continue
        if not depth:
            yield start, tag.end()


def graph_start(data: bytes, position: int) -> int | None:
    """Cutting before a graph, and never before the first, leaves no span without one."""
    ranges = _graph_ranges(data)
    next(ranges, None)
    return next((start for start, _ in ranges if start >= position), None)


class _RootReached(Exception):
    pass


def _root_name(data: bytes, label: str) -> str:
    """Reads no further than the root's tag, before which any entity would be declared."""

    def refuse(*_: Any) -> None:
        raise InputError(
            f"{label} declares XML entities or default attributes, which gq does not expand. "
            "Remove its <!DOCTYPE>."
        )

    def check_default(element: str, name: str, kind: str, default: str | None, _: int) -> None:
        if default is not None:
            refuse()

    def stop(name: str, _: Any) -> None:
        raise _RootReached(name)

    parser = expat.ParserCreate()
    parser.EntityDeclHandler, parser.StartElementHandler = refuse, stop
    parser.AttlistDeclHandler = check_default
    try:
        with suppress(expat.ExpatError):  # which parsing the whole will report
            parser.Parse(data, True)
    except _RootReached as reached:
        return reached.args[0]
    return ""


def root_element(data: bytes, label: str) -> Element:
    try:
        _root_name(data, label)
        return ElementTree.fromstring(data)
    except InputError:
        raise
    except (LookupError, ValueError) as error:  # an encoding that expat lacks
        raise InputError(f"Cannot read {label}: {error}. Save it as UTF-8.") from None


def entries(span: Span, data: bytes, root_name: str, reader: Reader) -> list[Entry]:
    alone = span.whole and data.count(b"<graph ") + data.count(b"<graph>") <= 1
    ranges = [] if alone and len(data) < _WORTH_COUNTING else list(_graph_ranges(data))
    lines = _lines(data, [start for start, _ in ranges], span.first_line)
    data, giants = _without_giants(data, ranges)
    before = _prologue(span) if span.start else b""
    try:
        root = root_element(_completed(before + data, span), span.file.label)
        name = root.tag.rpartition("}")[2]
        if name != root_name:
            raise BadRecord(f"its root element is <{name:.40}>, not <{root_name}>")
        namespace = root.tag.removesuffix(name)
        read = reader(root, namespace)
    except ElementTree.ParseError as error:
        return [_malformed(error, span, span.first_line - 1 - count_lines(before), alone)]
    except BadRecord as fault:
        if not alone:
            raise InputError(f"{span.file.label}: {fault}.") from None
        return [(None, fault)]
    graphs = root.findall(f"{namespace}graph")
    found = [giants.get(at) or attempt(read, graph) for at, graph in enumerate(graphs)]
    if span.whole and len(found) <= 1:
        return [(None, found[0] if found else BadRecord("it has no <graph> element"))]
    return list(zip(lines if len(lines) == len(found) else [1] * len(found), found, strict=True))


def _completed(data: bytes, span: Span) -> bytes:
    if data[:1].isspace():  # nothing may stand before the declaration
        data = data.lstrip()
    return data if span.last else data + f"</{_root_name(data, span.file.label)}>".encode()


def _prologue(span: Span) -> bytes:
    """What stands before the file's first graph."""
    data = b""
    for block in blocks(span.file):
        data += block
        for tag in _GRAPH_TAG.finditer(data):
            if tag[1] == b"":
                return data[: tag.start()]
    raise InputError(f"{span.file.label} changed while it was being read.")


def _lines(data: bytes, starts: list[int], line: int) -> list[int]:
    before = zip([0, *starts], starts, strict=False)
    return [line := line + count_lines(data[a:b]) for a, b in before]


def _without_giants(
    data: bytes, ranges: list[tuple[int, int]]
) -> tuple[bytes, dict[int, BadRecord]]:
    giants = {}
    for at, (start, stop) in reversed(list(enumerate(ranges))):
        if stop - start >= _WORTH_COUNTING:
            order = sum(1 for _ in _NODE_TAG.finditer(data, start, stop))
            if order > MAX_ORDER:
                giants[at] = BadRecord(too_large(order))
                data = data[:start] + b"<graph/>" + data[stop:]
    return data, giants


def _malformed(error: ElementTree.ParseError, span: Span, shift: int, alone: bool) -> Entry:
    """A damaged file of one graph is one bad record. In a longer one, the loss is unknown."""
    line, cause = error.position[0] + shift, expat.ErrorString(error.code)
    if error.code in _ENDS_EARLY:
        if not alone:
            raise span.truncated("its XML is not closed")
        return line, BadRecord("its XML is not closed, so the file seems to be truncated")
    if not alone:
        raise InputError(f"{span.place(line)}: it is not well-formed XML ({cause}).")
    return line, BadRecord(f"it is not well-formed XML ({cause})")


def nested(element: Element, path: str) -> list[Element]:
    """The element and those that `path` leads to, again and again."""
    found, level = [element], [element]
    for _ in range(MAX_NESTING):
        if not (level := [inner for outer in level for inner in outer.iterfind(path)]):
            return found
        found += level
    raise BadRecord(TOO_DEEP)


def holds_nested(element: Element, tag: str) -> bool:
    """Quickly, whether more than one element has this tag."""
    found = element.iter(tag)
    next(found, None)
    return next(found, None) is not None
