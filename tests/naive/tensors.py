"""Random graphs as dense tensors."""

import networkx as nx
import numpy as np
from hypothesis import strategies as st

import gq_dist as gq


def random_tensor(random, n, channels=2, density=0.5, directed=False, signed=False, whole=False):
    values = random.integers(1, 3, (n, n, channels)) if whole else random.random((n, n, channels))
    if signed:
        values = values * random.choice([-1, 1], values.shape)
    x = values * (random.random(values.shape) < density) * 1.0
    if directed:
        return x
    upper = np.triu(np.ones((n, n)))[..., None] > 0
    return np.where(upper, x, x.transpose(1, 0, 2))


def molecule_like(random, n, labels=3):
    """A labelled tree with a few more edges."""
    x = np.zeros((n, n, labels + 2))
    x[np.arange(n), np.arange(n), random.integers(labels, size=n)] = 1
    edges = [(i, random.integers(max(0, i - 3), i)) for i in range(1, n)]
    edges += [(i, i - 5) for i in range(5, n, 7)]
    for i, j in edges:
        x[i, j] = x[j, i] = np.eye(labels + 2)[labels + random.integers(2)]
    return x


def from_networkx(graph):
    return (nx.to_numpy_array(graph) + np.eye(len(graph)))[..., None]


def shuffled(x, random):
    order = random.permutation(len(x))
    return x[np.ix_(order, order)]


def batch(tensors):
    return gq.GraphBatch([gq.Graph.from_dense(x) for x in tensors])


def families(random, count, kinds=3, n=12, noise=0.05):
    """Shuffled, noisy copies of a few prototypes, and which prototype each is of."""
    prototypes = [molecule_like(random, n + kind) for kind in range(kinds)]
    truth = np.arange(count) % kinds
    copies = [prototypes[kind] * (1 + noise * random.normal()) for kind in truth]
    return [shuffled(x, random) for x in copies], truth


@st.composite
def tensor_pairs(draw, most=4):
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    kind = {name: draw(st.booleans()) for name in ("directed", "signed", "whole")}
    kind |= {
        "channels": draw(st.integers(1, 3)),
        "density": draw(st.sampled_from([0, 0.3, 0.7, 1])),
    }
    return [random_tensor(random, draw(st.integers(0, most)), **kind) for _ in range(2)]
