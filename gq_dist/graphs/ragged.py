"""Flat arrays cut into items by offsets: item i is `flat[offsets[i]:offsets[i + 1]]`."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Integers = NDArray[np.int64]


def offsets_of(lengths: ArrayLike) -> Integers:
    lengths = np.asarray(lengths)
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, out=offsets[1:], dtype=np.int64)
    return offsets


def owners(offsets: Integers) -> Integers:
    """For each flat position, the item that it belongs to."""
    return np.repeat(np.arange(len(offsets) - 1), offsets[1:] - offsets[:-1])


def ranges(starts: Integers, lengths: Integers) -> tuple[Integers, Integers]:
    """The offsets and the concatenation of `arange(start, start + length)`."""
    offsets = offsets_of(lengths)
    return offsets, np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])


def select(offsets: Integers, items: Integers) -> tuple[Integers, Integers]:
    """The new offsets and the flat positions of `items`."""
    starts = offsets[items]
    return ranges(starts, offsets[items + 1] - starts)


def join_offsets(parts: list[Integers]) -> Integers:
    """The offsets of several ragged arrays laid end to end."""
    return offsets_of(np.concatenate([part[1:] - part[:-1] for part in parts]))


def ranks_within(groups: Integers, *keys: NDArray[Any]) -> Integers:
    """Each item's place within its group, by `keys` or else as it stands. `groups` is sorted."""
    ranks = np.empty(len(groups), np.int64)
    order = np.lexsort((*keys[::-1], groups))
    ranks[order] = np.arange(len(groups)) - np.searchsorted(groups, groups)
    return ranks


def pairs_by_key(keys: Integers, others: Integers) -> tuple[Integers, Integers]:
    """The positions of each key and of each equal one in `others`, which is sorted."""
    starts = np.searchsorted(others, keys)
    counts = np.searchsorted(others, keys, side="right") - starts
    return np.arange(len(keys)).repeat(counts), ranges(starts, counts)[1]
