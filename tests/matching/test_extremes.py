"""Unusual sizes and values: a slightly changed copy must still be matched with its original."""

import signal
import subprocess
import sys

import networkx as nx
import numpy as np
import pytest

import gq_dist as gq
from tests.naive import matching as naive
from tests.naive.tensors import molecule_like, random_tensor, shuffled


def assert_recovers(x, y, random, slack=1.0, **options):
    """x and y correspond as given; the search must do as well with y shuffled."""
    planted = naive.cost(x, y, range(len(x)))
    y = shuffled(y, random)
    found = gq.align(gq.Graph.from_dense(x), gq.Graph.from_dense(y), **options)
    assert found.distance**2 == pytest.approx(naive.cost(x, y, found.mapping), rel=1e-9, abs=0)
    assert found.distance**2 <= planted * slack * (1 + 1e-9)


def jittered(x, random, size=0.02):
    return x * (1 + size * random_tensor(random, len(x), x.shape[2], 1.0, signed=True))


@pytest.mark.parametrize("scale", [1e-60, 1e-6, 1, 1e6, 1e60])
@pytest.mark.parametrize("density", [0.1, 1.0])
def test_any_scale(random, scale, density):
    x = scale * random_tensor(random, 24, 2, density, signed=True)
    assert_recovers(x, jittered(x, random), random)


@pytest.mark.parametrize("offset", [10, 1e3, 1e6])
@pytest.mark.parametrize("on_edges", [False, True])
def test_small_differences_on_a_large_offset(random, offset, on_edges):
    x = molecule_like(random, 20)[..., 1:]
    x[range(20), range(20), :2] = random.normal(size=(20, 2))
    if on_edges:
        x = random_tensor(random, 20, 1, 1.0)
    lift = offset * (1 if on_edges else np.eye(20)[..., None] * [1, 1, 0, 0])
    assert_recovers(x + lift, jittered(x, random) + lift, random)


@pytest.mark.parametrize("n", [15, 16, 31, 32, 33, 64, 65])
def test_orders_around_the_vector_widths(random, n):
    y = molecule_like(random, n + 1, labels=6)
    assert_recovers(y[:n, :n], y, random)


def test_a_tiny_graph_is_found_inside_a_large_one(random):
    y = molecule_like(random, 400, labels=6)
    assert_recovers(y[:5, :5], y, random)


def test_directed_graphs_keep_their_direction(random):
    x = random_tensor(random, 25, 1, 0.1, directed=True, whole=True)
    y = x.copy()
    y[0, 1] += 1
    assert_recovers(x, y, random, effort="best")
    star = nx.DiGraph([(0, 1), (0, 2), (0, 3)])
    assert gq.align(star, star.reverse(), "exact").distance == 2


def test_long_attribute_vectors(random):
    x = random.normal(size=(20, 20, 500)) * molecule_like(random, 20).any(axis=2)[..., None]
    x = x + x.transpose(1, 0, 2)
    assert_recovers(x, jittered(x, random), random)


def test_a_huge_vocabulary(random):
    graphs = [nx.path_graph(15) for _ in range(3000)]
    for graph in graphs:
        for data in [*graph.nodes.values(), *graph.edges.values()]:
            data["type"] = int(random.integers(41_325))
    changed = graphs[0].copy()
    changed.nodes[3]["type"] = graphs[1].nodes[0]["type"]
    everything = gq.read([*graphs, changed])
    assert len(everything.schema.channels) > 41_325
    assert gq.align(everything[0], everything[-1]).distance ** 2 == pytest.approx(2)


@pytest.mark.parametrize(
    "graph",
    [
        nx.random_labeled_tree(2000, seed=0),
        nx.barabasi_albert_graph(400, 2, 0),
        nx.gnm_random_graph(400, 1200, 0),
    ],
)
def test_large_graphs_with_few_labels(random, graph):
    nx.set_node_attributes(graph, {v: f"t{random.integers(8)}" for v in graph}, "type")
    changed = graph.copy()
    changed.remove_edges_from(list(graph.edges)[::100])
    assert gq.align(graph, changed).distance ** 2 <= 0.03 * (len(graph) + 2 * len(graph.edges))


def test_past_the_limit_the_refusal_names_it():
    with pytest.raises(gq.InputError, match="4,096"):
        gq.align(nx.empty_graph(4097), nx.empty_graph(2))


def test_a_time_limit_gives_the_best_mapping_and_a_bound(random):
    x, y = (gq.Graph.from_dense(random_tensor(random, 40, 1, 1.0)) for _ in range(2))
    heuristic = gq.align(x, y, "best")
    found = gq.align(x, y, "exact", time_limit=0.05)
    assert not found.exact
    assert heuristic.lower_bound <= found.lower_bound < found.distance <= heuristic.distance


ENDLESS = """
import numpy as np, gq_dist as gq
x, y = np.random.default_rng(0).random((2, 40, 40))
gq.align(x, y, "exact", time_limit=0.01)
try:
    print("searching", flush=True)
    gq.align(x, y, "exact")
except KeyboardInterrupt:
    print("stopped")
"""


def test_ctrl_c_stops_an_exact_search():
    with subprocess.Popen(
        [sys.executable, "-c", ENDLESS], stdout=subprocess.PIPE, text=True
    ) as run:
        try:
            assert run.stdout.readline() == "searching\n"
            with pytest.raises(subprocess.TimeoutExpired):
                run.wait(0.3)
            run.send_signal(signal.SIGINT)
            assert run.communicate(timeout=60)[0] == "stopped\n"
        finally:
            run.kill()
