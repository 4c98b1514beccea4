"""Every solver and bound against brute force."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

import gq_dist as gq
from gq_dist.jit import kernel
from gq_dist.matching.aligner import Aligner
from gq_dist.matching.assignment_kernels import Assignment, assign
from tests.naive import matching as naive
from tests.naive.tensors import batch, random_tensor, tensor_pairs

EFFORTS = ["fast", "default", "best", "exact"]


def align(x, y, **options):
    return gq.align(gq.Graph.from_dense(x), gq.Graph.from_dense(y), **options)


@settings(max_examples=300)
@given(tensor_pairs(), st.none() | st.integers(0, 2))
def test_every_effort_is_honest_and_exact_is_optimal(pair, padding):
    x, y = pair
    order = None if padding is None else max(len(x), len(y), 1) + padding
    least = naive.least_cost(x, y, order)
    for effort in EFFORTS:
        found = align(x, y, effort=effort, order=order)
        cost = naive.cost(x, y, found.mapping)
        assert tuple(found.mapping) in naive.mappings(len(x), len(y), order)
        assert found.distance**2 == pytest.approx(cost, abs=1e-12)
        assert 2 * found.kernel == pytest.approx((x**2).sum() + (y**2).sum() - cost, abs=1e-12)
        assert found.lower_bound**2 <= least + 1e-12
        assert not found.exact or cost == pytest.approx(least, abs=1e-9)
    assert found.exact


@pytest.mark.parametrize("signed", [False, True])
@pytest.mark.parametrize("directed", [False, True])
def test_the_best_effort_finds_small_optima(random, signed, directed):
    sizes = random.integers(2, 7, (2, 100))
    xs, ys = (
        batch([random_tensor(random, n, directed=directed, signed=signed) for n in side])
        for side in sizes
    )
    best, exact = (gq.align_pairs(xs, ys, effort).distances for effort in ("best", "exact"))
    assert np.isclose(best, exact).mean() >= 0.95
    assert (best >= exact - 1e-12).all()


def test_the_default_effort_copes_with_heavy_tailed_weights(random):
    xs = [random_tensor(random, 5, 1, 0.7) ** 6 for _ in range(200)]
    ys = [x + 0.05 * random_tensor(random, 5, 1, 0.7) ** 6 for x in xs]
    default, exact = (
        gq.align_pairs(batch(xs), batch(ys), e).distances for e in ("default", "exact")
    )
    assert (default**2).sum() <= 1.05 * (exact**2).sum()


@settings(max_examples=100)
@given(tensor_pairs(most=5), st.booleans())
def test_exact_search_reaches_the_optimum_from_a_poor_mapping(pair, padded):
    x, y = pair
    order = max(len(x), len(y), 1) if padded else None
    aligner, graphs = Aligner(order), batch(pair)
    pairs = aligner.align(graphs, graphs, [0], [1], 1.0)
    pairs.mappings[:] = np.where(np.arange(len(x)) < len(y), np.arange(len(x)), -1)
    aligner.improve(graphs, graphs, pairs, 0)
    floors = aligner.prove(graphs, graphs, pairs, None)
    least = naive.least_cost(x, y, order)
    assert [pairs.costs[0], floors[0]] == pytest.approx([least, least], abs=1e-9)
    mapping = pairs.input_mappings(graphs.prepared, graphs.prepared)
    assert naive.cost(x, y, mapping) == pytest.approx(least, abs=1e-9)


@pytest.mark.parametrize("effort", EFFORTS[:3])
@pytest.mark.parametrize("density", [0.03, 0.3, 1.0])
def test_larger_graphs_get_true_costs_from_each_solver(random, effort, density):
    for n, m in [(9, 40), (15, 16), (17, 16), (31, 32), (33, 32), (70, 64)]:
        kind = {name: random.random() < 0.5 for name in ("directed", "signed", "whole")}
        x, y = (random_tensor(random, size, 2, density, **kind) for size in (n, m))
        for order in (None, max(n, m), max(n, m) + 2):
            found = align(x, y, effort=effort, order=order)
            assert found.distance**2 == pytest.approx(naive.cost(x, y, found.mapping))
            assert order is None or (found.mapping < 0).sum() <= order - m
            assert found.lower_bound <= found.distance


@kernel
def solve(work, height, width):
    return assign(work, height, width, False)


def test_linear_assignment_equals_scipys(random):
    work = Assignment.allocate(20)
    for _ in range(200):
        height = int(random.integers(1, 20))
        width = height + int(random.integers(3))
        profits = random.normal(size=(height, width)).round(random.integers(3))
        work.profits[: profits.size] = profits.ravel()
        best = profits[linear_sum_assignment(profits, maximize=True)].sum()
        assert solve(work, height, width) == pytest.approx(best)
        assert (work.row_values[:height, None] + work.prices[:width] >= profits - 1e-9).all()
