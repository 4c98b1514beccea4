import numpy as np
import pytest
from sklearn.metrics import homogeneity_score

from gq_dist.monitor.report import association


def test_with_many_values_the_information_share_is_homogeneity(random):
    target = random.integers(5, size=50_000)
    known = np.where(random.random(50_000) < 0.7, target, random.integers(8, size=50_000))
    share = association.information_share(target, known)
    assert share == pytest.approx(homogeneity_score(target, known), abs=1e-3)


def test_chance_explains_nothing_even_with_many_groups(random):
    groups = random.integers(500, size=2000)
    assert homogeneity_score(target := random.integers(10, size=2000), groups) > 0.4
    assert association.information_share(target, groups) < 0.03
    assert association.variance_share(random.normal(size=2000), groups) < 0.05


def test_the_variance_share_of_known_groups(random):
    groups = random.integers(2, size=20_000)
    values = 1e200 * (2 * groups + random.normal(size=20_000))
    assert association.variance_share(values, groups) == pytest.approx(0.5, abs=0.02)


def test_groups_of_one_tell_nothing():
    assert association.information_share(np.array([0, 1, 1]), np.arange(3)) is None
    assert association.variance_share(np.array([0.0, 1, 1]), np.arange(3)) is None
