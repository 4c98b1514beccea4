"""Search, picks, labels and sweeps follow the model's own distance."""

import networkx as nx
import numpy as np
import pytest

import gq_dist as gq


def by_degree(x, y):
    mapping = np.full(x.order, -1)
    shared = min(x.order, y.order)
    ranks = [np.argsort(-graph.to_dense().sum(axis=(1, 2)), kind="stable") for graph in (x, y)]
    mapping[ranks[0][:shared]] = ranks[1][:shared]
    return mapping


MEASURES = {
    "edits": {"costs": gq.EditCosts(vertex_insert=3)},
    "aligned": {"aligned": True},
    "own aligner": {"aligner": by_degree},
    "weights": {"geometry": gq.Geometry(weights={"kind": 4})},
}


@pytest.fixture(scope="module")
def graphs():
    graphs = [nx.gnp_random_graph(3 + seed % 4, 0.5, seed) for seed in range(60)]
    for seed, graph in enumerate(graphs):
        nx.set_node_attributes(graph, {v: "ab"[v * seed % 3 == 1] for v in graph}, "kind")
    return gq.read(graphs)


@pytest.mark.parametrize("measure", MEASURES.values(), ids=MEASURES)
def test_results_are_in_the_model_s_distance(graphs, measure):
    model = gq.GraphKMeans(3, n_init=1, max_iter=3, random_state=0, **measure).fit(graphs)
    distances = gq.pairwise_distances(graphs, graphs[:], **measure)
    found = gq.SearchIndex(model, graphs).search(graphs[:9], 3, candidates=12)
    assert not found.distances[:, 0].any()
    np.testing.assert_allclose(
        found.distances, np.take_along_axis(distances[:9], found.positions, 1)
    )
    picks = gq.pick(model, 1, graphs, have=graphs[:5])
    assert picks.gaps[0] == pytest.approx(distances[:, :5].min(axis=1).max())
    table = gq.label_table(model, graphs, runner_up=True)
    assert (table["runner_up"] != table["cluster"]).all()
    assert (table["runner_up_distance"] >= table["distance"]).all()
    apart = gq.pairwise_distances(graphs, aligned=measure.get("aligned", False)) > 0
    first_copies = apart.argmin(axis=1)
    picks = gq.pick(model, 99, graphs, have=graphs[:5], diverse=False)
    assert sorted(first_copies[picks.positions]) == sorted(set(first_copies[first_copies >= 5]))


@pytest.mark.parametrize(
    "estimator",
    [
        gq.GraphKMedoids(),
        gq.MiniBatchGraphKMeans(power=1),
        *(gq.GraphKMeans(**measure) for measure in MEASURES.values()),
    ],
    ids=["medoids", "power", *MEASURES],
)
def test_a_sweep_measures_as_its_estimator_does(graphs, estimator):
    estimator.set_params(n_init=1, max_iter=2, random_state=0)
    two, four = gq.sweep(graphs, [2, 4], estimator, repeats=2).points
    assert four.training_distortion < two.training_distortion
    own = estimator.set_params(n_clusters=4).fit(graphs).distortion_
    assert four.training_distortion == pytest.approx(own, rel=0.2)
