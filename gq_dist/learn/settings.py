"""What a fit is asked to do."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from gq_dist.errors import InputError, non_negative, whole_number
from gq_dist.matching.aligner import Aligner
from gq_dist.matching.efforts import Effort, budget_of

MAX_CLUSTERS = 100_000
Method = Literal["auto", "lloyd", "sgg"]

_LLOYD_GRAPHS, _LLOYD_GRAPHS_PER_CLUSTER = 20_000, 20
_SMALL_JOB = 4_000_000  # graphs × clusters × order²; a start then takes about a second
_SMALL_JOB_STARTS = 4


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

    def __post_init__(self) -> None:
        budget_of(self.effort)
        if self.method not in ("auto", "lloyd", "sgg"):
            raise InputError(f"method must be auto, lloyd or sgg, not {self.method!r}.")
        if self.aligned not in (None, True, False):
            raise InputError(f"aligned must be True, False or None, not {self.aligned!r}.")
        checked = {
            "k": whole_number("The number of clusters", self.k, 1, MAX_CLUSTERS),
            "seed": whole_number("The seed", self.seed, 0),
            "order": Aligner(self.order).order,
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
        return Aligner(self.order, bool(self.aligned))

    def for_job(self, graphs: int, vertices: int) -> Settings:
        if self.k > graphs:
            raise InputError(f"Cannot make {self.k:,} clusters from {graphs:,} graph(s).")
        method = self.method
        if method == "auto":
            few = graphs <= max(_LLOYD_GRAPHS, _LLOYD_GRAPHS_PER_CLUSTER * self.k)
            method = "lloyd" if few else "sgg"
        small = self.k * vertices**2 <= _SMALL_JOB * graphs
        batch_size = min(128 * self.k, max(graphs // 20, 16 * self.k, 256))
        return replace(
            self,
            method=method,
            starts=self.starts or (_SMALL_JOB_STARTS if small else 1),
            max_iter=self.max_iter or (100 if method == "lloyd" else 40),
            tol=(2e-3 if method == "lloyd" else 1e-5) if self.tol is None else self.tol,
            batch_size=min(graphs, self.batch_size or batch_size) if method == "sgg" else None,
        )

    def random(self, purpose: str, *numbers: int) -> np.random.Generator:
        """A stream of its own for each draw, so that a resumed fit draws what it would have."""
        return np.random.default_rng([self.seed, *purpose.encode(), *numbers])
