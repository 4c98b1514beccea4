import shutil

import networkx as nx
import numpy as np
import pytest

import gq_dist as gq
from tests.cli.commands import flip


def queries(library):
    return library.batch[5:400:20]


def test_a_full_scan_sorts_all_distances_and_ties_go_to_the_earlier(library, small_partitions):
    distances = gq.pairwise_distances(queries(library), library.batch)
    found = gq.SearchIndex(library.run).search(queries(library), 7, exhaustive=True)
    np.testing.assert_array_equal(found.positions, np.argsort(distances, kind="stable")[:, :7])
    np.testing.assert_array_equal(found.distances, np.sort(distances)[:, :7])
    assert found.ids[3, 2] == f"m{found.positions[3, 2]}"
    assert found.query_ids[1] == "m25"


def test_a_few_candidates_hold_most_neighbours_at_their_true_distances(library):
    index = gq.SearchIndex(library.model, library.batch)
    found = index.search(queries(library), candidates=45)
    truth = index.search(queries(library), exhaustive=True)
    assert 0.9 < found.recall(truth) <= truth.recall(truth) == 1
    assert index.search(queries(library), candidates=10).recall(truth) < found.recall(truth)
    assert not found.distances[:, 0].any()
    distances = gq.pairwise_distances(queries(library), library.batch)
    np.testing.assert_array_equal(
        found.distances, np.take_along_axis(distances, found.positions, 1)
    )


def test_the_answer_is_the_same_wherever_and_however_it_is_asked(library, request, monkeypatch):
    def ask(index, some=slice(None)):
        return index.search(queries(library)[some], candidates=12).positions

    expected = ask(gq.SearchIndex(library.model, library.batch))
    np.testing.assert_array_equal(ask(gq.SearchIndex(library.run), slice(3, 4)), expected[3:4])
    np.testing.assert_array_equal(ask(gq.SearchIndex(library.run, workers=2)), expected)
    request.getfixturevalue("small_partitions")
    monkeypatch.setattr("gq_dist.api.search._QUERIES_AT_ONCE", 7)
    np.testing.assert_array_equal(ask(gq.SearchIndex(library.model, library.corpus)), expected)


def test_a_stored_index_is_reused_checked_and_replaced_when_stale(library, tmp_path):
    def ask(model, path=tmp_path / "index"):
        index = gq.SearchIndex(model, library.corpus, path=path)
        return index.search(library.batch[0], candidates=20).distances

    ask(library.model)
    shard = tmp_path / "index" / "000000000000.npz"
    written = shard.stat().st_mtime_ns
    ask(library.model)
    assert shard.stat().st_mtime_ns == written
    other = gq.GraphKMeans(2, random_state=0, n_init=1).fit(library.batch[:50])
    np.testing.assert_array_equal(ask(other), ask(other, None))
    flip(shard)
    with pytest.raises(gq.DamagedError, match="checksum"):
        ask(other)
    shutil.copytree(library.run, tmp_path / "run")
    with pytest.raises(gq.InputError, match="not a search index"):
        ask(other, tmp_path / "run")


def test_small_collections_and_odd_graphs():
    graphs = [nx.empty_graph(0), *map(nx.path_graph, range(1, 30))]
    index = gq.SearchIndex(gq.GraphKMeans(2, random_state=0).fit(graphs), graphs)
    assert index.search(nx.path_graph(4), 99).positions.shape == (1, 30)
    assert index.search([nx.empty_graph(0), nx.cycle_graph(9)], 1, candidates=5).ids.tolist() == [
        ["0"],
        ["9"],
    ]
    with pytest.raises(gq.InputError, match="candidates"):
        index.search(graphs, 10, candidates=5)
    with pytest.raises(gq.InputError, match="no queries"):
        index.search([])
