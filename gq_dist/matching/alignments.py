"""The results of aligning pairs. They stay in arrays until one is asked for."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from math import sqrt
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.features import Floats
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
        return np.sqrt(self._pairs.costs)

    @property
    def kernels(self) -> Floats:
        return self._pairs.kernels.copy()

    @property
    def lower_bounds(self) -> Floats:
        return np.sqrt(self._floors_of(np.arange(len(self))))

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
        self.distance = sqrt(batch._pairs.costs[pair])
        self.kernel = float(batch._pairs.kernels[pair])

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

    @cached_property
    def lower_bound(self) -> float:
        """Proven: no mapping has a smaller distance, to within the tolerance of `exact`."""
        return sqrt(self._all._floors_of(np.array([self._pair]))[0])

    @property
    def exact(self) -> bool:
        """Whether the squares of distance and bound meet, within 1e-12 of the squared lengths."""
        lengths = self.distance**2 + 2 * self.kernel
        return self.distance**2 - self.lower_bound**2 <= TOLERANCE * lengths

    def __repr__(self) -> str:
        return f"Alignment(distance={self.distance:.6g}, mapping={self.mapping.tolist()})"
