"""What the Dask executor adds to the contract."""

import gc
import os
import signal
import threading
import time
from collections import Counter

import numpy as np
import pytest
from dask.utils import key_split
from distributed import get_worker
from distributed.scheduler import TaskGroup

from gq_dist.errors import GQError, InputError
from gq_dist.runtime.cluster import connect
from tests.runtime.processes import wait_until


class Traced:
    """Counts, in each process, how often values of its name are packed and unpacked."""

    def __init__(self, name):
        self.name = name

    def __getstate__(self):
        TRACE["packed", self.name] += 1
        return self.name

    def __setstate__(self, name):
        TRACE["unpacked", name] += 1
        self.name = name


TRACE = Counter()


def ignore(item):
    pass


def meet(folder, workers):
    """Return once that many workers are here."""
    (folder / str(os.getpid())).touch()
    wait_until(lambda: len(list(folder.iterdir())) >= workers)


def describe_shared(item, shared):
    meet(shared[1], 2)
    return os.getpid(), id(shared), TRACE["unpacked", "shared"]


def test_shared_is_packed_once_and_is_one_object_on_each_worker(dask_executor, tmp_path):
    seen = set(dask_executor.map("look", describe_shared, range(20), (Traced("shared"), tmp_path)))
    assert TRACE["packed", "shared"] == 1
    assert [unpacked for _, _, unpacked in seen] == [1, 1]


def test_two_items_run_on_two_workers_at_once(dask_executor, tmp_path):
    shared = tmp_path, np.zeros(1 << 18)  # large enough for Dask to prefer the worker that has it
    dask_executor.reduce("meet", lambda _, s: meet(s[0], 2), range(2), shared, len, ignore)


def test_the_driver_gets_only_the_final_result(dask_executor):
    dask_executor.reduce(
        "trace", lambda *_: Traced("part"), range(30), None, lambda _: Traced("sum"), ignore
    )
    assert (TRACE["unpacked", "part"], TRACE["unpacked", "sum"]) == (0, 1)


def test_arrays_arrive_writable_and_contiguous(dask_executor):
    def awkward():
        grid = np.arange(24.0).reshape(4, 6)
        return [grid.T, grid[::2, ::3], np.frombuffer(bytes(1 << 20)), grid[:0], np.array(3)]

    def check(arrays):
        for found, expected in zip(arrays, awkward(), strict=True):
            np.testing.assert_array_equal(found, expected, strict=True)
            if not found.flags.carray:
                raise ValueError(str(found.flags))
        return awkward()

    def task(item, shared):
        check(shared)
        return check(item)

    items = [awkward(), awkward()]
    check(dask_executor.reduce("check", task, items, awkward(), lambda r: check(r[0]), ignore))


def test_tasks_have_readable_names(dask_executor):
    def own_name(*_):
        return key_split(get_worker().get_current_task())

    assert list(dask_executor.map("label graphs", own_name, [0], None)) == ["label graphs"]
    assert dask_executor.reduce("lloyd", own_name, [0, 1], 0, own_name, ignore) == "lloyd-combine"


def test_an_error_that_cannot_be_pickled_keeps_its_words(dask_executor):
    def fail(item, _):
        error = KeyError("the cause")
        error.lock = threading.Lock()
        raise error

    with pytest.raises(RuntimeError, match="KeyError: 'the cause'"):
        list(dask_executor.map("fail", fail, [0], None))


def test_no_task_is_still_running_after_an_error(dask_executor, tmp_path):
    def write(item, folder):
        meet(folder, 2)
        if item == 0:
            raise InputError("bad line")
        time.sleep(0.2)
        (folder / "late").touch()

    with pytest.raises(InputError):
        dask_executor.reduce("write", write, range(2), tmp_path, len, ignore)
    assert (tmp_path / "late").exists()


def test_nothing_stays_on_the_cluster(dask_executor):
    results = dask_executor.map("left", lambda item, _: item, range(100), None)
    next(results)
    results.close()
    with pytest.raises(ZeroDivisionError) as kept_with_its_frames:
        dask_executor.reduce("fail", lambda item, _: 1 / item, range(100), None, sum, ignore)
    run = dask_executor.client.run_on_scheduler
    wait_until(lambda: not run(lambda dask_scheduler: len(dask_scheduler.tasks)))
    del kept_with_its_frames


def test_the_scheduler_does_not_grow_with_each_call(dask_executor):
    def groups():
        gc.collect()
        return sum(type(value) is TaskGroup for value in gc.get_objects())

    for _ in range(5):
        dask_executor.reduce("step", max, range(2), 0, sum, ignore)
    wait_until(lambda: dask_executor.client.run_on_scheduler(groups) < 5)


def die_once(marker):
    try:
        marker.touch(exist_ok=False)
    except FileExistsError:
        return
    os.kill(os.getpid(), signal.SIGKILL)


def random_sums(item, folder):
    if item in (0, 22):
        die_once(folder / str(item))
    return np.random.default_rng(item).integers(1000, size=50)


@pytest.mark.parametrize("workers", [1, 2])
def test_killed_workers_change_nothing(workers, tmp_path, capfd):
    expected = [np.random.default_rng(item).integers(1000, size=50) for item in range(30)]
    mapping, reducing, done = tmp_path / "map", tmp_path / "reduce", []
    mapping.mkdir()
    reducing.mkdir()

    def combine(parts):
        die_once(reducing / "combine")
        return sum(parts)

    with connect(workers, dashboard=False) as executor:
        parts = list(executor.map("sums", random_sums, range(30), mapping))
        total = executor.reduce("sums", random_sums, range(30), reducing, combine, done.append)
    np.testing.assert_array_equal(parts, expected)
    np.testing.assert_array_equal(total, sum(expected))
    assert sorted(done) == list(range(30))
    assert len(list(tmp_path.glob("*/*"))) == 5  # the kills
    assert capfd.readouterr() == ("", "")


def test_a_task_that_kills_every_worker_is_named():
    def crash(*_):
        os.kill(os.getpid(), signal.SIGKILL)

    with connect(1, dashboard=False) as executor:
        with pytest.raises(GQError, match="died while running one 'giant' task"):
            executor.reduce("giant", crash, range(2), None, sum, ignore)
        assert list(executor.map("after", lambda item, _: item, [1], None)) == [1]
