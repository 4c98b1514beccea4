import networkx as nx
import numpy as np
import pytest

import gq_dist as gq
from gq_dist.learn.data import Part
from gq_dist.learn.steps import Step, summed
from gq_dist.matching.aligner import Aligner
from gq_dist.quantize.encoder import Codebook, Race
from gq_dist.quantize.means import MeanSpace
from gq_dist.quantize.space import Stride
from gq_dist.quantize.update import LABELS_PER_CELL
from tests.naive import matching as naive
from tests.naive.tensors import batch, molecule_like, random_tensor


def sums_to_first(tensors):
    graphs, rows = batch(tensors), np.arange(len(tensors))
    space = MeanSpace(Aligner(), graphs.schema, capped=False)
    codes = space.codes_from(graphs, rows[:1])
    encoded = space.encoded(graphs, codes, space.aligner.align(graphs, codes, rows, 0 * rows, 1))
    codebook = Codebook(codes, space.aligner, Race(1, 1.0))
    sums = summed(Part(graphs, rows, rows), Step(space, codebook, 0))
    places = np.split(encoded.places, encoded.offsets[1:-1])
    naive_mean = np.mean(
        [naive.placed(x, p, 20)[:20, :20] for x, p in zip(tensors, places, strict=True)], axis=0
    )
    return space, codes, sums, naive_mean


def assert_same_graph(codes, tensor):
    used = np.flatnonzero(np.abs(tensor).sum(axis=(0, 2)) + np.abs(tensor).sum(axis=(1, 2)))
    found = codes[0].to_dense()
    np.testing.assert_allclose(found, tensor[np.ix_(used, used)], atol=1e-12)


@pytest.mark.parametrize("signed", [False, True])
def test_a_centroid_is_the_mean_of_the_aligned_members(random, signed):
    tensors = [random_tensor(random, n, directed=True, signed=signed) for n in (5, 3, 8, 0, 6)]
    space, codes, sums, naive_mean = sums_to_first(tensors)
    assert_same_graph(space.centroids(codes, sums, None)[0], naive_mean)


def test_an_sgg_step_moves_part_of_the_way_to_the_mean(random):
    space, codes, sums, naive_mean = sums_to_first([molecule_like(random, n) for n in (6, 9, 4)])
    old = naive.placed(codes[0].to_dense(), range(6), 20)[:20, :20]
    moved, moves, _ = space.stepped(
        codes, sums, None, Stride(np.array([0.25]), np.array([True]), {})
    )
    assert_same_graph(moved, old + 0.25 * (naive_mean - old))
    assert moves[0] == pytest.approx(0.25**2 * ((naive_mean - old) ** 2).sum())


@pytest.mark.parametrize("estimator", [gq.GraphKMeans, gq.MiniBatchGraphKMeans])
def test_a_giant_does_not_bloat_a_code_graph_but_still_counts(random, estimator):
    tensors = [molecule_like(random, 10) for _ in range(60)] + [molecule_like(random, 150)]
    model = estimator(1, random_state=0).fit(batch(tensors))
    code, encoding = model.cluster_centers_[0], model.encode(batch(tensors))
    assert 10 <= code.order <= 16
    cost = naive.cost(tensors[-1], code.to_dense(), encoding.mappings[-1])
    assert encoding.distances[-1] ** 2 == pytest.approx(cost)
    assert gq.mean(batch(tensors)).order == 150


def test_a_cluster_of_large_graphs_gets_a_large_centre(random):
    tensors = [molecule_like(random, n) for n in [8] * 30 + [60] * 6]
    model = gq.GraphKMeans(2, random_state=0).fit(batch(tensors))
    assert sorted(code.order for code in model.cluster_centers_) == [8, 60]


def test_a_cell_keeps_only_its_heaviest_labels():
    graphs = [nx.empty_graph(1) for _ in range(300)]
    for position, graph in enumerate(graphs):
        graph.nodes[0]["type"] = position % 100 if position % 3 else -1
    cell = gq.GraphKMeans(1, random_state=0).fit(graphs).cluster_centers_[0].to_dense()
    assert np.count_nonzero(cell) == LABELS_PER_CELL
    assert cell.max() == pytest.approx(1 / 3)
    assert gq.mean(graphs).to_dense().sum() == pytest.approx(1)
