"""A graph as a file gives it, and many such as a table."""

import json
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np

from gq_dist.errors import InputError
from gq_dist.formats.interface import BadRecord, check_order
from gq_dist.graphs.convert.checks import as_ids
from gq_dist.graphs.convert.columns import as_text, columns_of, metadata_of
from gq_dist.graphs.naming import why_never_counted
from gq_dist.graphs.ragged import offsets_of
from gq_dist.graphs.table import Categories, GraphTable

MAX_NESTING = 100
TOO_DEEP = f"it is nested more than {MAX_NESTING} levels deep"
Values = dict[str, Any]

_JAVA_NAN = "\ufffd"  # as its DecimalFormat writes one
_USUAL_SHARE = 0.9


@dataclass(slots=True)
class Network:
    """`ends` holds two vertex numbers for each edge. A value of None is missing."""

    names: list[str]
    vertices: list[Values]
    ends: list[int]
    edges: list[Values]
    directed: bool
    id: str = ""
    metadata: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        vertices: Sequence[tuple[Any, Values]],
        edges: Sequence[tuple[Any, Any, Values]],
        directed: bool,
    ) -> "Network":
        check_order(len(vertices))
        number = {name: i for i, (name, _) in enumerate(vertices)}
        if None in number:
            raise BadRecord("a vertex has no id")
        if len(number) < len(vertices):
            [(name, _)] = Counter(name for name, _ in vertices).most_common(1)
            raise BadRecord(f"two vertices have the id {name!r:.60}")
        try:
            ends = [number[end] for source, target, _ in edges for end in (source, target)]
        except KeyError as error:
            if (end := error.args[0]) is None:
                raise BadRecord("an edge lacks its source or its target") from None
            raise BadRecord(f"an edge ends at {end!r:.60}, which is no vertex") from None
        values = [values for _, values in vertices]
        return cls(list(map(str, number)), values, ends, [edge[2] for edge in edges], directed)

    @classmethod
    def mixed(
        cls,
        vertices: Sequence[tuple[Any, Values]],
        edges: Sequence[tuple[Any, Any, Values]],
        one_way: Sequence[bool],
        by_default: bool,
    ) -> "Network":
        """Among directed edges, an undirected one is an arc each way."""
        if not (directed := any(one_way) if edges else by_default) or all(one_way):
            return cls.of(vertices, edges, directed)
        back = [
            (t, s, v) for (s, t, v), arc in zip(edges, one_way, strict=True) if not arc and s != t
        ]
        return cls.of(vertices, [*edges, *back], True)

    def without_repeats(self) -> "Network":
        """For a format without parallel edges: one that is repeated exactly counts once."""
        pairs = list(zip(self.ends[::2], self.ends[1::2], strict=True))
        keys = pairs if self.directed else [(s, t) if s < t else (t, s) for s, t in pairs]
        if len(set(keys)) < len(keys):
            rows = {(key, repr(self.edges[row])): row for row, key in reversed([*enumerate(keys)])}
            kept = sorted(rows.values())
            self.ends = [end for row in kept for end in pairs[row]]
            self.edges = [self.edges[row] for row in kept]
        return self


def number(text: str) -> float | str | None:
    """The value of an attribute that is declared a number. NaN is missing."""
    try:
        value = float(text)
    except ValueError:
        if not text.strip():
            return None
        raise BadRecord(f"{text.strip()!r:.60} is declared a number, but is none") from None
    if abs(value) >= 2**53 and text.strip().lstrip("-").isdigit():
        return text.strip()  # an identifier, which rounding would change
    return value if value == value else None


def truth(text: str) -> bool | None:
    if (word := text.strip().lower()) not in ("true", "false", "1", "0", ""):
        raise BadRecord(f"{word!r:.60} is declared a boolean, but is none")
    return word in ("true", "1") if word else None


def label(text: str) -> str | None:
    return None if (text := text.strip()) in ("", _JAVA_NAN) else text


def flattened(values: Mapping[str, Any], prefix: str = "", depth: int = 1) -> Values:
    """A mapping within a mapping gives attributes such as `load.peak`."""
    if depth > MAX_NESTING:
        raise BadRecord(TOO_DEEP)
    flat: Values = {}
    for name, value in values.items():
        if type(value) is dict and not why_never_counted(name):
            flat |= flattened(value, f"{prefix}{name}.", depth + 1)
        else:
            flat[prefix + name] = value
    return flat


def notes(values: Mapping[str, Any]) -> dict[str, str]:
    """A graph's own attributes, as far as they fit the cell of a table."""
    return {name: text for name, value in values.items() if (text := as_text(value).strip())}


def usable_table(graphs: Sequence[Network]) -> tuple[GraphTable, dict[int, str]]:
    """The table of the graphs whose values can be used, and why the others' cannot."""
    try:
        return _table(graphs), {}
    except InputError:
        faults = _mend_lists([graph.vertices for graph in graphs])
        faults |= _mend_lists([graph.edges for graph in graphs])
    for at, graph in enumerate(graphs):
        try:
            _table([graph])
        except InputError as error:
            faults.setdefault(at, str(error).rstrip("."))
    return _table([graph for at, graph in enumerate(graphs) if at not in faults]), faults


def _mend_lists(graphs: Sequence[list[Values]]) -> dict[int, str]:
    """Lists that are no vectors become text. A vector of an unusual length is a fault."""
    found: dict[str, list[tuple[int, Values, int]]] = {}
    for at, rows in enumerate(graphs):
        for row in rows:
            for name, value in row.items():
                if isinstance(value, list | tuple | dict):
                    found.setdefault(name, []).append((at, row, _width(value)))
    faults = {}
    for name, cells in found.items():
        [(usual, count)] = Counter(width for _, _, width in cells).most_common(1)
        for at, row, width in cells:
            if not usual or count < _USUAL_SHARE * len(cells):
                row[name] = json.dumps(row[name], ensure_ascii=False)
            elif width != usual:
                faults[at] = f"attribute {name!r} holds {row[name]!r:.60}, not {usual} number(s)"
    return faults


def _width(value: Iterable[Any]) -> int:
    kinds = list(map(type, value))
    return len(kinds) if set(kinds) <= {int, float, bool} else 0


def _table(graphs: Sequence[Network]) -> GraphTable:
    vertex_offsets = offsets_of([len(graph.names) for graph in graphs])
    edge_offsets = offsets_of([len(graph.edges) for graph in graphs])
    names = list(chain.from_iterable(graph.names for graph in graphs))
    ends = np.fromiter(chain.from_iterable(g.ends for g in graphs), np.int32).reshape(-1, 2)
    positions = list(map(str, range(int(np.diff(vertex_offsets).max(initial=0)))))
    named = any(graph.names != positions[: len(graph.names)] for graph in graphs)

    def edge_place(row: int) -> str:
        first = vertex_offsets[bisect_right(edge_offsets, row) - 1]
        return f"edge {tuple(names[first + end] for end in ends[row])!r}"

    return GraphTable(
        vertex_offsets,
        edge_offsets,
        ends,
        np.array([graph.directed for graph in graphs], np.bool_),
        as_ids(graph.id for graph in graphs),
        columns_of([v for g in graphs for v in g.vertices], lambda row: f"vertex {names[row]!r}"),
        columns_of([values for graph in graphs for values in graph.edges], edge_place),
        Categories.of(names) if named else None,
        metadata_of([graph.metadata for graph in graphs]),
    )
