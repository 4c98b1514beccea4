import numpy as np
import pytest

import gq_dist as gq
from gq_dist.learn.seeding import swapped
from gq_dist.matching.aligner import Aligner
from tests.naive.tensors import batch, families, molecule_like


@pytest.mark.parametrize("power", [1, 2])
def test_each_medoid_is_the_most_central_member_of_its_region(random, power):
    graphs, weights = batch([molecule_like(random, 4) for _ in range(50)]), random.random(50)
    model = gq.GraphKMedoids(4, power=power, tol=0, random_state=0).fit(graphs, None, weights)
    losses = weights[:, None] * gq.pairwise_distances(graphs, effort="exact") ** power
    for region, medoid in enumerate(model.medoid_indices_):
        members = np.flatnonzero(model.labels_ == region)
        assert losses[members, medoid].sum() <= losses[np.ix_(members, members)].sum(0).min() + 1e-9
        assert np.array_equal(model.cluster_centers_[region].to_dense(), graphs[medoid].to_dense())
    assert model.medoid_ids_.tolist() == graphs.ids[model.medoid_indices_].tolist()


def test_the_work_grows_with_the_corpus_and_not_its_square(random, monkeypatch):
    counts, align = [], Aligner.align

    def counting(self, xs, ys, left, *rest):
        counts[-1] += len(left)
        return align(self, xs, ys, left, *rest)

    monkeypatch.setattr(Aligner, "align", counting)
    for count in (2000, 8000):
        counts.append(0)
        points = gq.from_vectors(random.normal(size=(count, 1, 2)))
        gq.GraphKMedoids(2, order=1, n_init=1, max_iter=3, random_state=0).fit(points)
    assert counts[1] < min(4 * counts[0], 8000**2 / 50)


def test_init_lists_positions(random):
    graphs = batch(families(random, 12)[0])
    model = gq.GraphKMedoids(3, init=[2, 0, 1]).fit(graphs)
    assert model.labels_.tolist() == [1, 2, 0] * 4
    for init in ([0, 1], [0, 1, 12], list(graphs[:3])):
        with pytest.raises(gq.InputError, match="positions of 3"):
            gq.GraphKMedoids(3, init=init).fit(graphs)


def test_no_single_swap_improves_the_swapped_columns(random):
    losses = random.random((30, 12))
    chosen = swapped(losses, 3)
    least = losses[:, chosen].min(axis=1).sum()
    for at, column in np.ndindex(3, 12):
        assert losses[:, [*np.delete(chosen, at), column]].min(axis=1).sum() >= least - 1e-6
