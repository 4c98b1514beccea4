from xml.etree import ElementTree

import numpy as np
import pytest

import gq_dist as gq
from gq_dist.learn import fitting
from gq_dist.learn.data import Data
from gq_dist.learn.settings import Settings
from gq_dist.learn.shelf import MemoryShelf
from gq_dist.learn.sweep import Plan
from gq_dist.learn.sweep import sweep as sweep_data
from tests.naive.tensors import batch, families

QUICK = gq.GraphKMeans(n_init=1, max_iter=4, effort="fast", random_state=0)


def test_planted_families_are_stable_and_their_subdivisions_are_not(random):
    found = gq.sweep(batch(families(random, 90)[0]), [9, 1, 3], repeats=2)
    one, three, nine = found.points
    assert (found.fitted, found.held_out) == (72, 18)
    assert one.rate == 0 and three.rate == pytest.approx(np.log2(3), abs=0.05)
    assert three.distortion < 0.1 * one.distortion
    assert three.seed_agreement == three.resample_agreement == 1
    assert "are stable for k = 3." in found.verdict and "not stable for k = 9:" in found.verdict
    assert nine.training_distortion < nine.distortion
    assert "k=9*" in "".join(ElementTree.fromstring(found.plot()).itertext())


def test_held_out_graphs_are_not_fitted(random):
    points = batch(random.normal(size=(20, 1, 1, 4)))
    (point,) = gq.sweep(points, [16], gq.GraphKMeans(order=1, random_state=0), repeats=2).points
    assert point.training_distortion == 0 < point.distortion
    with pytest.raises(gq.InputError, match="4 are held out"):
        gq.sweep(points, [17])


def test_the_figures_are_the_same_in_memory_and_on_workers(library):
    options = {"repeats": 2, "sample": 150}
    expected = gq.sweep(library.batch, [2, 5], QUICK, **options)
    assert gq.sweep(library.corpus, [2, 5], QUICK, workers=2, **options) == expected


def test_a_sweep_goes_on_from_its_shelf_and_starts_from_the_larger_codebook(library, monkeypatch):
    data, shelf = Data(library.batch, library.batch.schema), MemoryShelf()
    settings, plan = Settings(1, 0, starts=1, max_iter=3), Plan([2, 5], 2, sample=100)
    expected = sweep_data(data, settings, plan, shelf)
    shelf.drop("outcome-2-")
    fit, inits = fitting.fit, []
    monkeypatch.setattr(fitting, "fit", lambda *given: inits.append(given[-1]) or fit(*given))
    assert sweep_data(data, settings, plan, shelf) == expected
    assert [len(init) for init in inits] == [2] * 4
