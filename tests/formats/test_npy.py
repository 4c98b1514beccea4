import numpy as np
import pytest

from gq_dist.errors import InputError
from gq_dist.formats import spans
from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.infer import infer_schema
from tests.formats.reading import read_table


@pytest.fixture
def saved(tmp_path):
    def save(array, name="stack.npy"):
        np.save(tmp_path / name, array)
        return tmp_path / name

    return save


@pytest.mark.parametrize("shape", [(5, 3, 3), (5, 3, 3, 2)])
@pytest.mark.parametrize("spell", [np.asarray, np.asfortranarray, lambda a: a.astype(">i2")])
def test_a_stack_means_what_it_means_in_memory(saved, monkeypatch, shape, spell):
    monkeypatch.setattr(spans, "SCALE", 1e-5)
    stack = np.random.default_rng(0).integers(-1, 3, shape).astype(float)
    table, _ = read_table([saved(spell(stack))], True)
    assert table.ids.tolist() == list("01234")
    read = GraphBatch.from_table(table, infer_schema(table))
    for ours, theirs in zip(read, GraphBatch(stack), strict=True):
        np.testing.assert_array_equal(ours.to_dense(), theirs.to_dense())


def test_one_matrix_a_file_is_named_after_the_file(saved):
    table, _ = read_table([saved(np.eye(2), "sub-01.npy"), saved(np.eye(3), "sub-02.npy")], True)
    assert table.ids.tolist() == ["sub-01", "sub-02"]


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (
            np.array([np.eye(2), [[0, np.nan], [0, 0]]]),
            r"stack.npy, graph 1: cell \(0, 1\) holds NaN",
        ),
        (np.ones((3, 3, 7)), "first axis"),
        (np.ones(3), "has shape"),
        (np.ones((0, 2, 2)), "no graphs"),
        (np.ones((1, 2, 2), complex), "real numbers"),
        (np.array([{}], object), "array of numbers"),
    ],
)
def test_a_fault_is_named(saved, array, message):
    with pytest.raises(InputError, match=message):
        read_table([saved(array)], True)


def test_a_truncated_file(saved):
    path = saved(np.ones((4, 3, 3)))
    path.write_bytes(path.read_bytes()[:-8])
    with pytest.raises(InputError, match="not a whole"):
        read_table([path], False)
