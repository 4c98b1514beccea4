from itertools import pairwise

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gq_dist as gq
from gq_dist.learn.data import Data, part_name
from gq_dist.learn.labelling import Labelling, column_of
from gq_dist.learn.members import distinct_members, ranked_members
from gq_dist.learn.shelf import MemoryShelf
from gq_dist.matching.aligner import Aligner


def fitted(graphs, k):
    batch = gq.read(graphs)
    model = gq.GraphKMeans(k, random_state=0).fit(batch)
    return Data(batch, batch.schema), model._model.labelling


@given(st.integers(0, 10**6), st.integers(1, 9), st.booleans())
def test_one_pass_over_partitions_agrees_with_sorting_everything(seed, step, farthest):
    random = np.random.default_rng(seed)
    labels, costs = random.integers(4, size=40), random.integers(6, size=40).astype(float)
    counts, bounds, shelf = random.integers(5, size=5), [*range(0, 40, step), 40], MemoryShelf()
    for start, stop in pairwise(bounds):
        arrays = {"labels": labels[start:stop], "costs": costs[start:stop]}
        shelf.put(part_name(start), arrays, {"positions": [start, stop], "stamp": ""})
    found = ranked_members(Labelling(shelf, bounds, ""), counts, farthest)
    ranked = sorted(range(40), key=lambda at: -costs[at] if farthest else costs[at])
    wanted = [at for j in range(5) for at in [a for a in ranked if labels[a] == j][: counts[j]]]
    assert found.positions.tolist() == wanted
    assert found.labels.tolist() == labels[wanted].tolist()


def test_copies_give_way_to_other_graphs():
    graphs = [nx.path_graph(6)] * 50 + [nx.path_graph(n) for n in (5, 5, 9, 12)]
    data, labelling = fitted(graphs, 1)
    found = distinct_members(data, labelling, Aligner(), np.array([3]))
    assert found.positions.tolist() == [0, 50, 52]
    assert np.array_equal(found.distances, column_of(labelling.bundle(0), "distances")[[0, 50, 52]])
    assert len(distinct_members(data, labelling, Aligner(), np.array([9])).positions) == 4
    assert distinct_members(data, labelling, Aligner(), np.array([1]), farthest=True).positions == [
        53
    ]


def test_graphs_that_the_user_has_are_passed_over():
    data, labelling = fitted([nx.path_graph(n) for n in (6, 6, 6, 6, 5, 9)], 1)
    owned = data.source[:1]
    assert distinct_members(data, labelling, Aligner(), np.array([1]), without=owned).positions == [
        4
    ]


def test_the_search_among_copies_can_be_bounded():
    data, labelling = fitted([nx.path_graph(6)] * 50 + [nx.path_graph(9)], 1)
    assert distinct_members(
        data, labelling, Aligner(), np.array([2]), deepest=30
    ).positions.tolist() == [0]


@pytest.mark.parametrize(
    ("options", "expected"),
    [({"aligned": True}, [0, 1, 2]), ({"aligner": gq.PermutationGroup([[1, 0, 2]])}, [0, 1])],
)
def test_isomorphic_graphs_differ_where_vertices_keep_their_places(options, expected):
    matrices = np.zeros((6, 3, 3))
    for matrix, (i, j) in zip(matrices, [(0, 1), (0, 2), (1, 2)] * 2, strict=True):
        matrix[i, j] = matrix[j, i] = 1
    batch = gq.read(matrices)
    model = gq.GraphKMeans(1, random_state=0, **options).fit(batch)._model
    given = Data(batch, batch.schema), model.labelling, model.space.aligner, np.array([6])
    assert sorted(distinct_members(*given).positions) == expected
    assert sorted(distinct_members(*given, without=batch[:1]).positions) == expected[1:]
