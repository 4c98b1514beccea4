"""A user's own idea of how far apart attribute values are."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from numbers import Real
from typing import Any

import numpy as np

from gq_dist.callbacks import Absent, name_of
from gq_dist.errors import InputError, non_negative
from gq_dist.graphs.features import Floats, feature_vector
from gq_dist.graphs.limits import MAX_MAGNITUDE
from gq_dist.graphs.schema import Attribute, Schema
from gq_dist.graphs.table import number_label

_ROUNDING = 1e-9  # of a kernel table's largest entry


@dataclass(frozen=True)
class Geometry:
    """Changes to a schema, by the attribute's name, "vertex:name" or "edge:name".

    weights       multiply an attribute's part of the squared distance; "vertex" and "edge" name
                  bare presence
    feature_maps  a table from label to vector, or a function from a label or a number to one
    kernels       a positive-definite table from pairs of labels to their inner product. A label
                  with itself has 1 and an unlisted pair 0, unless it says otherwise.
    """

    weights: Mapping[str, float] = field(default_factory=dict)
    feature_maps: Mapping[str, Any] = field(default_factory=dict)
    kernels: Mapping[str, Mapping[Any, Any]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        try:
            self.to_dict()
        except (AttributeError, TypeError, ValueError):
            raise InputError(
                "A geometry maps attributes' names to numbers (weights), to functions or tables of "
                "vectors (feature_maps), and to tables of numbers (kernels)."
            ) from None

    def applied(self, schema: Schema) -> Schema:
        if schema.is_positional and (self.weights or self.feature_maps or self.kernels):
            raise InputError("Dense tensors are taken as they are; scale or map their channels.")
        attributes = list(schema.attributes)
        changes: Any = (
            (self.weights, _weighted),
            (self.feature_maps, _mapped),
            (self.kernels, _with_kernel),
        )
        for given, change in changes:
            for name, value in given.items():
                at = _position(name, schema)
                attributes[at] = change(attributes[at], value)
        return replace(schema, attributes=tuple(attributes))

    def to_dict(self) -> dict[str, Any]:
        """Plain values for JSON. Of a function it keeps the name."""
        kernels: dict[str, Any] = {name: {} for name in self.kernels}
        for name, table in self.kernels.items():
            for (a, b), product in pair_table(table).items():
                kernels[name].setdefault(a, {})[b] = float(product)
        maps = {
            name: name_of(given)
            if callable(given)
            else {label_of(a): np.ravel(vector).tolist() for a, vector in given.items()}
            for name, given in self.feature_maps.items()
        }
        weights = {name: float(weight) for name, weight in self.weights.items()}
        return {"weights": weights, "feature_maps": maps, "kernels": kernels}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Geometry:
        maps = {
            name: Absent(given, "geometry") if isinstance(given, str) else given
            for name, given in stored.get("feature_maps", {}).items()
        }
        return cls(**{**stored, "feature_maps": maps})


def check_geometry(geometry: Any) -> None:
    if not isinstance(geometry, Geometry | None):
        raise InputError(f"geometry must be a gq.Geometry, not {geometry!r:.80}.")


def schema_with(geometry: Geometry | None, schema: Schema) -> Schema:
    check_geometry(geometry)
    return schema if geometry is None else geometry.applied(schema)


def label_of(value: Any) -> str:
    """The label that a reader would make of this value."""
    if isinstance(value, Real) and not isinstance(value, bool):
        return number_label(float(value))
    return str(value)


def pair_table(table: Mapping[Any, Any]) -> dict[tuple[str, str], Any]:
    """From `{(a, b): value}` or `{a: {b: value}}`. A pair that is given one way holds both ways."""
    pairs: dict[tuple[str, str], Any] = {}
    for key, value in table.items():
        if isinstance(value, Mapping):
            pairs |= {(label_of(key), label_of(other)): each for other, each in value.items()}
        elif isinstance(key, tuple) and len(key) == 2:
            pairs[label_of(key[0]), label_of(key[1])] = value
        else:
            raise InputError(f"This table's keys must be pairs of labels, not {key!r}.")
    return {(b, a): value for (a, b), value in pairs.items()} | pairs


def _position(name: str, schema: Schema) -> int:
    spellings = [
        {each.name or each.domain, f"{each.domain}:{each.name}"} for each in schema.attributes
    ]
    found = [at for at, known in enumerate(spellings) if name in known]
    if len(found) > 1:
        raise InputError(f"Vertices and edges have {name!r}; say vertex:{name} or edge:{name}.")
    if not found:
        close = get_close_matches(str(name), sorted(set().union(*spellings)), 1)
        hint = f" Did you mean {close[0]!r}?" if close else ""
        raise InputError(f"No attribute {name!r} counts.{hint} The schema is\n{schema}")
    return found[0]


def _weighted(attribute: Attribute, weight: Any) -> Attribute:
    named = f"The weight of {attribute.name or attribute.domain!r}"
    return replace(attribute, weight=non_negative(named, weight, MAX_MAGNITUDE))


def _mapped(attribute: Attribute, given: Any) -> Attribute:
    if attribute.kind in ("number", "weight") and callable(given):
        usual = attribute.centre or (1.0,)
        probe = usual[0] if attribute.width == 1 else np.array(usual)
        width = len(feature_vector(attribute, given, probe, None))
        return replace(attribute, kind="number", centre=usual, function=given, mapped_width=width)
    _require_category(attribute)
    labels, function = list(attribute.labels), given
    if isinstance(given, Mapping):
        table = {label_of(label): vector for label, vector in given.items()}
        labels, function = list(table), table.get
    _require_overlap(attribute, labels)
    width = len(feature_vector(attribute, function, labels[0], None))
    vectors = [feature_vector(attribute, function, label, width) for label in labels]
    return _with_vectors(attribute, labels, np.array(vectors))


def _with_kernel(attribute: Attribute, table: Mapping[Any, Any]) -> Attribute:
    _require_category(attribute)
    pairs, named = pair_table(table), f"The kernel of {attribute.name!r}"
    labels = sorted({a for a, _ in pairs})
    _require_overlap(attribute, labels)
    products = np.array([[pairs.get((a, b), a == b) for b in labels] for a in labels], float)
    slack = _ROUNDING * np.abs(products).max()
    if not np.abs(products - products.T).max() <= slack:
        raise InputError(f"{named} must be finite and symmetric.")
    if (least := np.linalg.eigvalsh(products)[0]) < -slack:
        raise InputError(f"{named} is not positive definite: it has the eigenvalue {least:.3g}.")
    return _with_vectors(attribute, labels, _square_root(products, slack))


def _square_root(products: Floats, slack: float) -> Floats:
    """Cholesky's factor with pivoting, which allows a low rank. LAPACK's differs between CPUs."""
    rest, columns = products.copy(), []
    while rest.diagonal().max() > slack:
        pivot = rest.diagonal().argmax()
        columns.append(rest[pivot] / np.sqrt(rest[pivot, pivot]))
        rest -= np.outer(columns[-1], columns[-1])
    return np.array(columns or [np.zeros(len(rest))]).T


def _with_vectors(attribute: Attribute, labels: list[str], vectors: Floats) -> Attribute:
    rows = tuple(sorted(zip(labels, map(tuple, vectors.tolist()), strict=True)))
    baseline = None if attribute.baseline in labels else attribute.baseline
    return replace(attribute, vectors=rows, mapped_width=vectors.shape[1], baseline=baseline)


def _require_category(attribute: Attribute) -> None:
    if attribute.kind != "category":
        raise InputError(
            f"A table of labels needs a category, and {attribute.name or attribute.domain!r} is: "
            f"{attribute.describe()}."
        )


def _require_overlap(attribute: Attribute, labels: list[str]) -> None:
    if not labels or (attribute.labels and set(labels).isdisjoint(attribute.labels)):
        raise InputError(
            f"The table names none of the labels of {attribute.name!r}: {attribute.describe()}."
        )
    unlisted = {label.casefold(): label for label in set(attribute.labels) - set(labels)}
    for label in sorted(set(labels) - set(attribute.labels)):
        if label.casefold() in unlisted:
            raise InputError(
                f"The table for {attribute.name!r} has {label!r}, and the graphs have "
                f"{unlisted[label.casefold()]!r}. Spell them alike, or list both."
            )
