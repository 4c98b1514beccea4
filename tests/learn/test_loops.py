import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

import gq_dist as gq
from gq_dist.learn import data as partitioning
from gq_dist.learn import fitting, seeding
from gq_dist.learn.data import Data
from gq_dist.learn.settings import Settings
from gq_dist.learn.shelf import MemoryShelf
from gq_dist.learn.spaces import space_for
from tests.naive import matching as naive
from tests.naive.tensors import batch, families, molecule_like, random_tensor, shuffled

both_learners = pytest.mark.parametrize("estimator", [gq.GraphKMeans, gq.MiniBatchGraphKMeans])


def assert_same_model(first, second):
    assert (first.history_, first.distortion_) == (second.history_, second.distortion_)
    np.testing.assert_array_equal(first.labels_, second.labels_)
    for one, other in zip(first.cluster_centers_, second.cluster_centers_, strict=True):
        np.testing.assert_array_equal(one.to_dense(), other.to_dense())


@both_learners
def test_planted_families_are_found(random, estimator):
    tensors, truth = families(random, 90)
    model = estimator(3, random_state=0).fit(batch(tensors))
    assert adjusted_rand_score(truth, model.labels_) == 1
    assert model.distortion_ < 0.2


@settings(max_examples=40)
@given(st.integers(0, 999), st.booleans(), st.booleans(), st.sampled_from([None, 14]))
def test_lloyd_never_rises_and_its_figures_are_true(seed, signed, directed, order):
    random = np.random.default_rng(seed)
    orders = random.choice([0, 2, 3, 3, 4, 5, 13], 25)
    tensors = [random_tensor(random, n, 2, 0.4, directed, signed) for n in orders]
    model = gq.GraphKMeans(4, n_init=1, tol=0, order=order, random_state=seed).fit(batch(tensors))
    assert (np.diff(model.history_) <= 0).all()
    encoding = model.encode(batch(tensors))
    np.testing.assert_array_equal(encoding.labels, model.labels_)
    codes = [code.to_dense() for code in model.decode(encoding)]
    costs = list(map(naive.cost, tensors, codes, encoding.mappings))
    np.testing.assert_allclose(encoding.distances**2, costs, atol=1e-12)
    assert model.distortion_ == pytest.approx(np.mean(costs))
    assert order is None or max(map(len, codes)) <= order


def test_lloyd_stops_by_its_tolerance_and_not_by_a_rise(random):
    tensors = [molecule_like(random, n) for n in [*random.integers(6, 18, 200), 70, 90]]
    history = gq.GraphKMeans(3, n_init=1, tol=1e-4, random_state=0).fit(batch(tensors)).history_
    gains = -np.diff(history) / history[1:]
    assert gains[-1] <= 1e-4 < gains[:-1].min()


def test_with_one_vertex_it_is_ordinary_k_means(random):
    points = random.normal(size=(200, 3))
    graphs = batch(points[:, None, None, :])
    ours = gq.GraphKMeans(5, init=graphs[:5], order=1, tol=0).fit(graphs)
    theirs = KMeans(5, init=points[:5], tol=0).fit(points)
    np.testing.assert_array_equal(ours.labels_, theirs.labels_)
    centres = [code.to_dense()[0, 0] for code in ours.cluster_centers_]
    np.testing.assert_allclose(centres, theirs.cluster_centers_)


def test_sgg_comes_close_to_lloyd(random):
    graphs = batch([molecule_like(random, n) for n in random.integers(8, 16, 600)])
    lloyd, minibatch = (
        estimator(5, n_init=1, random_state=0).fit(graphs).distortion_
        for estimator in (gq.GraphKMeans, gq.MiniBatchGraphKMeans)
    )
    assert minibatch < 1.05 * lloyd


@both_learners
def test_a_code_graph_that_nobody_wants_starts_again(random, estimator):
    tensors, truth = families(random, 90)
    init = batch([tensors[0], tensors[1], 100 * tensors[0]])
    assert (
        adjusted_rand_score(
            truth, estimator(3, init=init, random_state=0).fit(batch(tensors)).labels_
        )
        == 1
    )


@both_learners
def test_more_clusters_than_different_graphs(random, estimator):
    tensors, _ = families(random, 60, kinds=2, noise=0)
    model = estimator(4, random_state=0).fit(batch(tensors))
    assert model.distortion_ == pytest.approx(0, abs=1e-20)
    assert len(model.cluster_centers_) == 4


@both_learners
def test_the_model_ignores_partitions_and_vertex_numbers(random, estimator, monkeypatch):
    tensors = [random_tensor(random, n, 2, 0.3, signed=True) for n in random.integers(3, 12, 120)]
    first = estimator(4, n_init=2, random_state=1).fit(batch(tensors))
    monkeypatch.setattr(partitioning, "PARTITION_CELLS", 200)
    copies = batch([shuffled(x, random) for x in tensors])
    assert len(Data(copies, copies.schema).partitions) > 5
    assert_same_model(first, estimator(4, n_init=2, random_state=1).fit(copies))
    assert estimator(4, n_init=2, random_state=2).fit(copies).history_ != first.history_


@both_learners
def test_a_fit_on_dask_equals_the_fit_in_memory(random, estimator, tmp_path):
    tensors = [molecule_like(random, n) * random.random() for n in random.integers(8, 20, 1500)]
    corpus = gq.ingest(batch(tensors), tmp_path / "corpus.zarr")
    options = {"n_init": 1, "max_iter": 4, "random_state": 0}
    on_dask = estimator(4, workers=2, **options).fit(corpus)
    assert_same_model(on_dask, estimator(4, **options).fit(batch(tensors)))


class Interrupted(Exception):
    pass


class FailingShelf(MemoryShelf):
    puts_left = np.inf

    def put(self, *bundle):
        self.puts_left -= 1
        if self.puts_left < 0:
            raise Interrupted
        super().put(*bundle)


@pytest.mark.parametrize("method", ["lloyd", "sgg"])
def test_a_fit_stopped_at_every_write_ends_the_same(random, method, monkeypatch):
    monkeypatch.setattr(partitioning, "PARTITION_CELLS", 1000)
    monkeypatch.setattr(seeding, "_SAVED_FROM", 1)
    graphs = batch([molecule_like(random, n) for n in random.integers(5, 12, 100)])
    data = Data(graphs, graphs.schema)
    chosen = Settings(4, 0, method, starts=2, max_iter=5).for_job(
        len(data), data.vertices, data.schema
    )
    space = space_for(data, chosen)
    whole = fitting.fit(data, space, chosen, MemoryShelf(), MemoryShelf())
    shelf = FailingShelf()
    for attempt in range(200):
        shelf.puts_left = 1 + attempt % (len(data.partitions) + 2)
        try:
            resumed = fitting.fit(data, space, chosen, shelf, shelf)
            break
        except Interrupted:
            continue
    assert attempt > 10
    assert resumed.fingerprint == whole.fingerprint


def test_minibatches_of_a_large_corpus_cover_it_evenly():
    data, random = Data(range(1_000_003), None), np.random.default_rng(0)
    batches = [data.draw(4096, random) for _ in range(50)]
    assert all(len(np.unique(each)) == 4096 for each in batches)
    counts, _ = np.histogram(np.concatenate(batches), 20, (0, 1_000_003))
    np.testing.assert_allclose(counts, 50 * 4096 / 20, rtol=0.05)
