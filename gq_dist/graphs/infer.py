"""A schema from the raw values, and from what the user has chosen."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from gq_dist.errors import InputError
from gq_dist.graphs.choices import NO_CHOICES, Choices
from gq_dist.graphs.judging import LEAST_VARIANCE, are_atoms, is_weight, reasons_to_leave_out
from gq_dist.graphs.limits import MAX_LABELS
from gq_dist.graphs.naming import AXES, names_a_charge, why_never_counted
from gq_dist.graphs.schema import Attribute, Schema
from gq_dist.graphs.survey import Survey
from gq_dist.graphs.table import DOMAINS, Domain, GraphTable
from gq_dist.graphs.tallies import Tally

_MOLECULE: dict[Domain, tuple[str, ...]] = {"vertex": ("element", "charge"), "edge": ("bond",)}


def infer_schema(table: GraphTable, choices: Choices = NO_CHOICES) -> Schema:
    return schema_of(Survey.of(table, choices), choices)


def schema_of(survey: Survey, choices: Choices = NO_CHOICES) -> Schema:
    if survey.origin == "tensor":
        return _tensor_schema(survey.tensor_width, choices)
    choices.check_names(survey.tallies.keys())
    attributes: list[Attribute] = []
    left_out: list[tuple[Domain, str, str]] = []
    for domain in DOMAINS:
        counted, reasons = _counted(survey, domain, choices)
        attributes += _attributes(survey, domain, counted, choices)
        left_out += [(domain, name, reason) for name, reason in sorted(reasons.items())]
    return Schema(tuple(attributes), tuple(left_out))


def extended(schema: Schema, survey: Survey) -> Schema:
    """A given schema with the labels that are new to it, or an error if it does not fit."""
    if schema.is_positional != (survey.origin == "tensor"):
        raise InputError(f"These {survey.origin}s do not fit the schema\n{schema}")
    return replace(schema, attributes=tuple(_extended(each, survey) for each in schema.attributes))


def _extended(attribute: Attribute, survey: Survey) -> Attribute:
    domain, rows = attribute.domain, survey.rows[attribute.domain]
    if attribute.kind == "tensor":
        return replace(attribute, width=max(attribute.width, survey.tensor_width))
    if attribute.kind == "presence":
        return attribute
    named, found = (
        f"{domain} attribute {attribute.name!r}",
        survey.tallies.get((domain, attribute.name)),
    )
    if found is None and rows and not (attribute.optional or attribute.kind == "weight"):
        others = ", ".join(repr(name) for own, name in survey.tallies if own == domain) or "none"
        raise InputError(f"The schema needs the {named}; these graphs have {others}.")
    found = found or Tally()
    attribute = replace(attribute, optional=attribute.optional or found.present < rows)
    if attribute.kind == "category":
        return _category(attribute, found, {"labels": attribute.labels})
    if found.moments and found.present and (width := len(found.moments.sums)) != attribute.width:
        raise InputError(
            f"The {named} has {width} number(s) here and {attribute.width} in the schema."
        )
    return attribute


def _tensor_schema(width: int, choices: Choices) -> Schema:
    listed = choices.listed or ()
    if choices.names or any(fields.get("kind") != "tensor" for fields in listed):
        raise InputError("The numbers of a tensor count as given; it has no attributes to choose.")
    attributes = (
        replace(replace(each, **choices.fields_of(each.domain, each.name) or {}), width=width)
        for each in Schema.positional(width).attributes
    )
    return Schema(tuple(attributes))


def _counted(
    survey: Survey, domain: Domain, choices: Choices
) -> tuple[dict[str, Tally], dict[str, str]]:
    """The attributes that count, and the reason for each of the others."""
    fixed = _MOLECULE[domain] if survey.origin == "molecule" else ()
    found = {name: survey.tallies.get((domain, name), Tally()) for name in fixed}
    found |= {name: t for (own, name), t in sorted(survey.tallies.items()) if own == domain}
    found |= {name: Tally() for name in choices.listed_in(domain) if name and name not in found}
    asked = {name for name in found if choices.fields_of(domain, name) is not None}
    reasons = {name: why for name in found if (why := choices.why_not(domain, name))}
    candidates = {
        name: each
        for name, each in found.items()
        if name not in reasons
        and (each.present or name in {*asked, *fixed} or why_never_counted(name))
    }
    if not fixed:
        reasons |= reasons_to_leave_out(survey, domain, candidates, asked)
    return {name: each for name, each in candidates.items() if name not in reasons}, reasons


def _attributes(
    survey: Survey, domain: Domain, tallies: Mapping[str, Tally], choices: Choices
) -> list[Attribute]:
    atoms = survey.origin == "molecule" or are_atoms(survey)
    weight = is_weight(domain, list(tallies.values()))
    axes = sum(_variance(found) for name, found in tallies.items() if name.lower() in AXES)
    attributes = []
    for name, found in tallies.items():
        asked = choices.fields_of(domain, name) or {}
        charge = atoms and domain == "vertex" and names_a_charge(name) and _is_formal(found)
        guess = "category" if found.categorical or charge else "weight" if weight else "number"
        kind = asked.get("kind", guess)
        plain = Attribute(domain, name, kind, optional=found.present < survey.rows[domain])
        if kind == "category":
            attributes.append(
                _category(replace(plain, baseline="0" if charge else None), found, asked)
            )
        else:
            variance = axes if name.lower() in AXES else _variance(found)
            attributes.append(_quantity(plain, found, variance, asked))
    attributes.sort(key=lambda each: each.kind == "number")
    presence = choices.fields_of(domain, "")
    if presence is not None or not any(map(_marks_presence, attributes)):
        attributes.insert(0, replace(Attribute(domain, "", "presence"), **presence or {}))
    return attributes


def _category(plain: Attribute, found: Tally, asked: Mapping[str, Any]) -> Attribute:
    if found.labels is None:
        raise InputError(
            f"The {plain.domain} attribute {plain.name!r} has over {MAX_LABELS:,} different "
            "values, which is the limit for a category."
        )
    given = asked.get("labels", ())
    labels = given + tuple(sorted(found.labels.difference(given)))
    optional = plain.optional or asked.get("optional", False)
    return replace(replace(plain, **asked), labels=labels, optional=optional)


def _quantity(
    plain: Attribute, found: Tally, variance: float, asked: Mapping[str, Any]
) -> Attribute:
    named = f"The {plain.domain} attribute {plain.name!r}"
    measured = found.moments if found.present else None
    width = len(measured.sums if measured else asked.get("centre") or [0])
    if plain.kind == "number":
        scale = 1 / math.sqrt(variance) if variance >= LEAST_VARIANCE else 1.0
        centre = measured.mean if measured else (0.0,) * width
        plain = replace(plain, width=width, centre=centre, scale=scale)
    attribute = replace(plain, **asked)
    expected = len(attribute.centre) if plain.kind == "number" else 1
    if plain.kind not in ("number", "weight") or (plain.kind, plain.domain) == ("weight", "vertex"):
        raise InputError(f"{named} cannot be of the kind {plain.kind!r}.")
    if not width == attribute.width == expected:
        raise InputError(f"{named} has {width} number(s), which the schema does not expect.")
    return attribute


def _variance(found: Tally) -> float:
    return found.moments.variance if found.moments and found.present else 0.0


def _is_formal(charge: Tally) -> bool:
    return charge.labels is not None and not any("." in label for label in charge.labels)


def _marks_presence(attribute: Attribute) -> bool:
    return attribute.kind == "weight" or (attribute.kind, attribute.baseline) == ("category", None)
