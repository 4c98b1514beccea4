from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

import gq_dist as gq
from gq_dist.api.subjects import Subject
from gq_dist.learn.data import Data
from gq_dist.learn.farthest import farthest_first
from gq_dist.learn.shelf import MemoryShelf


def plain_farthest_first(graphs, have, n):
    gaps, picks = gq.pairwise_distances(graphs, have).min(axis=1), []
    while len(picks) < n and gaps.any():
        picks.append((int(gaps.argmax()), gaps.max()))
        gaps = np.minimum(gaps, gq.pairwise_distances(graphs, [graphs[picks[-1][0]]])[:, 0])
    return picks


@pytest.mark.parametrize("owned", [1, 3, 25])
def test_diverse_picks_are_those_of_the_plain_algorithm(library, request, owned):
    have = library.batch[:owned]
    expected = plain_farthest_first(library.batch, have, 30)
    for cut in False, True:
        if cut:  # so that the pool is small, and many passes are needed
            request.getfixturevalue("small_partitions")
        picks = gq.pick(library.run, 30, have=have)
        assert list(zip(picks.positions, picks.gaps, strict=True)) == expected


def test_an_interrupted_traversal_goes_on_to_the_same_picks(library, small_partitions):
    def stop(event):
        if (event.stage, event.done) == ("Picking", 12):
            raise KeyboardInterrupt

    data, have = Data(library.batch, library.batch.schema), library.batch[:2]
    measure, shelf = Subject.of(library.model).measure(), MemoryShelf()
    with pytest.raises(KeyboardInterrupt):
        farthest_first(replace(data, listener=stop), measure, have, 20, shelf)
    assert len(shelf.get("picks")[0]["picked"])
    found = farthest_first(data, measure, have, 20, shelf)
    assert list(zip(*found, strict=True)) == plain_farthest_first(library.batch, have, 20)


def test_a_diverse_pick_starts_from_the_most_typical_graph_on_any_workers(library):
    picks = gq.pick(library.model, 12, library.batch, diverse=True)
    assert picks.ids[0] == gq.pick(library.model, 1).ids[0]
    assert np.isnan(picks.gaps[0]) and (np.diff(picks.gaps[1:]) <= 0).all()
    np.testing.assert_array_equal(picks.labels, library.model.labels_[picks.positions])
    assert gq.pick(library.run, 12, diverse=True, workers=2).ids.tolist() == picks.ids.tolist()


def test_typical_picks_visit_every_cluster_and_then_follow_their_sizes(library):
    model, picks = library.model, gq.pick(library.run, 60)
    distances, sizes = model.encode(library.batch).distances, model.cluster_sizes_
    np.testing.assert_array_equal(picks.labels[:8], np.argsort(-sizes, kind="stable"))
    for label, distance in zip(picks.labels[:8], picks.distances, strict=False):
        assert distance == distances[model.labels_ == label].min()
    counts, certificates = np.bincount(picks.labels), library.batch.prepared.certificates
    has_more = counts < [len(set(certificates[model.labels_ == j])) for j in range(8)]
    assert ((counts - 1) / sizes).max() <= (counts / sizes)[has_more].min()
    assert gq.pick(model, 20, library.batch).ids.tolist() == picks.ids[:20].tolist()


@pytest.mark.parametrize("diverse", [False, True])
def test_no_graph_comes_twice_and_none_that_the_user_has(library, small_partitions, diverse):
    graphs, have = library.batch[:150], library.batch[200:240]
    picks = gq.pick(library.model, 10**9, graphs, have=have, diverse=diverse)
    expected = set(graphs.prepared.certificates) - set(have.prepared.certificates)
    assert sorted(picks.graphs.prepared.certificates) == sorted(expected)


@pytest.mark.parametrize("diverse", [False, True])
def test_nothing_is_left_to_pick(diverse, tmp_path):
    graphs = [nx.path_graph(3), nx.star_graph(2)]
    model = gq.GraphKMeans(1, random_state=0).fit(graphs)
    assert len(gq.pick(model, 2, graphs, diverse=diverse)) == 1
    picks = gq.pick(model, 2, graphs, have=graphs[0], diverse=diverse)
    picks.save(tmp_path / "none.csv")
    assert (tmp_path / "none.csv").read_text().count("\n") == 1
    with pytest.raises(gq.InputError, match="pass them"):
        gq.pick(model, 2)


def test_the_original_records_are_written(library, tmp_path):
    picks = gq.pick(library.run, 5)
    picks.save(tmp_path / "picks.smi")
    smiles = library.corpus.metadata["smiles"][picks.positions]
    lines = (tmp_path / "picks.smi").read_text().splitlines()
    assert [tuple(line.split()) for line in lines] == list(zip(smiles, picks.ids, strict=True))
