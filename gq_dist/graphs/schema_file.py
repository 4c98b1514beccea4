"""A schema as plain values that people write and edit."""

import json
import math
from collections.abc import Callable, Mapping
from dataclasses import MISSING, fields
from typing import Any

from gq_dist.errors import InputError
from gq_dist.graphs.choices import Fields
from gq_dist.graphs.limits import MAX_MAGNITUDE
from gq_dist.graphs.schema import Attribute, Schema
from gq_dist.graphs.table import DOMAINS, Domain, number_label

VERSION = 1
_KINDS = ("presence", "weight", "category", "number", "tensor")
_IMPLIED_KINDS = {
    "labels": "category",
    "baseline": "category",
    "vectors": "category",
    "centre": "number",
    "scale": "number",
}


def to_text(schema: Schema, as_json: bool) -> str:
    """Fields that have their default are omitted, unless inference would fill them in."""
    import yaml

    document = {"version": VERSION, "attributes": list(map(_entry, schema.attributes))}
    if as_json:
        return json.dumps(document, indent=1) + "\n"
    remarks = (f"# {domain} {name!r} is left out: {why}\n" for domain, name, why in schema.left_out)
    plain = json.loads(json.dumps(document))  # tuples as lists, and no shared objects
    return yaml.safe_dump(plain, sort_keys=False, default_flow_style=None) + "".join(remarks)


def _entry(attribute: Attribute) -> dict[str, Any]:
    if attribute.function:
        raise InputError(f"{attribute.name!r} is mapped by a function, which no file can hold.")
    always = {"number": "scale", "category": "baseline"}.get(attribute.kind)
    entry = {
        each.name: getattr(attribute, each.name)
        for each in fields(attribute)
        if each.name in _READERS
        and (
            each.default is MISSING
            or each.name == always
            or getattr(attribute, each.name) != each.default
        )
    }
    return entry | ({"vectors": dict(attribute.vectors)} if attribute.vectors else {})


def from_document(document: Any, label: str) -> tuple[Fields, ...]:
    """The listed attributes, each with the fields that it gives."""
    if not isinstance(document, Mapping) or not isinstance(
        document.get("attributes"), list | tuple
    ):
        raise InputError(f"{label} is not a schema: it needs a list named 'attributes'.")
    if document.get("version", VERSION) != VERSION:
        raise InputError(f"{label} is not of version {VERSION}, which this gq_dist reads.")
    for key in document.keys() - {"version", "attributes"}:
        raise InputError(f"{label} has the unknown key {key!r}.")
    listed: dict[tuple[Domain, str], Fields] = {}
    for number, entry in enumerate(document["attributes"], 1):
        try:
            found = _fields(entry)
            if listed.setdefault((found["domain"], found["name"]), found) is not found:
                raise ValueError("it is listed twice")
        except ValueError as error:
            raise InputError(f"{label}, attribute {number}: {error}.") from None
    return tuple(listed.values())


def _fields(entry: Any) -> Fields:
    if not isinstance(entry, Mapping) or "domain" not in entry:
        raise ValueError("it needs at least a domain and a name, as in {domain: vertex, name: x}")
    found: dict[str, Any] = {"name": ""}
    for key, value in entry.items():
        if key not in _READERS:
            raise ValueError(f"{key!r} is none of {', '.join(_READERS)}")
        try:
            found[key] = _READERS[key](value)
        except ValueError as wanted:
            raise ValueError(f"{key} must be {wanted}") from None
    for key in sorted(found.keys() & _IMPLIED_KINDS):
        if found.setdefault("kind", _IMPLIED_KINDS[key]) != _IMPLIED_KINDS[key]:
            raise ValueError(f"only a {_IMPLIED_KINDS[key]} has {key}")
    if bool(found["name"]) == (found.get("kind") == "presence"):
        raise ValueError("it needs a name, unless its kind is presence")
    if found.get("vectors"):
        found["mapped_width"] = len(found["vectors"][0][1])
    return found


def _one_of(*allowed: Any) -> Callable[[Any], Any]:
    def read(value: Any) -> Any:
        if not any(type(value) is type(each) and value == each for each in allowed):
            raise ValueError(" or ".join(str(each).lower() for each in allowed))
        return value

    return read


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if type(value) in (int, float):
        return number_label(float(value))
    raise ValueError("text; put words such as No, true or null in quotes")


def _number(value: Any) -> float:
    """YAML takes 1e-3 for text."""
    try:
        number = float(value) if type(value) in (int, float, str) else math.nan
    except (ValueError, OverflowError):
        number = math.nan
    if not abs(number) <= MAX_MAGNITUDE:
        raise ValueError("numeric and finite")
    return number


def _positive(value: Any) -> float:
    if _number(value) <= 0:
        raise ValueError("above 0")
    return _number(value)


def _weight(value: Any) -> float:
    if _number(value) < 0:
        raise ValueError("at least 0")
    return _number(value)


def _several(read: Callable[[Any], Any]) -> Callable[[Any], tuple[Any, ...]]:
    return lambda value: tuple(map(read, value if isinstance(value, list | tuple) else [value]))


def _vectors(value: Any) -> tuple[tuple[str, tuple[float, ...]], ...]:
    pairs = value.items() if isinstance(value, Mapping) else ()
    vectors = tuple((_text(label), _several(_number)(vector)) for label, vector in pairs)
    if len({len(vector) for _, vector in vectors} - {0}) != 1 or not all(dict(vectors).values()):
        raise ValueError("a mapping from labels to vectors of one length")
    return vectors


_READERS: dict[str, Callable[[Any], Any]] = {
    "domain": _one_of(*DOMAINS),
    "name": _text,
    "kind": _one_of(*_KINDS),
    "labels": lambda value: tuple(dict.fromkeys(_several(_text)(value))),
    "baseline": lambda value: None if value is None else _text(value),
    "optional": _one_of(True, False),
    "width": lambda value: int(_positive(value)),
    "centre": _several(_number),
    "scale": _positive,
    "weight": _weight,
    "vectors": _vectors,
}
