from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gq_dist.quantize.exact import ExactSums, groups_of

entries = st.lists(st.tuples(st.integers(0, 3), st.floats(-1e100, 1e100)), max_size=30)


def sums_of(pairs):
    keys, values = np.array([key for key, _ in pairs], int), np.array([v for _, v in pairs])
    return ExactSums.of([keys], values)


@given(entries, st.randoms(use_true_random=False))
def test_no_order_or_grouping_changes_a_bit(pairs, random):
    whole = sums_of(pairs)
    random.shuffle(pairs)
    a, b = sorted(random.randint(0, len(pairs)) for _ in range(2))
    first = ExactSums.combine([sums_of(pairs[a:b]), sums_of(pairs[:a])])
    regrouped = ExactSums.combine([sums_of(pairs[b:]), first])
    assert regrouped.dense(4).tobytes() == whole.dense(4).tobytes()


@given(entries)
def test_sums_equal_those_of_fractions(pairs):
    true = [float(sum(Fraction(v) for k, v in pairs if k == key)) for key in range(4)]
    assert sums_of(pairs).dense(4).tolist() == pytest.approx(true, rel=1e-12, abs=0)


def test_large_values_that_cancel_leave_the_small_one():
    assert sums_of([(0, 1e90), (0, 0.1), (0, -1e90)]).values.tolist() == [0.1]


def test_keys_too_large_to_flatten_are_grouped_alike(random):
    keys = random.integers(3, size=(4, 200))
    (order, starts), (huge_order, huge_starts) = groups_of(keys), groups_of(keys << 28)
    np.testing.assert_array_equal(keys[:, order[starts]], keys[:, huge_order[huge_starts]])
