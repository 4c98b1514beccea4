from copy import deepcopy

import numpy as np
import pytest

import gq_dist as gq
from gq_dist.quantize.screen import Members, Screen, scale_of
from gq_dist.quantize.screen_kernels import multiply, smallest, solve_in_place
from tests.naive.tensors import batch, molecule_like, shuffled


def test_the_screens_algebra_equals_numpys(random):
    left, right = random.normal(size=(2, 20, 20)).astype(np.float32)
    product = np.zeros((20, 20), np.float32)
    multiply(left, right, product)
    np.testing.assert_allclose(product, left @ right, atol=1e-4)
    matrix, sides = np.eye(20) + left.astype(float) @ left.T.astype(float), random.random((20, 3))
    expected = np.linalg.solve(matrix, sides)
    solve_in_place(matrix, sides)
    np.testing.assert_allclose(sides, expected)
    values, chosen = left.round(), np.empty((20, 5), np.int64)
    smallest(values, chosen)
    np.testing.assert_array_equal(chosen, np.argsort(values, kind="stable")[:, :5])


@pytest.fixture(scope="module")
def screened():
    random = np.random.default_rng(0)
    tensors = [molecule_like(random, n) for n in random.integers(5, 22, 3200)]
    model = gq.MiniBatchGraphKMeans(24, max_iter=8, random_state=0).fit(batch(tensors))
    assert model._model.codebook.race.width < 24
    return tensors[:400], model


def test_screened_labels_are_close_to_a_full_search(screened):
    tensors, model = screened
    graphs = batch(tensors)
    full = gq.pairwise_distances(graphs, model.cluster_centers_, "best").min(axis=1) ** 2
    assert model.encode(graphs).distortion <= 1.035 * full.mean()
    assert 0 < model.excess_ <= 0.03


def test_without_the_screen_every_code_graph_is_tried(screened):
    tensors, model = screened
    graphs, misled = batch(tensors), deepcopy(model)
    misled._model.codebook.screen.weights[:] *= -1
    assert misled.encode(graphs).distortion > 1.2 * model.encode(graphs).distortion
    assert misled.encode(graphs, screen=False).distortion < 1.01 * model.encode(graphs).distortion


def test_a_label_depends_on_the_graph_and_the_model_alone(screened, random, tmp_path):
    tensors, model = screened
    model.save(tmp_path / "run")
    chosen = random.permutation(len(tensors))[:50]
    copies = batch([shuffled(tensors[i], random) for i in chosen])
    encoding = gq.load(tmp_path / "run").encode(copies)
    np.testing.assert_array_equal(encoding.labels, model.labels_[chosen])
    np.testing.assert_array_equal(
        encoding.distances, model.encode(batch(tensors)).distances[chosen]
    )


@pytest.mark.parametrize("seen", [0, 1])
def test_the_screen_shortlists_a_region_of_which_it_saw_little(screened, seen):
    """Or the region would get no more graphs, and stay empty."""
    tensors, model = screened
    graphs, codes = batch(tensors).under(model.schema_), model._model.codebook.codes
    labels, found = model.labels_[: len(tensors)], []
    for region in np.unique(labels):
        own = np.flatnonzero(labels == region)
        rows = np.setdiff1d(np.arange(len(labels)), own[seen:])
        members = Members.of(graphs, rows, labels[rows], len(codes), scale_of(graphs))
        shortlists = Screen.fit(codes, members, scale_of(graphs)).shortlist(graphs, own[seen:], 4)
        found.extend((shortlists == region).any(axis=1))
    assert np.mean(found) > 0.2
