"""The same graph gets the same answer."""

import os
import subprocess
import sys
from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from hypothesis import given

import gq_dist as gq
from tests.naive.tensors import (
    batch,
    from_networkx,
    molecule_like,
    random_tensor,
    shuffled,
    tensor_pairs,
)


def shrikhande():
    steps = [(0, 1), (1, 0), (1, 1)]
    cells = np.ndindex(4, 4)
    return nx.Graph(((i, j), ((i + a) % 4, (j + b) % 4)) for i, j in cells for a, b in steps)


def latin_square_graph(square):
    cells = list(np.ndindex(5, 5))
    return nx.Graph(
        (a, b)
        for a, b in combinations(cells, 2)
        if a[0] == b[0] or a[1] == b[1] or square[a] == square[b]
    )


def regular_graphs():
    """Colour refinement tells none of those with equal parameters apart."""
    no_group = [[0, 1, 2, 3, 4], [1, 0, 3, 4, 2], [2, 3, 4, 0, 1], [3, 4, 1, 2, 0], [4, 2, 0, 1, 3]]
    graphs = [
        shrikhande(),
        nx.cartesian_product(nx.complete_graph(4), nx.complete_graph(4)),
        latin_square_graph(np.add.outer(range(5), range(5)) % 5),
        latin_square_graph(np.array(no_group)),
        nx.cycle_graph(12),
        nx.disjoint_union(nx.cycle_graph(5), nx.cycle_graph(7)),
        nx.disjoint_union_all([nx.cycle_graph(3)] * 4),
        nx.hypercube_graph(4),
        *(nx.random_regular_graph(3, 20, seed) for seed in range(3)),
    ]
    return [from_networkx(graph) for graph in graphs]


def assorted(random):
    return [
        *(molecule_like(random, n) for n in (4, 14, 20, 20, 40)),
        *(random_tensor(random, 18, 5, 0.05, directed=True, signed=True) for _ in range(2)),
        *(random_tensor(random, n, 5, 0.9, signed=True) for n in (12, 36, 36)),
    ]


@given(tensor_pairs(most=14))
def test_distances_ignore_sides_and_numbering(pair):
    random = np.random.default_rng(1)
    x, y = pair
    xs, ys = [x, y, shuffled(x, random), x], [y, x, shuffled(y, random), shuffled(x, random)]
    distances = gq.align_pairs(batch(xs), batch(ys)).distances
    assert distances[0] == distances[1] == distances[2]
    assert distances[3] == 0


def test_regular_graphs_are_told_apart_and_found_again(random):
    graphs = regular_graphs()
    distances = gq.pairwise_distances(batch(graphs))
    assert ((distances == 0) == np.eye(len(graphs))).all()
    for _ in range(5):
        sides = (batch([shuffled(x, random) for x in graphs]) for _ in range(2))
        np.testing.assert_array_equal(gq.pairwise_distances(*sides), distances)


def test_no_two_graphs_of_the_atlas_coincide(random):
    graphs = [from_networkx(graph) for graph in nx.graph_atlas_g()]
    certificates = batch(graphs).prepared.certificates
    assert len(set(certificates)) == len(graphs)
    again = batch([shuffled(x, random) for x in graphs]).prepared.certificates
    np.testing.assert_array_equal(again, certificates)


def test_a_distance_ignores_the_rest_of_the_batch(random):
    graphs = [gq.Graph.from_dense(x) for x in assorted(random)]
    together = gq.pairwise_distances(graphs)
    for i, j in combinations(range(len(graphs)), 2):
        assert gq.align(graphs[j], graphs[i]).distance == together[i, j]


def fingerprint():
    """The last bits of many distances, and of a fit that uses the screen."""
    random = np.random.default_rng(3)
    distances = gq.pairwise_distances(batch(assorted(random)))
    graphs = batch([molecule_like(random, n) for n in random.integers(6, 20, 3000)])
    model = gq.MiniBatchGraphKMeans(10, max_iter=3, n_init=1, random_state=0).fit(graphs)
    return f"{distances.sum().hex()} {model.distortion_.hex()} {model.cluster_sizes_}"


@pytest.mark.skipif("NUMBA_CPU_NAME" in os.environ, reason="this run has no other CPU to compare")
def test_a_generic_cpu_gives_the_same_bits():
    script = "from tests.matching.test_invariance import fingerprint; print(fingerprint())"
    environment = {**os.environ, "NUMBA_CPU_NAME": "generic"}
    printed = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert printed.strip() == fingerprint()
