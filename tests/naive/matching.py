"""Alignment by trying every mapping, on dense tensors of shape (n, n, channels)."""

from itertools import permutations

import numpy as np


def placed(x, mapping, size):
    """x in another graph's numbering; unmatched vertices go to new places from `size` on."""
    places = np.array(mapping, int)
    unmatched = places < 0
    assert len(set(places[~unmatched])) == (~unmatched).sum(), "two vertices share an image"
    assert (places < size).all()
    places[unmatched] = size + np.arange(unmatched.sum())
    moved = np.zeros((size + len(x), size + len(x), x.shape[2]))
    moved[np.ix_(places, places)] = x
    return moved


def cost(x, y, mapping):
    difference = placed(x, mapping, len(y))
    difference[: len(y), : len(y)] -= y
    return float((difference**2).sum())


def mappings(n, m, order=None):
    nulls = n if order is None else min(n, order - m)
    return set(permutations([*range(m), *[-1] * nulls], n))


def least_cost(x, y, order=None):
    return min(cost(x, y, mapping) for mapping in mappings(len(x), len(y), order))
