"""Which attributes count, and the named channels that they map to."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import cache, cached_property, lru_cache
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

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

    def label_channel(self, label: str | None) -> str:
        return f"{self.domain}:{self.name}" + (" missing" if label is None else f"={label}")

    @property
    def channels(self) -> list[str]:
        match self.kind:
            case "category":
                labels = [label for label in self.labels if label != self.baseline]
                return [self.label_channel(label) for label in labels + [None] * self.optional]
            case "number" if self.width == 1:
                return [f"{self.domain}:{self.name}"]
            case "number":
                return [f"{self.domain}:{self.name}[{i}]" for i in range(self.width)]
            case "tensor":
                return [str(i) for i in range(self.width)]
        return [self.domain]

    def describe(self) -> str:
        match self.kind:
            case "category":
                shown = ", ".join(self.labels[:8]) + (", ..." if len(self.labels) > 8 else "")
                return f"category, one-hot, {len(self.labels):,} labels ({shown})"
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
            return self.domain, self.name, self.kind
        return self.domain, self.name, self.kind, self.baseline, self.centre, self.scale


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
        categories = (each for each in self.attributes if each.kind == "category")
        labels = {name for each in categories for name in each.channels}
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
        return asdict(self)

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Schema:
        attributes = tuple(
            Attribute(
                **{key: tuple(v) if isinstance(v, list | tuple) else v for key, v in fields.items()}  # type: ignore[arg-type]
            )
            for fields in stored["attributes"]
        )
        return cls(attributes, tuple(map(tuple, stored.get("left_out", ()))))

    def __getstate__(self) -> dict[str, Any]:
        return {"attributes": self.attributes, "left_out": self.left_out}

    def __str__(self) -> str:
        counted = [(a.domain, a.name or "(itself)", a.describe()) for a in self.attributes]
        skipped = [(domain, name, f"left out: {why}") for domain, name, why in self.left_out]
        rows = counted + skipped
        width = max((len(name) for _, name, _ in rows), default=0)
        return "\n".join(f"{domain:6}  {name:{width}}  {text}" for domain, name, text in rows)
