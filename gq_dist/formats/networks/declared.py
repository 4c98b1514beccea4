"""Attributes as GraphML and GEXF declare them: a key, a name, a type and perhaps a default."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from gq_dist.formats.interface import BadRecord
from gq_dist.formats.networks.records import Values, label, number, truth

_NUMBERS = ("int", "integer", "long", "short", "byte", "float", "double", "bigdecimal")
_CONVERTERS: dict[str, Callable[[str], Any]] = dict.fromkeys(_NUMBERS, number) | {"boolean": truth}


@dataclass
class Declared:
    keys: dict[str | None, tuple[str, Callable[[str], Any]]] = field(default_factory=dict)
    defaults: Values = field(default_factory=dict)

    def add(self, key: str | None, name: str, kind: str, default: str | None) -> None:
        self.keys[key] = name, (convert := _CONVERTERS.get(kind.lower(), label))
        if default is not None:
            self.defaults[name] = convert(default)

    def values(self, given: Iterable[tuple[str | None, str]]) -> Values:
        values = self.defaults.copy()
        for key, text in given:
            try:
                name, convert = self.keys[key]
            except KeyError:
                raise BadRecord(f"the attribute {key!r:.60} is used but not declared") from None
            values[name] = convert(text)
        return values
