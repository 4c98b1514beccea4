"""Whether a column holds text or numbers, which a file may not say and a piece cannot know."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Literal

import numpy as np

from gq_dist.errors import InputError
from gq_dist.graphs.convert.checks import check_count
from gq_dist.graphs.limits import MAX_ATTRIBUTE_WIDTH, MAX_MAGNITUDE
from gq_dist.graphs.naming import names_a_category, why_never_counted
from gq_dist.graphs.table import (
    DOMAINS,
    Categories,
    Column,
    Domain,
    GraphTable,
    Numbers,
    Origin,
    number_label,
    vector_label,
    width_error,
)

# A number of components; or text that is only words for "missing", or only class codes, or other.
Kind = int | Literal["blank", "codes", "text"]
Kinds = Mapping[tuple[Domain, str], Kind]

MISSING = frozenset(
    {"NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "null", "NULL", "None", "?", "-", "."}
    | {"\ufffd"}  # which is how older releases of Java print NaN
)
# Not 007, 1E50 or a serial number too long for a float, whose spelling is their meaning.
_NUMBER = (
    r"[+-]?(?:(?:(?:0|[1-9]\d*)\.\d*|\.\d+)(?:[eE][+-]?\d+)?"
    r"|(?:0|[1-9]\d{0,14})(?:e[+-]?\d+|E[+-]\d+)?)"
)
is_number = re.compile(_NUMBER, re.ASCII).fullmatch
_LEADING_ZEROS = re.compile(r"^([+-]?)0+(?=\d)")
_is_vector = re.compile(rf"[(\[] *{_NUMBER}(?:(?:, *| +){_NUMBER})* *[)\]]", re.ASCII).fullmatch


def typed(table: GraphTable) -> GraphTable:
    """The table with numbers that were stored as text as numbers, and with its labels trimmed."""
    return with_kinds(table)[0] if table.origin == "network" else table


def with_kinds(table: GraphTable, settled: Kinds | None = None) -> tuple[GraphTable, Kinds]:
    """Also each column's kind: the one that it has here, or the one `settled` for all pieces."""
    kinds: dict[tuple[Domain, str], Kind] = {}
    columns: dict[Domain, dict[str, Column]] = {domain: {} for domain in DOMAINS}
    for domain in DOMAINS:
        for name, column in table.columns(domain).items():
            kind = None if settled is None else settled[domain, name]
            kinds[domain, name], columns[domain][name] = converted(name, column, kind, table.origin)
    return replace(table, vertex_columns=columns["vertex"], edge_columns=columns["edge"]), kinds


def converted(name: str, column: Column, kind: Kind | None, origin: Origin) -> tuple[Kind, Column]:
    """A column as the kind asked for, or else as the kind that its own values have."""
    if not isinstance(column, Categories):
        width = column.shape[1]
        if isinstance(kind, str):
            return kind, Categories.of_column(column)
        # Only tensors may differ in width: their channels are named by position.
        if kind and kind > width:
            return kind, np.pad(column, [(0, 0), (0, kind - width)])
        return width, column
    if origin != "network" or why_never_counted(name):
        return "text", column
    column = _relabelled(column.used(), str.strip)
    if not kind and MISSING.issuperset(column.labels):
        return "blank", column
    numbers = None if kind == "text" else as_numbers(column, kind if isinstance(kind, int) else 1)
    if numbers is None or kind == "blank":
        return kind or "text", _relabelled(column, _plain_label)
    if kind == "codes" or (not kind and names_a_category(name) and _are_codes(numbers)):
        return "codes", Categories.of_column(numbers)
    return numbers.shape[1], numbers


def common_kinds(ours: Kinds, theirs: Kinds, origin: Origin) -> Kinds:
    """The kinds of the columns of two pieces together."""
    kinds = dict(ours)
    for key, kind in theirs.items():
        own = kinds.get(key, kind)
        kinds[key] = max(own, kind) if origin == "tensor" else _common_kind(key[1], own, kind)
    return kinds


def _common_kind(name: str, ours: Kind, theirs: Kind) -> Kind:
    if "text" in (ours, theirs):
        return "text"
    if "blank" in (ours, theirs) or ours == theirs:
        return theirs if ours == "blank" else ours
    widths = [kind if isinstance(kind, int) else 1 for kind in (ours, theirs)]
    if widths != [1, 1]:
        raise width_error(name, *widths)
    return 1


def as_numbers(column: Categories, width: int = 1) -> Numbers | None:
    """The numbers or vectors that all labels spell. `width` serves if all of them are missing."""
    known = [code for code, label in enumerate(column.labels) if label not in MISSING]
    texts = [column.labels[code] for code in known]
    for text in (t for t in texts if len(t) > 2 * MAX_ATTRIBUTE_WIDTH and t[0] in "(["):
        check_count(len(text.replace(",", " ").split()), MAX_ATTRIBUTE_WIDTH, "numbers in a vector")
    if all(map(is_number, texts)):
        values = np.array(texts, np.float64).reshape(-1, 1 if texts else width)
    elif all(map(_is_vector, texts)):
        vectors = list(map(_components, texts))
        if len(set(map(len, vectors))) > 1:
            return None
        values = np.array(vectors)
    else:
        return None
    if (np.abs(values) > MAX_MAGNITUDE).any():
        return None
    numbers = np.full((len(column.labels) + 1, values.shape[1]), np.nan)
    numbers[known] = values
    return numbers[column.codes]


def required_numbers(column: Column, width: int, named: str) -> Numbers:
    """For an attribute that is known to be a number, even 007 is one."""
    if not isinstance(column, Categories):
        return column
    column = _relabelled(column.used(), lambda label: _LEADING_ZEROS.sub(r"\1", label.strip()))
    if (numbers := as_numbers(column, width)) is None:
        odd = [label for label in column.labels if label not in MISSING and not is_number(label)]
        raise InputError(f"The {named} must be a number, but holds {(odd or column.labels)[0]!r}.")
    return numbers


def are_whole(numbers: Numbers) -> bool:
    return not (np.abs(numbers - np.rint(numbers)) > 0).any()


def _are_codes(numbers: Numbers) -> bool:
    return numbers.shape[1] == 1 and are_whole(numbers)


def _components(vector: str) -> list[float]:
    return list(map(float, vector[1:-1].replace(",", " ").split()))


def _plain_label(label: str) -> str:
    """A number has one label however it is spelled, since another piece may hold it as a number."""
    if is_number(label) and abs(float(label)) < 1e15:
        return number_label(float(label))
    return vector_label(_components(label)) if _is_vector(label) else label


def _relabelled(column: Categories, change: Callable[[str], str]) -> Categories:
    """Labels that become equal merge, and an empty one is missing."""
    labels = tuple(map(change, column.labels))
    if labels == column.labels and all(labels):
        return column
    merged = Categories.of(label or None for label in labels)
    return Categories(column.lookup(merged.codes.tolist(), -1).astype(np.int32), merged.labels)
