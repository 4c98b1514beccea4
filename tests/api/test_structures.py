"""Other structures, other groups and the user's aligner."""

import networkx as nx
import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score

import gq_dist as gq
from tests.naive import matching as naive
from tests.naive.tensors import batch, families, random_tensor

ROTATION, MIRROR = [1, 2, 3, 4, 5, 0], [5, 4, 3, 2, 1, 0]
LEARNERS = [gq.GraphKMeans, gq.MiniBatchGraphKMeans, gq.GraphKMedoids]


@pytest.mark.parametrize(
    ("generators", "size"),
    [
        ([range(6)], 1),
        ([ROTATION], 6),
        ([ROTATION, MIRROR], 12),
        ([ROTATION, [1, 0, 2, 3, 4, 5]], 720),
    ],
)
def test_a_group_gives_the_least_distance_among_its_elements(random, generators, size):
    group = gq.PermutationGroup(generators)
    assert len(group) == len(set(map(tuple, group.elements))) == size
    x, y = (random_tensor(random, 6, directed=True, signed=True) for _ in range(2))
    found = gq.align(*batch([x, y]), aligner=group)
    assert found.distance**2 == pytest.approx(min(naive.cost(x, y, g) for g in group.elements))
    assert found.mapping.tolist() in group.elements.tolist()
    assert found.exact


@pytest.mark.parametrize("learner", LEARNERS)
def test_signals_are_clustered_up_to_rotation(random, learner, tmp_path):
    shapes, truth = np.array([[3, 2, 1, 0, 0, 0], [1, 2, 3, 0, 0, 0]]), np.arange(60) % 2
    signals = [np.roll(shapes[kind], random.integers(6)) for kind in truth]
    vectors = gq.from_vectors(signals + 0.05 * random.normal(size=(60, 6)) * np.sign(signals))
    model = learner(2, aligner=gq.PermutationGroup([ROTATION]), random_state=0).fit(vectors)
    assert adjusted_rand_score(truth, model.labels_) == 1
    centre = model.cluster_centers_[model.labels_[0]].to_dense().diagonal()[0]
    np.testing.assert_allclose(np.roll(centre, -centre.argmax()), shapes[0], atol=0.1)
    model.save(tmp_path / "run")
    assert gq.load(tmp_path / "run").score(vectors) == -model.distortion_


@pytest.mark.parametrize(
    ("generators", "cause"),
    [
        ([], "one or more generators"),
        ([[0, 1], [0]], "all of one length"),
        ([[0, 0]], "not a permutation"),
        ([[1, 2, 0]], "permutes 3 positions, but a graph has 12"),
        ([[*range(1, 12), 0], [1, 0, *range(2, 12)]], "too many"),
    ],
)
def test_bad_groups_name_the_cause(generators, cause):
    with pytest.raises(gq.InputError, match=cause):
        gq.align(*gq.from_vectors(np.eye(12)[:2]), aligner=gq.PermutationGroup(generators))


def test_point_patterns_of_one_size_get_the_assignment_distance(random):
    x, y = random.normal(size=(2, 7, 3))
    costs = cdist(x, y, "sqeuclidean")
    found = gq.align(*gq.from_points([x, y]), "exact", order=7)
    assert found.distance**2 == pytest.approx(costs[linear_sum_assignment(costs)].sum())
    assert gq.align(*gq.from_points([[[3, 4]], []])).distance ** 2 == pytest.approx(1 + 25)


@pytest.mark.parametrize(
    ("convert", "x", "y", "squared"),
    [
        (gq.from_sequences, "ABC", "ABD", 2),
        (gq.from_sequences, "ABC", "ABCD", 2),
        (gq.from_sequences, "ABCD", "CDAB", 2),
        (gq.from_sequences, "AB", "BA", 2),
        (gq.from_hypergraphs, [[1, 2, 2]], [[1, 2]], 0),
        (gq.from_trees, ["+", "x", ["-", "y"]], ["+", ["-", "y"], "x"], 0),
        (gq.from_trees, ["+", "x", ["-", "y"]], ["+", "x", "y"], 4),
        (gq.from_hypergraphs, [[1, 2, 3], [3, 4]], ["cd", "dab"], 0),
        (gq.from_hypergraphs, [[1, 2, 3]], [[1, 2], [2, 3]], 4),
    ],
)
def test_the_distances_that_the_docs_state(convert, x, y, squared):
    assert gq.align(*convert([x, y]), "exact").distance ** 2 == pytest.approx(squared)


@pytest.mark.parametrize(
    ("convert", "given", "cause"),
    [
        (gq.from_vectors, [1, 2], "shape"),
        (gq.from_points, [[[0, 0]], [[np.nan, 0]]], "Pattern 1"),
        (gq.from_sequences, "ABC", "not one text"),
        (gq.from_sequences, ["A", "A" * 5000], "Sequence 1: The graph has 5,000"),
        (gq.from_trees, [[["a"], "b"]], "starts with its label"),
        (gq.from_hypergraphs, [[1, 2]], "Hypergraph 0"),
    ],
)
def test_bad_structures_name_the_cause(convert, given, cause):
    with pytest.raises(gq.InputError, match=cause):
        convert(given)


def by_vertices(x, y):
    """An aligner that ignores edges."""
    own, other = (graph.to_dense().diagonal().T for graph in (x, y))
    return dict(zip(*linear_sum_assignment(own @ other.T, maximize=True), strict=True))


def test_a_users_mapping_gets_its_true_cost_and_a_bound(random):
    x, y = random_tensor(random, 6), random_tensor(random, 4)
    found = gq.align(*batch([x, y]), aligner=by_vertices)
    expected = by_vertices(*batch([x, y]))
    assert found.mapping.tolist() == [expected.get(vertex, -1) for vertex in range(6)]
    assert found.distance**2 == pytest.approx(naive.cost(x, y, found.mapping))
    assert found.lower_bound**2 <= naive.least_cost(x, y) + 1e-9
    paths = nx.path_graph(3), nx.path_graph(3)
    assert gq.align(*paths, costs=gq.EditCosts(), aligner=lambda x, y: [1, 0, None]).distance == 4


@pytest.mark.parametrize("learner", LEARNERS)
def test_one_judge_scores_codebooks_from_any_aligner(random, learner):
    graphs = batch(families(random, 18, n=7)[0])
    options = {"n_init": 1, "max_iter": 4, "random_state": 0}
    ours, theirs = (learner(3, aligner=a, **options).fit(graphs) for a in (None, by_vertices))
    judged = gq.distortion(graphs, theirs, "exact")
    assert gq.distortion(graphs, ours, "exact") <= judged <= theirs.distortion_
    distances = gq.pairwise_distances(graphs, theirs.cluster_centers_, "exact")
    assert judged == pytest.approx((distances.min(axis=1) ** 2).mean())
    assert judged == gq.distortion(graphs, theirs.cluster_centers_, "exact")


@pytest.mark.parametrize(
    ("aligner", "options", "cause"),
    [
        (lambda x, y: [0], {}, "one entry for each vertex"),
        (lambda x, y: None, {}, "one entry for each vertex"),
        (lambda x, y: [0, 3], {}, "a vertex of the second graph"),
        (lambda x, y: [0.0, 1.0], {}, "a vertex of the second graph"),
        (lambda x, y: [1, 1], {}, "same image"),
        (lambda x, y: [0, -1], {"order": 3}, "at most 0 may stay unmatched"),
        (lambda x, y: 1 / 0, {}, "aligner failed.*ZeroDivisionError"),
        (by_vertices, {"effort": "exact"}, "no aligner"),
        (by_vertices, {"aligned": True}, "no aligner"),
        ("faq", {}, "must be a function"),
    ],
)
def test_a_bad_aligner_names_the_cause(aligner, options, cause):
    with pytest.raises(gq.InputError, match=cause):
        gq.align(nx.path_graph(2), nx.path_graph(3), aligner=aligner, **options)
