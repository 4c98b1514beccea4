"""What a fit is asked to do."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Literal, get_args

import numpy as np

from gq_dist.callbacks import Absent, name_of
from gq_dist.errors import InputError, non_negative, whole_number
from gq_dist.graphs.geometry import Geometry, check_geometry, schema_with
from gq_dist.graphs.schema import Schema
from gq_dist.matching.aligner import Aligner, Mapper
from gq_dist.matching.edits.costs import EditCosts
from gq_dist.matching.efforts import Effort
from gq_dist.matching.mappers import PermutationGroup

MAX_CLUSTERS = 100_000
Method = Literal["auto", "lloyd", "sgg", "medoids"]

_LLOYD_GRAPHS, _LLOYD_GRAPHS_PER_CLUSTER = 20_000, 20
_SMALL_JOB = 4_000_000  # graphs × clusters × order²; a start then takes about a second
_SMALL_JOB_STARTS = 4
_CHEAP_NUMBERS = 4  # in a cell; an alignment's time grows with any more
_DEAR = 20  # times as long under edit costs, and at least that with a user's aligner


@dataclass(frozen=True)
class Settings:
    """None stands for a choice that `for_job` makes."""

    k: int
    seed: int
    method: Method = "auto"
    effort: Effort = "default"
    order: int | None = None
    aligned: bool | None = None
    starts: int | None = None
    max_iter: int | None = None
    tol: float | None = None
    batch_size: int | None = None
    step_size: float | None = None
    step_decay: float | None = None
    power: int | None = None
    costs: EditCosts | None = None
    mapper: Mapper | None = None
    geometry: Geometry | None = None
    code_digest: str = ""  # of the files that the user's functions came from, where that is known

    def __post_init__(self) -> None:
        if self.method not in get_args(Method):
            raise InputError(f"method must be auto, lloyd, sgg or medoids, not {self.method!r}.")
        if self.aligned not in (None, True, False):
            raise InputError(f"aligned must be True, False or None, not {self.aligned!r}.")
        self.aligner.check_effort(self.effort)
        check_geometry(self.geometry)
        checked = {
            "k": whole_number("The number of clusters", self.k, 1, MAX_CLUSTERS),
            "seed": whole_number("The seed", self.seed, 0),
            "order": self.aligner.order,
            "power": self.aligner.power,
            "step_size": self.step_size is not None
            and non_negative("step_size", self.step_size, 1),
            "step_decay": self.step_decay is not None
            and non_negative("step_decay", self.step_decay, 8),
            "aligned": None if self.aligned is None else bool(self.aligned),
            "starts": self.starts is not None and whole_number("n_init", self.starts, 1),
            "max_iter": self.max_iter is not None and whole_number("max_iter", self.max_iter, 1),
            "batch_size": self.batch_size is not None
            and whole_number("batch_size", self.batch_size, 1),
            "tol": self.tol is not None and non_negative("tol", self.tol),
        }
        for name, value in checked.items():
            if getattr(self, name) is not None:
                object.__setattr__(self, name, value)  # plain numbers, which JSON can store

    @property
    def aligner(self) -> Aligner:
        return Aligner(self.order, bool(self.aligned), self.costs, self.mapper, self.power)

    @property
    def measuring(self) -> dict[str, Any]:
        """The options of `align`."""
        shared = {name: getattr(self, name) for name in ("effort", "order", "aligned", "costs")}
        return shared | {"aligner": self.mapper, "geometry": self.geometry}

    @property
    def needs_raw(self) -> bool:
        """Whether features are not enough for a sample of graphs."""
        return self.aligner.needs_raw or self.method == "medoids"

    def schema_for(self, schema: Schema) -> Schema:
        return schema_with(self.geometry, schema)

    def to_dict(self) -> dict[str, Any]:
        """Plain values for JSON. Of a user's function it keeps the name."""
        stored = {each.name: getattr(self, each.name) for each in fields(self)}
        for name in ("costs", "geometry"):
            stored[name] = stored[name] and stored[name].to_dict()
        if isinstance(self.mapper, PermutationGroup):
            stored["mapper"] = list(map(list, self.mapper.generators))
        elif self.mapper is not None:
            stored["mapper"] = name_of(self.mapper)
        return stored

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Settings:
        values = dict(stored)
        for name, kind in (("costs", EditCosts), ("geometry", Geometry)):
            values[name] = stored.get(name) and kind.from_dict(stored[name])
        if isinstance(mapper := stored.get("mapper"), str):
            values["mapper"] = Absent(mapper, "aligner")
        elif mapper is not None:
            values["mapper"] = PermutationGroup(mapper)
        return cls(**values)

    def with_functions(self, **given: Any) -> Settings:
        """With the user's functions back in. All that was stored of them must agree."""
        filled = replace(self, **{name: each for name, each in given.items() if each is not None})
        own, other = self.to_dict(), filled.to_dict()
        for name in (name for name in own if own[name] != other[name]):
            raise InputError(
                f"The model was fitted with the {name.replace('mapper', 'aligner')} {own[name]}, "
                f"not {other[name]}."
            )
        return filled

    def for_job(self, graphs: int, vertices: int, schema: Schema) -> Settings:
        if self.k > graphs:
            raise InputError(f"Cannot make {self.k:,} clusters from {graphs:,} graph(s).")
        method = self.method
        if method == "auto":
            few = graphs <= max(_LLOYD_GRAPHS, _LLOYD_GRAPHS_PER_CLUSTER * self.k)
            method = "lloyd" if few else "sgg"
        numbers = sum(each.width for each in schema.attributes if each.kind == "number")
        dearness = max(1, numbers // _CHEAP_NUMBERS) * (_DEAR if self.aligner.needs_raw else 1)
        small = dearness * self.k * vertices**2 <= _SMALL_JOB * graphs
        batch_size = min(128 * self.k, max(graphs // 20, 16 * self.k, 256))
        return replace(
            self,
            method=method,
            starts=self.starts or (_SMALL_JOB_STARTS if small else 1),
            max_iter=self.max_iter or (40 if method == "sgg" else 100),
            tol=(1e-5 if method == "sgg" else 2e-3) if self.tol is None else self.tol,
            batch_size=min(graphs, self.batch_size or batch_size) if method == "sgg" else None,
        )

    def random(self, purpose: str, *numbers: int) -> np.random.Generator:
        """A stream of its own for each draw, so that a resumed fit draws what it would have."""
        return np.random.default_rng([self.seed, *purpose.encode(), *numbers])
