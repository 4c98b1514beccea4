"""Sorting and hashing for compiled code, which may not allocate."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gq_dist.jit import inline, step

Array = NDArray[Any]
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)


@inline
def scramble(bits: Any) -> Any:
    """A bijection of 64-bit words that spreads every input bit over the output."""
    word = np.uint64(bits) + _GOLDEN
    word = (word ^ (word >> _HALF)) * _GOLDEN
    word = (word ^ (word >> _HALF)) * _GOLDEN
    return word ^ (word >> _HALF)


@step
def sort_by(items: Array, first: Array, second: Array) -> None:
    """Shell sort of `items` by `(first[item], second[item])`."""
    gap = 1
    while 9 * gap < len(items):
        gap = 3 * gap + 1
    while gap:
        for start in range(gap, len(items)):
            item, at = items[start], start
            while at >= gap:
                before = items[at - gap]
                if (first[before], second[before]) <= (first[item], second[item]):
                    break
                items[at] = before
                at -= gap
            items[at] = item
        gap //= 3


@step
def sort_by_cell(major: Array, minor: Array, items: Array, spare: Array, counts: Array) -> None:
    """Fill `items` with 0, 1, ... in stable order of (major, minor), both below `len(counts)`."""
    for item in range(len(items)):
        items[item] = item
    for keys, source, target in ((minor, items, spare), (major, spare, items)):
        for key in range(len(counts)):
            counts[key] = 0
        for item in range(len(items)):
            counts[keys[item]] += 1
        total = 0
        for key in range(len(counts)):
            counts[key], total = total, total + counts[key]
        for at in range(len(items)):
            key = keys[source[at]]
            target[counts[key]] = source[at]
            counts[key] += 1
