"""The contract of `Executor`, in this process and on Dask."""

import errno
from contextlib import closing
from itertools import count, islice

import numpy as np
import pytest

from gq_dist.errors import BusyError, DamagedError, GQError, InputError
from gq_dist.runtime.dask_executor import TASKS_PER_WORKER
from gq_dist.runtime.executor import InlineExecutor


@pytest.fixture(params=["inline", "dask"])
def executor(request):
    return request.getfixturevalue("dask_executor") if request.param == "dask" else InlineExecutor()


def times(item, factor):
    return item * factor


def fail_on_five(item, error):
    if item == 5:
        raise error
    return item


def ignore(item):
    pass


def test_map_keeps_the_order(executor):
    assert list(executor.map("times", times, range(30), 3)) == list(range(0, 90, 3))


def test_map_of_nothing(executor):
    assert list(executor.map("times", times, [], 3)) == []


def test_map_takes_items_a_few_at_a_time(executor):
    endless = count()
    with closing(executor.map("times", times, endless, 2)) as results:
        assert next(endless) == 0  # nothing was taken before the first result was asked for
        assert list(islice(results, 3)) == [2, 4, 6]
    assert next(endless) <= 4 + TASKS_PER_WORKER * executor.workers


def test_values_that_look_like_dask_tasks_pass_untouched(executor):
    items = [(len, "abc"), {"key": [1, (2,)]}, None, "same", "same", ValueError]
    assert list(executor.map("echo", lambda item, _: item, items, None)) == items


@pytest.mark.parametrize("size", [1, 2, 4, 5, 16, 17, 21, 70])
def test_reduce_counts_each_item_once(executor, size):
    done = []
    total = executor.reduce("bits", lambda i, one: one << i, iter(range(size)), 1, sum, done.append)
    assert total == 2**size - 1
    assert sorted(done) == list(range(size))


def test_reduce_takes_items_a_few_at_a_time(executor):
    done = []

    def items():
        for item in range(40):
            assert item - len(done) <= TASKS_PER_WORKER * executor.workers
            yield item

    assert executor.reduce("times", times, items(), 1, sum, done.append) == sum(range(40))


def test_a_lone_result_is_not_combined(executor):
    assert executor.reduce("times", times, [7], 2, lambda _: 1 / 0, ignore) == 14


def test_reduce_of_nothing(executor):
    with pytest.raises(ValueError, match="nothing to reduce"):
        executor.reduce("times", times, [], 2, sum, ignore)


@pytest.mark.parametrize("kind", [GQError, InputError, DamagedError, BusyError, MemoryError])
def test_errors_keep_their_type_and_message(executor, kind):
    results = executor.map("fail", fail_on_five, range(20), kind("line 5 is bad"))
    assert list(islice(results, 5)) == [0, 1, 2, 3, 4]
    with pytest.raises(kind) as from_map:
        next(results)
    with pytest.raises(kind) as from_reduce:
        executor.reduce("fail", fail_on_five, range(20), kind("line 5 is bad"), sum, ignore)
    for raised in from_map, from_reduce:
        assert (raised.type, str(raised.value)) == (kind, "line 5 is bad")
        assert raised.traceback[-1].name == "fail_on_five"


def test_a_full_disk_keeps_its_number_and_file(executor):
    def write(item, _):
        error = OSError(errno.ENOSPC, "No space left on device")
        error.filename = "run/labels"
        raise error

    with pytest.raises(OSError, match="No space left on device: 'run/labels'") as raised:
        list(executor.map("write", write, [0], None))
    assert raised.value.errno == errno.ENOSPC


def test_an_error_in_combine(executor):
    with pytest.raises(ZeroDivisionError):
        executor.reduce("times", times, range(9), 2, lambda _: 1 / 0, ignore)


def test_calls_can_interleave(executor):
    factors = executor.map("times", times, range(3), np.int64(2))
    sums = [executor.reduce("times", times, range(4), factor, sum, ignore) for factor in factors]
    assert sums == [0, 12, 24]
