"""What a user says about a schema, by options or in a file. The rest is inferred."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from gq_dist.errors import InputError
from gq_dist.graphs.schema import Schema
from gq_dist.graphs.table import Domain

Fields = Mapping[str, Any]  # some fields of an `Attribute`
Names = str | Iterable[str]


@dataclass(frozen=True)
class Choices:
    """A name stands for an attribute of vertices or edges, and `edge:name` for one of edges."""

    count: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    numbers: tuple[str, ...] = ()
    listed: tuple[Fields, ...] | None = None  # if given, no other attribute counts unasked

    @classmethod
    def of(cls, *groups: Names, listed: tuple[Fields, ...] | None = None) -> Choices:
        count, ignore, categories, numbers = (
            tuple(sorted({group} if isinstance(group, str) else set(group))) for group in groups
        )
        clashes = {*ignore} & {*count, *categories, *numbers} | {*categories} & {*numbers}
        if clashes:
            raise InputError(f"The schema options contradict each other about {min(clashes)!r}.")
        return cls(count, ignore, categories, numbers, listed)

    @classmethod
    def implied_by(cls, schema: Schema) -> Choices:
        """Enough for a survey to read each column as the schema does."""
        keys = "domain", "name", "kind", "width"
        return cls(listed=tuple({k: getattr(a, k) for k in keys} for a in schema.attributes))

    def hold_in(self, schema: Schema) -> bool:
        """Whether a schema that exists is one that these choices could have led to."""
        counted = {(each.domain, each.name): each for each in schema.attributes}
        known = _spellings([*counted, *((domain, name) for domain, name, _ in schema.left_out)])
        listed = {f"{each['domain']}:{each['name']}" for each in self.listed or ()}
        asked = {*self.count, *self.categories, *self.numbers, *listed}
        if not (asked <= _spellings(counted) and known.issuperset(self.ignore)):
            return False
        return not any(name and self.why_not(domain, name) for domain, name in counted) and all(
            getattr(attribute, field) == value or field in ("labels", "optional")
            for key, attribute in counted.items()
            for field, value in (self.fields_of(*key) or {}).items()
        )

    @property
    def names(self) -> tuple[str, ...]:
        return self.count + self.ignore + self.categories + self.numbers

    def listed_in(self, domain: Domain) -> dict[str, Fields]:
        return {each["name"]: each for each in self.listed or () if each["domain"] == domain}

    def fields_of(self, domain: Domain, name: str) -> Fields | None:
        """What is fixed about an attribute that was asked to count; None for any other."""
        if _among(self.ignore, domain, name):
            return None
        listed = self.listed_in(domain).get(name)
        for kind, names in (("category", self.categories), ("number", self.numbers)):
            if _among(names, domain, name) and (listed or {}).get("kind") != kind:
                return {"kind": kind}
        return listed or ({} if _among(self.count, domain, name) else None)

    def why_not(self, domain: Domain, name: str) -> str | None:
        if _among(self.ignore, domain, name):
            return "as asked"
        unlisted = self.listed is not None and self.fields_of(domain, name) is None
        return "the given schema does not list it" if unlisted else None

    def check_names(self, columns: Collection[tuple[Domain, str]]) -> None:
        """A misspelled name must not pass for an attribute that is always missing."""
        listed = (each for each in self.listed or () if each["name"] and not each.get("optional"))
        needed = {*self.names, *(f"{each['domain']}:{each['name']}" for each in listed)}
        if unknown := needed - _spellings(columns):
            found = ", ".join(sorted(f"{domain}:{name}" for domain, name in columns)) or "none"
            raise InputError(f"The graphs have no attribute {min(unknown)!r}; they have {found}.")


def _spellings(columns: Collection[tuple[Domain, str]]) -> set[str]:
    return {spelling for domain, name in columns for spelling in (name, f"{domain}:{name}")}


def _among(names: tuple[str, ...], domain: Domain, name: str) -> bool:
    return name in names or f"{domain}:{name}" in names


NO_CHOICES = Choices()
