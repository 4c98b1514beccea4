"""How graphs are aligned, added and averaged: all that the learning loops know of geometry."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.features import Floats
from gq_dist.graphs.ragged import Integers, owners, ranks_within
from gq_dist.graphs.schema import Schema
from gq_dist.matching.aligner import Aligner
from gq_dist.matching.names import vertex_names
from gq_dist.matching.pairs import Pairs
from gq_dist.quantize.encoded import Encoded
from gq_dist.quantize.regions import Placed, Regions
from gq_dist.quantize.sums import Sums
from gq_dist.quantize.update import Renumbering

Carried = Mapping[str, np.ndarray]


class Stride(NamedTuple):
    """One SGG step, region by region."""

    steps: Floats  # the share of the way to go; 0 without members
    fresh: NDArray[np.bool_]  # whether the code graph has not moved since it was seeded
    carried: Carried  # what the space left at the last step


class Moved(NamedTuple):
    codes: GraphBatch
    savings: Floats  # about how much each region's distortion should fall
    carried: Carried


@dataclass(frozen=True, eq=False)
class Space(ABC):
    """With corresponding vertices, a vertex's place is that of its name in `names`."""

    aligner: Aligner
    schema: Schema
    names: tuple[str, ...] = ()
    budget: float = 1.0

    revisits: ClassVar[bool] = False  # whether a step must keep its graphs' places for `Regions`

    @abstractmethod
    def codes_from(self, graphs: GraphBatch, rows: Integers) -> GraphBatch:
        """These graphs as code graphs."""

    @abstractmethod
    def summed(self, placed: Placed, seed: int) -> Any:
        """The detail of a partition's sums."""

    @abstractmethod
    def centroids(
        self, codes: GraphBatch, sums: Sums[Any], regions: Regions
    ) -> tuple[GraphBatch, Renumbering]:
        """The Lloyd step, which raises no region's cost."""

    def stepped(
        self, codes: GraphBatch, sums: Sums[Any], regions: Regions, stride: Stride
    ) -> Moved:
        """The SGG step."""
        raise NotImplementedError

    def encoded(self, graphs: GraphBatch, codes: GraphBatch, pairs: Pairs) -> Encoded:
        """The encoding, with unmatched vertices placed after the code graph's own.

        The code graph is empty there, so costs stay the same. Canonical order says who goes where.
        """
        encoded = Encoded.of(graphs, codes, pairs)
        if self.aligner.aligned:
            return encoded._replace(places=self.places_by_name(graphs, pairs.left))
        unmatched = np.flatnonzero(pairs.mappings < 0)
        if len(unmatched):
            pair = owners(pairs.offsets)[unmatched]
            slots = pairs.input_slots(graphs.prepared)[unmatched]
            encoded.places[slots] = codes.prepared.orders[pairs.right[pair]] + ranks_within(pair)
        return encoded

    def aligned_anew(
        self, xs: GraphBatch, ys: GraphBatch, left: Integers, right: Integers
    ) -> Pairs:
        """Always the same, so that a new code graph keeps the promise that it was chosen for."""
        return self.aligner.align(xs, ys, left, right, self.budget)

    def places_by_name(self, graphs: GraphBatch, rows: Integers) -> NDArray[np.int32]:
        own = vertex_names(graphs, rows)[0]
        known = {name: place for place, name in enumerate(self.names)}
        return own.lookup([known.get(name, -1) for name in own.labels], -1).astype(np.int32)


def replaced(codes: GraphBatch, regions: Integers, new: GraphBatch) -> GraphBatch:
    """`codes`, with `new` in the places of `regions`."""
    chosen = np.arange(len(codes))
    chosen[regions] = len(chosen) + np.arange(len(regions))
    return codes.followed_by(new).take(chosen)
