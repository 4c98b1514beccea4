"""Graphs encoded under a codebook: each one's code graph, cost and mapping."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.features import Floats
from gq_dist.graphs.ragged import Integers
from gq_dist.matching.pairs import Pairs


class Encoded(NamedTuple):
    """Graph g's vertices, in the input's order, go to the `places` from `offsets[g]` on."""

    labels: Integers
    costs: Floats
    offsets: Integers
    places: NDArray[np.int32]

    @classmethod
    def of(cls, graphs: GraphBatch, codes: GraphBatch, pairs: Pairs) -> Encoded:
        places = pairs.input_mappings(graphs.prepared, codes.prepared)
        return cls(pairs.right, pairs.costs, pairs.offsets, places)
