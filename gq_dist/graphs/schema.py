"""Which attributes count, and the named channels that they map to."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from functools import cache, cached_property, lru_cache
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from gq_dist.callbacks import Absent, name_of
from gq_dist.graphs.ragged import Integers
from gq_dist.graphs.table import Domain

TENSOR_COLUMN = "features"


@lru_cache(maxsize=1 << 18)
def channel_key(name: str) -> int:
    """The number that stands for a channel in every schema, which is how channels meet by name.

    Stored models hold these keys. The lowest bit is clear: prepared graphs use it for direction.
    """
    digest = hashlib.blake2b(name.encode(errors="surrogatepass"), digest_size=8).digest()
    return (int.from_bytes(digest, "little") >> 2 << 1) | 1 << 62


@dataclass(frozen=True)
class Attribute:
    """How one raw column becomes channels.

    presence  1 for every vertex or edge; it reads no column
    weight    the edge's number as given, or 1 where missing; it shares the presence channel
    category  one channel a label, none for `baseline`, and one for missing values if `optional`
    number    `(value - centre) * scale`, one channel a component; 0 where missing
    tensor    `width` numbers as given, in channels named by position

    `weight` multiplies the attribute's part of a squared distance. A feature map puts `vectors`
    in place of one-hot labels, or `function` of the raw numbers in place of the scaled ones.
    """

    domain: Domain
    name: str
    kind: Literal["presence", "weight", "category", "number", "tensor"]
    labels: tuple[str, ...] = ()
    baseline: str | None = None
    optional: bool = False
    width: int = 1
    centre: tuple[float, ...] = ()
    scale: float = 1.0
    weight: float = 1.0
    vectors: tuple[tuple[str, tuple[float, ...]], ...] = ()
    function: Callable[[Any], Any] | None = None
    mapped_width: int = 0

    @property
    def mapped_channels(self) -> list[str]:
        return [f"{self.domain}:{self.name}~{i}" for i in range(self.mapped_width)]

    @property
    def label_channels(self) -> dict[str | None, str]:
        """The labels that are one-hot. None is a missing value."""
        if self.kind != "category":
            return {}
        others = {self.baseline, *dict(self.vectors)}
        labels = [label for label in self.labels if label not in others]
        return {label: self.label_channel(label) for label in [*labels, *[None] * self.optional]}

    def label_channel(self, label: str | None) -> str:
        return f"{self.domain}:{self.name}" + (" missing" if label is None else f"={label}")

    @property
    def channels(self) -> list[str]:
        match self.kind:
            case "category":
                return [*self.mapped_channels, *self.label_channels.values()]
            case "number" if self.function:
                return self.mapped_channels
            case "number" if self.width == 1:
                return [f"{self.domain}:{self.name}"]
            case "number":
                return [f"{self.domain}:{self.name}[{i}]" for i in range(self.width)]
            case "tensor":
                return [str(i) for i in range(self.width)]
        return [self.domain]

    def describe(self) -> str:
        return self._encoding() + f", weighted {self.weight:g}" * (self.weight != 1)

    def _encoding(self) -> str:
        match self.kind:
            case "category":
                shown = ", ".join(self.labels[:8]) + (", ..." if len(self.labels) > 8 else "")
                form = f"mapped to {self.mapped_width} number(s)" if self.vectors else "one-hot"
                return f"category, {form}, {len(self.labels):,} labels ({shown})"
            case "number" if self.function:
                return f"{self.width} number(s), mapped by {name_of(self.function)}"
            case "number":
                return f"{self.width} number(s), centred, times {self.scale:.4g}"
            case "tensor":
                return f"{self.width} number(s), as given"
            case "weight":
                return "weight, as given"
        return "1 where present"

    @property
    def meaning(self) -> tuple[Any, ...]:
        """Equal for two attributes that give equal raw values equal features."""
        if self.kind in ("presence", "weight", "tensor"):
            return self.domain, self.name, self.kind, self.weight
        mapping = self.vectors, self.function and name_of(self.function), self.weight
        return self.domain, self.name, self.kind, self.baseline, self.centre, self.scale, *mapping

    def to_dict(self) -> dict[str, Any]:
        stored = {each.name: getattr(self, each.name) for each in fields(self)}
        return stored | {"function": self.function and name_of(self.function)}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Attribute:
        values = {name: _frozen(value) for name, value in stored.items()}
        if values.get("function"):
            values["function"] = Absent(values["function"], "geometry")
        return cls(**values)


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list | tuple) else value


@dataclass(frozen=True)
class Schema:
    """The attributes that count, and for each column that does not, the reason."""

    attributes: tuple[Attribute, ...]
    left_out: tuple[tuple[Domain, str, str], ...] = ()

    @staticmethod
    @cache
    def positional(width: int) -> Schema:
        """The schema of dense tensors."""
        domains: tuple[Domain, ...] = ("vertex", "edge")
        return Schema(tuple(Attribute(d, TENSOR_COLUMN, "tensor", width=width) for d in domains))

    @property
    def is_positional(self) -> bool:
        return any(attribute.kind == "tensor" for attribute in self.attributes)

    @cached_property
    def channels(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for each in self.attributes for name in each.channels))

    @cached_property
    def channel_set(self) -> frozenset[str]:
        return frozenset(self.channels)

    @cached_property
    def keys(self) -> Integers:
        return np.array([channel_key(name) for name in self.channels], np.int64)

    @cached_property
    def is_label(self) -> NDArray[np.bool_]:
        """For each channel, whether it belongs to a category."""
        labels = {name for each in self.attributes for name in each.label_channels.values()}
        return np.array([name in labels for name in self.channels], np.bool_)

    @cached_property
    def _key_order(self) -> Integers:
        return np.argsort(self.keys)

    def positions(self, keys: Integers) -> Integers:
        """Where in `channels` each of these keys stands."""
        return self._key_order[np.searchsorted(self.keys, keys, sorter=self._key_order)]

    def agrees_with(self, other: Schema) -> bool:
        """Whether features under the two can be compared as they are."""
        return self is other or self._meanings == other._meanings

    @cached_property
    def _meanings(self) -> frozenset[tuple[Any, ...]]:
        return frozenset(attribute.meaning for attribute in self.attributes)

    def united(self, other: Schema) -> Schema:
        """This schema, with the further channels of one that agrees with it."""
        if self is other or self.attributes == other.attributes:
            return self
        twins = {attribute.meaning: attribute for attribute in other.attributes}
        attributes = tuple(
            replace(
                own,
                labels=tuple(dict.fromkeys(own.labels + twin.labels)),
                optional=own.optional or twin.optional,
                width=max(own.width, twin.width),
            )
            for own in self.attributes
            for twin in [twins[own.meaning]]
        )
        return self if attributes == self.attributes else replace(self, attributes=attributes)

    def to_dict(self) -> dict[str, Any]:
        """Plain values for JSON."""
        return {"attributes": [a.to_dict() for a in self.attributes], "left_out": self.left_out}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Schema:
        attributes = tuple(map(Attribute.from_dict, stored["attributes"]))
        return cls(attributes, _frozen(stored.get("left_out", ())))

    def __getstate__(self) -> dict[str, Any]:
        return {"attributes": self.attributes, "left_out": self.left_out}

    def __str__(self) -> str:
        counted = [(a.domain, a.name or "(itself)", a.describe()) for a in self.attributes]
        skipped = [(domain, name, f"left out: {why}") for domain, name, why in self.left_out]
        rows = counted + skipped
        width = max((len(name) for _, name, _ in rows), default=0)
        return "\n".join(f"{domain:6}  {name:{width}}  {text}" for domain, name, text in rows)
