from dataclasses import replace

import numpy as np
import pytest

import gq_dist as gq
from gq_dist.quantize.encoder import Race
from gq_dist.quantize.screen import BUCKETS, Screen
from tests.learn.test_edit_quantizers import DRAWING, LEARNERS, drawings


def fitted_points(random):
    points = random.normal(size=(400, 2)) + np.repeat([[0, 0], [9, 9]], 200, axis=0)
    graphs = gq.from_vectors(points[:, None])
    return points, gq.GraphKMeans(2, order=1, tol=0, init=graphs[[0, -1]]).fit(graphs)


def test_a_converged_fit_meets_both_conditions_and_shifted_graphs_do_not(random):
    points, model = fitted_points(random)
    audit = model.audit(gq.from_vectors(points[:, None]))
    assert (audit.sampled, audit.misplaced, audit.excess) == (400, 0, 0)
    np.testing.assert_allclose(audit.offsets, 0, atol=1e-12)
    shifted = model.audit(gq.from_vectors(points[:200, None] + [0.3, 0.4]))
    np.testing.assert_allclose(shifted.offsets, [0.5, np.nan])


def test_chance_accounts_for_the_offsets_of_a_sample(random):
    points, model = fitted_points(random)
    audits = [
        model.audit(gq.from_vectors(random.permutation(points)[:, None]), sample=40)
        for _ in range(40)
    ]
    found, expected = (
        np.mean([getattr(a, n) ** 2 for a in audits]) for n in ("offsets", "chance_offsets")
    )
    assert found == pytest.approx(expected, rel=0.3)


def test_graphs_that_a_blind_screen_misplaces_are_counted(random):
    points, model = fitted_points(random)
    blind = Screen(np.zeros((BUCKETS, 2), np.float32), 1.0)
    codebook = replace(model._model.codebook, screen=blind, race=Race(1, 1.0))
    model._model = replace(model._model, state=replace(model._model.state, codebook=codebook))
    audit = model.audit(gq.from_vectors(points[:, None]))
    assert audit.misplaced == 200
    assert audit.excess > 10


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("options", [{"costs": DRAWING}, {"power": 1}, {"aligned": True}])
def test_every_kind_of_model_has_code_graphs_near_its_centroids(random, learner, options):
    graphs, _ = drawings(random, 45)
    audit = learner(3, n_init=1, max_iter=8, random_state=0, **options).fit(graphs).audit(graphs)
    assert audit.misplaced == 0
    assert (audit.offsets < 0.3 * audit.radii).all()
