"""The results of aligning pairs. They stay in arrays until one is asked for."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from math import asin, sqrt
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from gq_dist.errors import InputError
from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.features import Floats
from gq_dist.graphs.graph import Graph
from gq_dist.graphs.ragged import Integers
from gq_dist.matching.aligner import Aligner
from gq_dist.matching.pairs import Pairs
from gq_dist.matching.proof_kernels import TOLERANCE


class Alignments(Sequence["Alignment"]):
    """A sequence of `Alignment`, which also gives each figure for all pairs as an array."""

    def __init__(
        self, xs: GraphBatch, ys: GraphBatch, pairs: Pairs, aligner: Aligner, floors: Floats | None
    ) -> None:
        self._xs, self._ys, self._pairs, self._aligner = xs, ys, pairs, aligner
        self._floors = floors

    @property
    def distances(self) -> Floats:
        return self._aligner.distances(self._pairs.costs)

    @property
    def kernels(self) -> Floats | None:
        return None if self._aligner.costs else self._pairs.kernels.copy()

    @property
    def lower_bounds(self) -> Floats:
        return self._aligner.distances(self._floors_of(np.arange(len(self))))

    def _floors_of(self, chosen: Integers) -> Floats:
        if self._floors is None:
            self._floors = np.full(len(self), np.nan)
        missing = chosen[np.isnan(self._floors[chosen])]
        if len(missing):
            self._floors[missing] = self._aligner.prove(
                self._xs, self._ys, self._pairs.take(missing), time_limit=0
            )
        return self._floors[chosen]

    def __len__(self) -> int:
        return len(self._pairs.left)

    @overload
    def __getitem__(self, index: int) -> Alignment: ...
    @overload
    def __getitem__(self, index: slice) -> list[Alignment]: ...
    def __getitem__(self, index: Any) -> Alignment | list[Alignment]:
        chosen = range(len(self))[index]
        if isinstance(chosen, range):
            return [Alignment(self, pair) for pair in chosen]
        return Alignment(self, chosen)

    def __repr__(self) -> str:
        return f"Alignments({len(self):,} pairs)"


class Alignment:
    """A mapping from one graph to another, and its true cost."""

    def __init__(self, batch: Alignments, pair: int) -> None:
        self._all, self._pair = batch, pair
        cost, edits = float(batch._pairs.costs[pair]), batch._aligner.costs
        self.distance = cost if edits else sqrt(cost)
        self.kernel = None if edits else float(batch._pairs.kernels[pair])

    @cached_property
    def mapping(self) -> NDArray[np.int64]:
        """For each vertex of the first graph, its vertex in the second, or -1."""
        pairs, x, y = self._all._pairs, self._all._xs.prepared, self._all._ys.prepared
        left, right = pairs.left[self._pair], pairs.right[self._pair]
        images = pairs.mappings[pairs.offsets[self._pair] : pairs.offsets[self._pair + 1]]
        first, other = x.vertex_offsets[left], y.vertex_offsets[right]
        targets = [*y.input_vertex[other : y.vertex_offsets[right + 1]].tolist(), -1]
        mapping = [-1] * len(images)
        for vertex, image in zip(
            x.input_vertex[first : first + len(images)].tolist(), images.tolist(), strict=True
        ):
            mapping[vertex] = targets[image]
        return np.array(mapping, np.int64)

    @property
    def graphs(self) -> tuple[Graph, Graph]:
        """The two graphs, under the schema that they were compared in."""
        pairs = self._all._pairs
        return self._all._xs[pairs.left[self._pair]], self._all._ys[pairs.right[self._pair]]

    @property
    def lengths(self) -> tuple[float, float]:
        pairs, x, y = self._all._pairs, self._all._xs.prepared, self._all._ys.prepared
        own, other = pairs.left[self._pair], pairs.right[self._pair]
        return sqrt(x.squared_lengths[own]), sqrt(y.squared_lengths[other])

    @property
    def angle(self) -> float:
        """In radians. It comes from the distance, since an arc cosine loses small angles."""
        own, other = self.lengths
        if self.kernel is None or not own or not other:
            raise InputError("There is no angle under edit costs, or with a graph of length 0.")
        sine_squared = (self.distance**2 - (own - other) ** 2) / (4 * own * other)
        return 2 * asin(sqrt(min(max(sine_squared, 0), 1)))

    @cached_property
    def lower_bound(self) -> float:
        """Proven: no mapping has a smaller distance, to within the tolerance of `exact`."""
        return self._all._aligner.distances(self._all._floors_of(np.array([self._pair]))).item()

    @property
    def exact(self) -> bool:
        """Whether the squares of distance and bound meet, within 1e-12 of the squared lengths.

        Edit distances meet within 1e-12 of the cost of deleting one graph and inserting the other.
        """
        if self.kernel is None:
            return self.lower_bound == self.distance
        lengths = self.distance**2 + 2 * self.kernel
        return self.distance**2 - self.lower_bound**2 <= TOLERANCE * lengths

    def _repr_svg_(self) -> str:
        from gq_dist.drawing import alignment_svg

        return alignment_svg(*self.graphs, self.mapping, caption=f"distance {self.distance:.4g}")

    def __repr__(self) -> str:
        return f"Alignment(distance={self.distance:.6g}, mapping={self.mapping.tolist()})"
