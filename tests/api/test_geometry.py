"""The paper's examples and laws, and the user's own geometry."""

import math
from itertools import permutations

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

import gq_dist as gq
from tests.naive.tensors import batch, random_tensor, shuffled

REFLECTION = gq.PermutationGroup([[1, 0]])


def test_examples_2_and_5():
    x, y = gq.from_vectors([[1, 2], [3, 2]])
    assert gq.kernel(x, y, aligner=REFLECTION) == 8
    assert (gq.length(x), gq.length(y)) == (math.sqrt(5), math.sqrt(13))
    assert gq.align(x, y, aligner=REFLECTION).distance == math.sqrt(2)


@pytest.mark.parametrize("seed", range(5))
def test_example_3_the_kernel_counts_a_maximum_common_subgraph_twice(seed):
    x, y = (nx.gnp_random_graph(6, 0.5, 2 * seed + side) for side in (0, 1))
    common = max(sum(y.has_edge(p[i], p[j]) for i, j in x.edges) for p in permutations(range(6)))
    graphs = (gq.Graph.from_dense(nx.to_numpy_array(graph)) for graph in (x, y))
    assert gq.kernel(*graphs, effort="exact") == 2 * common


@st.composite
def triples(draw):
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    kind = {name: draw(st.booleans()) for name in ("directed", "signed", "whole")}
    return batch([random_tensor(random, draw(st.integers(0, 6)), **kind) for _ in range(3)])


@given(triples(), st.sampled_from([{}, {"order": 6}, {"costs": gq.EditCosts()}]))
def test_the_triangle_inequality(graphs, options):
    distances = gq.pairwise_distances(graphs, effort="exact", **options)
    assert (distances[:, None, :] <= distances[:, :, None] + distances[None] + 1e-9).all()


@given(triples())
def test_cauchy_schwarz_and_the_angle(graphs):
    x, y, _ = graphs
    kernel, lengths = gq.kernel(x, y, effort="exact"), gq.length(x) * gq.length(y)
    assert abs(kernel) <= lengths + 1e-9
    if lengths:
        assert math.cos(gq.angle(x, y, effort="exact")) == pytest.approx(kernel / lengths)
    else:
        with pytest.raises(gq.InputError, match="length 0"):
            gq.angle(x, y)


@given(triples(), st.floats(0, 1))
def test_a_geodesic_divides_the_distance(graphs, t):
    x, y, _ = graphs
    whole, point = gq.align(x, y, "exact").distance, gq.geodesic(x, y, t, effort="exact")
    parts = [gq.align(point, end, "exact").distance for end in (x, y)]
    assert parts == pytest.approx([t * whole, (1 - t) * whole], abs=1e-5)


def test_a_weighted_mean_of_two_lies_on_their_geodesic(random):
    graphs = batch([random_tensor(random, n) for n in (4, 5)])
    (point,) = gq.geodesic(*graphs, [0.25], effort="exact")
    assert gq.align(gq.mean(graphs, weights=[3, 1]), point).distance < 1e-12


def test_a_weight_counts_as_copies_and_zero_as_absence(random):
    prototype = random_tensor(random, 6)
    tensors = [shuffled(prototype * scale, random) for scale in (1, 1.1, 1.3, 9)]
    copies = gq.mean(batch([tensors[at] for at in (0, 0, 0, 1, 2, 2)]))
    assert gq.align(gq.mean(batch(tensors), weights=[3, 1, 2, 0]), copies).distance < 1e-12


@pytest.mark.parametrize("weights", [[1], [1, -1], [0, 0], [1, np.nan], "ab", ["a", "b"]])
def test_bad_weights_are_refused(weights):
    with pytest.raises(gq.InputError, match=r"[Ww]eight|metadata"):
        gq.mean([nx.path_graph(2), nx.path_graph(3)], weights=weights)


def test_means_by_group(monkeypatch):
    graphs, groups = [nx.path_graph(n) for n in (2, 5, 2, 5, 9)], ["s", "l", "s", "l", None]
    for gathered in (100, 1):
        monkeypatch.setattr("gq_dist.api.means._MOST_GATHERED", gathered)
        means = gq.mean(graphs, by=groups)
        assert list(means) == ["s", "l"]
        assert [gq.align(means[g], graphs[at]).distance for at, g in enumerate("sl")] == [0, 0]


@pytest.mark.parametrize("learner", [gq.GraphKMeans, gq.MiniBatchGraphKMeans])
@pytest.mark.parametrize("copies", [0, 40])
def test_under_the_distance_itself_a_centroid_is_the_geometric_median(random, learner, copies):
    points = np.vstack([random.exponential(size=(60, 2)), np.full((copies, 2), 3.0)])
    model = learner(1, order=1, power=1, tol=1e-9, init=gq.from_vectors(points[-1:, None]))
    model.fit(gq.from_vectors(points[:, None]))
    best = minimize(lambda y: np.linalg.norm(points - y, axis=1).mean(), points.mean(axis=0))
    assert model.distortion_ == pytest.approx(
        best.fun, rel=1e-6 if learner is gq.GraphKMeans else 1e-3
    )


def atoms(*elements, x=0.0):
    graph = nx.path_graph(len(elements))
    for vertex, element in enumerate(elements):
        graph.nodes[vertex].update(element=element, size=x)
    return graph


@pytest.mark.parametrize(
    ("geometry", "squared"),
    [
        (gq.Geometry(), 2 + 3),
        (gq.Geometry({"element": 3}), 3 * 3 + 2),
        (gq.Geometry({"edge": 0}), 3),
        (gq.Geometry(kernels={"element": {("Cl", "Br"): 0.75}}), 0.5 + 3),
        (gq.Geometry(kernels={"vertex:element": {"Cl": {"Br": 1}}}), 3),
        (gq.Geometry(feature_maps={"element": {"Cl": [1, 2], "Br": [1, 1.5]}}), 0.25 + 3),
        (gq.Geometry(feature_maps={"element": len}), 3),
    ],
)
def test_weights_maps_and_kernels(geometry, squared):
    x, y = atoms("C", "Cl"), atoms("C", "C", "Br")
    assert gq.align(x, y, geometry=geometry).distance ** 2 == pytest.approx(squared)
    assert gq.pairwise_distances([x], [y], geometry=geometry) ** 2 == pytest.approx(squared)


def on_circle(degrees):
    return math.cos(math.radians(degrees)), math.sin(math.radians(degrees))


def test_a_model_keeps_its_geometry_and_asks_for_its_function(tmp_path):
    graphs = [atoms("C", x=degrees) for degrees in (359.0, 1.0, 170.0, 190.0)]
    geometry = gq.Geometry({"element": 2}, {"size": on_circle})
    model = gq.GraphKMeans(2, geometry=geometry, random_state=0).fit(graphs)
    assert model.labels_[0] == model.labels_[1] != model.labels_[2] == model.labels_[3]
    model.save(tmp_path / "run")
    with pytest.raises(gq.InputError, match="on_circle"):
        gq.load(tmp_path / "run").predict(graphs)
    assert gq.load(tmp_path / "run", geometry=geometry).score(graphs) == -model.distortion_


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"weights": {"elemnt": 1}}, "Did you mean 'element'"),
        ({"weights": {"element": -1}}, "from 0 to"),
        ({"weights": {"element": "heavy"}}, "A geometry maps"),
        ({"kernels": {"element": {("C", "N"): 2}}}, "not positive definite"),
        ({"kernels": {"element": {("C", "N"): 0.1, ("N", "C"): 0.2}}}, "symmetric"),
        ({"kernels": {"element": {("c", "n"): 0.1}}}, "none of the labels"),
        ({"kernels": {"size": {("C", "N"): 0.1}}}, "needs a category"),
        ({"feature_maps": {"element": {"C": [1], "N": [1, 2]}}}, "must give 1 finite"),
        ({"feature_maps": {"size": lambda size: 1 / (size - size)}}, "ZeroDivisionError"),
    ],
)
def test_a_bad_geometry_names_the_cause(options, cause):
    with pytest.raises(gq.InputError, match=cause):
        gq.align(atoms("C", x=1.0), atoms("N", x=2.5), geometry=gq.Geometry(**options))
