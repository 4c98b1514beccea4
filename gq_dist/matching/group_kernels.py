"""The best mapping among the elements of a permutation group."""

import numpy as np

from gq_dist.graphs.prepared import Prepared
from gq_dist.graphs.sort_kernels import Array
from gq_dist.jit import kernel
from gq_dist.matching.cost_kernels import CostScratch, invert, mapping_cost, rows_of
from gq_dist.matching.pairs import Pairs, write_mapping


@kernel
def try_all_elements(
    xs: Prepared,
    ys: Prepared,
    pairs: Pairs,
    start: int,
    stop: int,
    elements: Array,
    canonical: Array,
    mapping: Array,
    scratch: CostScratch,
) -> None:
    """Elements permute the input's numbers, and mappings are in canonical ones."""
    degree = len(mapping)
    for pair in range(start, stop):
        left, right, least = pairs.left[pair], pairs.right[pair], np.inf
        x, y = rows_of(xs, left), rows_of(ys, right)
        own = xs.input_vertex[xs.vertex_offsets[left] :]
        invert(ys.input_vertex[ys.vertex_offsets[right] :][:degree], canonical)
        for element in range(len(elements)):
            for i in range(degree):
                mapping[i] = canonical[elements[element, own[i]]]
            cost = mapping_cost(x, y, mapping, scratch)[0]
            if cost < least:
                least = cost
                write_mapping(pairs, pair, True, mapping)
