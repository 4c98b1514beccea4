import networkx as nx
import numpy as np
import pytest

import gq_dist as gq
from gq_dist.quantize.atlas import looks_aligned
from tests.naive.tensors import batch, molecule_like, random_tensor, shuffled


def atlas(random, count=12):
    common = random_tensor(random, 10, 1, 1.0, signed=True)
    return np.array(
        [common + 0.2 * random_tensor(random, 10, 1, 1.0, signed=True) for _ in range(count)]
    )


def test_an_aligned_mean_equals_numpys(random, tmp_path):
    tensors = random.normal(size=(30, 7, 7, 2)) * 10.0 ** random.integers(-6, 7, (7, 7, 2))
    tensors[:, 3] = tensors[:, :, 3] = 0
    for graphs in (batch(tensors), gq.ingest(batch(tensors), tmp_path / "corpus.zarr")):
        np.testing.assert_allclose(gq.mean(graphs, aligned=True).to_dense(), tensors.mean(0), 1e-11)


def test_named_vertices_are_averaged_by_name():
    first, second = nx.Graph(), nx.Graph()
    first.add_weighted_edges_from([("a", "b", 2.0)])
    second.add_weighted_edges_from([("c", "b", 1.0), ("b", "a", 4.0)])
    mean = gq.mean([first, second], aligned=True).to_networkx()
    assert list(mean) == ["a", "b", "c"]
    assert (mean["a"]["b"]["edge"], mean["b"]["c"]["edge"]) == (3.0, 0.5)


def test_the_mean_of_shuffled_copies_is_the_graph(random):
    x = molecule_like(random, 15)
    mean = gq.mean(batch([shuffled(x, random) for _ in range(7)]))
    assert gq.align(mean, gq.Graph.from_dense(x)).distance == 0


def test_the_mean_of_two_lies_halfway(random):
    x, y = batch([random_tensor(random, 5), random_tensor(random, 6)])
    mean, whole = gq.mean([x, y], "exact"), gq.align(x, y, "exact").distance
    halves = [gq.align(mean, end, "exact").distance for end in (x, y)]
    assert halves == pytest.approx([whole / 2] * 2)


def test_atlas_data_is_not_guessed_at(random):
    graphs = atlas(random)
    for call in (gq.mean, gq.GraphKMeans(2).fit):
        with pytest.raises(gq.InputError, match=r"aligned=True.*aligned=False"):
            call(graphs)
    assert gq.mean(graphs, aligned=False).order == gq.mean(graphs, order=10).order == 10
    assert gq.mean([shuffled(x, random) for x in graphs]).order >= 10


def test_unrelated_graphs_of_one_order_are_not_taken_for_an_atlas(random):
    samples = (batch([random_tensor(random, 5, 1, 1.0) for _ in range(2)]) for _ in range(200))
    assert not any(map(looks_aligned, samples))


@pytest.mark.parametrize("estimator", [gq.GraphKMeans, gq.MiniBatchGraphKMeans])
def test_aligned_clusters_keep_their_vertices(random, estimator):
    graphs = np.concatenate([atlas(random, 20), atlas(random, 20)])
    model = estimator(2, aligned=True, random_state=0).fit(graphs)
    first = model.labels_[0]
    assert model.labels_.tolist() == [first] * 20 + [1 - first] * 20
    np.testing.assert_allclose(model.cluster_centers_[first].to_dense(), graphs[:20].mean(0))
    assert all(mapping.tolist() == list(range(10)) for mapping in model.encode(graphs).mappings)


def test_a_start_from_a_sample_still_gives_the_centroid_of_all(monkeypatch):
    graphs = gq.read([nx.gnp_random_graph(4 + seed % 3, 0.5, seed) for seed in range(60)])
    weights = np.arange(60) % 3
    counted = graphs[np.repeat(np.arange(60), weights)]
    plain = gq.mean(graphs, weights=weights)
    monkeypatch.setattr("gq_dist.api.means._SAMPLE", 5)
    sampled = gq.mean(graphs, weights=weights)
    expected, found = (gq.distortion(counted, [each]) for each in (plain, sampled))
    assert found == pytest.approx(expected, rel=0.05)
