import numpy as np
import pytest

from gq_dist.corpus.lazy import LazyArray

VALUES = np.arange(10) ** 2


class Squares(LazyArray):
    dtype = VALUES.dtype
    block = 4

    def __init__(self):
        self.reads = []

    def __len__(self):
        return 10

    def _read(self, start, stop):
        assert 0 <= start < stop <= 10
        self.reads.append((start, stop))
        return VALUES[start:stop]


@pytest.mark.parametrize(
    "index",
    [3, -1, np.int8(2), np.s_[2:99], np.s_[7:2], np.s_[::-3], [], [9, -10, 9], [4, 5], VALUES > 9],
)
def test_it_indexes_like_numpy(index):
    np.testing.assert_array_equal(Squares()[index], VALUES[index], strict=True)


@pytest.mark.parametrize("index", [10, -11, [0, 10], [0.5], [[1]], [True]])
def test_a_bad_index_is_refused(index):
    with pytest.raises(IndexError):
        Squares()[index]


def test_it_reads_a_block_at_a_time():
    squares = Squares()
    squares[[9, 1, 8, 0]]
    assert squares.reads == [(0, 2), (8, 10)]
    assert list(squares) == VALUES.tolist()
    assert squares.reads[2:] == [(0, 4), (4, 8), (8, 10)]


def test_it_converts_and_compares():
    np.testing.assert_array_equal(np.asarray(Squares(), float), VALUES)
    np.testing.assert_array_equal(Squares() == 4, VALUES == 4)
