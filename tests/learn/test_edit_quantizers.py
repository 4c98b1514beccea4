"""Median graphs and medoids, by Lloyd and by SGG."""

from itertools import product

import networkx as nx
import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

import gq_dist as gq
from gq_dist.learn import data as partitioning
from tests.matching.edits.test_distances import COSTS, KINDS, SCHEMA, random_graph, shuffled
from tests.naive import edits as naive

LEARNERS = [gq.GraphKMeans, gq.MiniBatchGraphKMeans, gq.GraphKMedoids]
DRAWING = gq.EditCosts(1, 1, gq.Distance(), 0.5, 0.5, 0)
SHAPES = [nx.path_graph(4), nx.star_graph(4), nx.cycle_graph(6)]


def drawings(random, count):
    """Three shapes with shaky vertices; some have a stray vertex or lack an edge."""
    graphs, truth = [], np.arange(count) % len(SHAPES)
    for kind in truth:
        graph = SHAPES[kind].copy()
        if random.random() < 0.3:
            graph.remove_edge(*list(graph.edges)[random.integers(3)])
        if random.random() < 0.3:
            graph.add_edge(0, 9)
        for vertex in graph:
            graph.nodes[vertex]["pos"] = tuple(random.normal((vertex, kind * (vertex % 2)), 0.2))
        graphs.append(shuffled(graph, random))
    return graphs, truth


def content(model):
    graphs = [code.to_networkx() for code in model.cluster_centers_]
    parts = [(list(graph.nodes(data=True)), list(graph.edges(data=True))) for graph in graphs]
    return parts, model.history_, model.distortion_, list(model.labels_)


@pytest.mark.parametrize("learner", LEARNERS[:2])
def test_medians_recover_the_shapes_and_beat_medoids_on_new_graphs(random, learner):
    (graphs, truth), (unseen, _) = drawings(random, 90), drawings(random, 90)
    options = {"costs": DRAWING, "random_state": 0, "n_init": 1}
    model, medoids = (each(3, **options).fit(graphs) for each in (learner, gq.GraphKMedoids))
    assert adjusted_rand_score(truth, model.labels_) == 1
    for kind, shape in enumerate(SHAPES):
        assert nx.is_isomorphic(model.cluster_centers_[model.labels_[kind]].to_networkx(), shape)
    assert model.score(unseen) > medoids.score(unseen)


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("name", COSTS)
def test_figures_are_true_and_lloyd_never_rises(random, learner, name):
    costs, functions = COSTS[name]
    graphs = [random_graph(random, random.integers(6), KINDS[n % 4]) for n in range(28)]
    batch = gq.read(graphs, schema=SCHEMA)
    model = learner(3, costs=costs, n_init=1, max_iter=5, tol=0, random_state=0).fit(batch)
    encoding = model.encode(batch)
    paths = zip(batch, model.decode(encoding), encoding.mappings, strict=True)
    true = [
        naive.path_cost(x.to_networkx(), y.to_networkx(), list(m), functions) for x, y, m in paths
    ]
    np.testing.assert_allclose(encoding.distances, true, atol=1e-12)
    np.testing.assert_array_equal(encoding.labels, model.labels_)
    assert model.distortion_ == pytest.approx(np.mean(true))
    if learner is not gq.MiniBatchGraphKMeans:  # a rise would have ended the fit early
        assert (np.diff(model.history_) <= 0).all()
        assert model.n_iter_ == 5 or model.history_[-1] == pytest.approx(model.history_[-2])


@pytest.mark.parametrize("seed", range(5))
def test_with_corresponding_vertices_no_graph_is_a_better_median(seed):
    random, costs = np.random.default_rng(seed), gq.EditCosts(2, 1, 2.5, 0.5, 3, 0)

    def graph_of(labels, edges):
        graph = nx.Graph()
        graph.add_nodes_from((v, {"type": t}) for v, t in zip("pqr", labels, strict=True) if t)
        pairs = (pair for pair, there in zip(("pq", "pr", "qr"), edges, strict=True) if there)
        graph.add_edges_from(tuple(pair) for pair in pairs if set(pair) <= set(graph))
        return graph

    everything = [
        graph_of(*each)
        for each in product(product(["", "a", "b"], repeat=3), product([0, 1], repeat=3))
    ]
    members, weights = [everything[at] for at in random.integers(216, size=9)], random.random(9)
    median = gq.mean(members, aligned=True, costs=costs, weights=weights).to_networkx()
    totals = weights @ gq.pairwise_distances(
        members, [median, *everything], aligned=True, costs=costs
    )
    assert totals[0] == pytest.approx(totals.min())


@pytest.mark.parametrize("learner", LEARNERS[:2])
@pytest.mark.parametrize(
    ("cost", "centre"),
    [
        (gq.Distance(power=2), np.mean),
        (gq.Distance(), np.median),
        (lambda a, b: (a["x"] - b["x"]) ** 2, np.mean),
        (lambda a, b: abs(a["x"] - b["x"]), np.median),
    ],
)
def test_a_number_follows_the_gradient_to_its_mean_or_median(random, learner, cost, centre):
    numbers, graphs = random.exponential(size=201), [nx.empty_graph(1) for _ in range(201)]
    for graph, x in zip(graphs, numbers, strict=True):
        graph.nodes[0]["x"] = x
    model = learner(1, costs=gq.EditCosts(50, 50, cost), tol=1e-7, n_init=1, random_state=0)
    found = model.fit(graphs).cluster_centers_[0].to_networkx().nodes[0]["x"]
    assert found == pytest.approx(centre(numbers), abs=0.001 if learner is gq.GraphKMeans else 0.03)


def test_sgg_changes_discrete_choices_from_a_wrong_start(random):
    def chain(labels):
        graph = nx.path_graph(len(labels))
        nx.set_node_attributes(graph, dict(enumerate(labels)), "type")
        return graph

    graphs = [chain("abcd" if random.random() < 0.7 else "xbc") for _ in range(200)]
    options = {"costs": gq.EditCosts(), "batch_size": 16, "random_state": 0}
    model = gq.MiniBatchGraphKMeans(1, init=[chain("xbc")], **options).fit(graphs)
    assert gq.align(model.cluster_centers_[0], chain("abcd"), costs=gq.EditCosts()).distance == 0


@pytest.mark.parametrize("learner", LEARNERS)
def test_one_model_whatever_the_storage_and_it_survives_saving(
    random, learner, tmp_path, monkeypatch
):
    graphs, _ = drawings(random, 60)
    model = learner(4, costs=DRAWING, n_init=1, max_iter=4, random_state=1)
    expected = content(model.fit(graphs))
    monkeypatch.setattr(partitioning, "PARTITION_CELLS", 64)
    assert content(model.fit(gq.ingest(graphs, tmp_path / "corpus.zarr"))) == expected
    model.save(tmp_path / "run")
    loaded = gq.load(tmp_path / "run")
    assert (type(loaded), content(loaded)) == (learner, expected)
    np.testing.assert_array_equal(loaded.predict(graphs), model.labels_)


def test_partial_fit_goes_on_after_saving(random, tmp_path):
    (first, _), (second, _) = drawings(random, 30), drawings(random, 30)
    model = gq.MiniBatchGraphKMeans(3, costs=DRAWING, random_state=0).partial_fit(first)
    model.save(tmp_path / "run")
    assert content(gq.load(tmp_path / "run").partial_fit(second)) == content(
        model.partial_fit(second)
    )


def test_a_run_names_the_function_that_it_lacks(random, tmp_path):
    def gap(old, new):
        return abs(old["pos"][0] - new["pos"][0])

    graphs, costs = drawings(random, 12)[0], gq.EditCosts(vertex_substitute=gap)
    model = gq.GraphKMedoids(2, costs=costs, random_state=0).fit(graphs)
    model.save(tmp_path / "run")
    assert content(gq.load(tmp_path / "run")) == content(model)
    with pytest.raises(gq.InputError, match=r"function .*gap.*costs="):
        gq.load(tmp_path / "run").predict(graphs)
    with pytest.raises(gq.InputError, match="was fitted with the costs"):
        gq.load(tmp_path / "run", costs=DRAWING)
    assert gq.load(tmp_path / "run", costs=costs).score(graphs) == -model.distortion_
