"""A local cluster starts from any script, says nothing, and ends with its driver."""

import os
import signal

import psutil
import pytest

from gq_dist.errors import GQError
from gq_dist.runtime.cluster import connect
from tests.runtime.processes import PATIENCE, has_ended, run_script, script, wait_until

BUSY_JOB = """
    import signal, sys
    from gq_dist.errors import GQError
    from gq_dist.runtime.cluster import connect

    def never_ends(item, shared):
        print("running", flush=True)
        {work}

    signal.signal(signal.SIGINT, signal.default_int_handler)  # background jobs ignore it
    try:
        with connect(1, dashboard=False) as executor:
            executor.reduce("busy", never_ends, range(3), None, sum, print)
    except KeyboardInterrupt:
        print("interrupted")
    except GQError as error:
        print(error)
"""
HOLDING_THE_GIL = "import ctypes; ctypes.PyDLL(None).sleep(600)"
SLEEPING = "import time; time.sleep(600)"


def test_a_script_needs_no_main_guard_and_nothing_is_logged(tmp_path):
    (tmp_path / "neighbour.py").write_text("def double(item, _): return 2 * item")
    source = """
        import psutil
        from gq_dist.errors import InputError
        from gq_dist.runtime.cluster import connect
        from neighbour import double

        def refuse(item, _):
            raise InputError("refused")

        print("started")
        with connect(2, dashboard=False, listener=print) as executor:
            print(list(executor.map("double", double, range(3), bytes(12_000_000))))
            try:
                executor.reduce("refuse", refuse, range(9), None, sum, print)
            except InputError as error:
                print(error)
        print(psutil.Process().children(recursive=True))
    """
    assert run_script(tmp_path, source, TMPDIR=str(tmp_path)) == "started\n[0, 2, 4]\nrefused\n[]\n"
    assert not list(tmp_path.glob("gq-cluster-*"))


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
def test_the_default_is_one_worker_for_each_allowed_core(tmp_path):
    source = """
        import os
        from gq_dist.runtime.cluster import connect

        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        with connect(dashboard=False) as executor:
            print(list(executor.client.nthreads().values()))
    """
    assert run_script(tmp_path, source) == "[1]\n"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_nothing_outlives_the_driver(tmp_path, number):
    with script(tmp_path, BUSY_JOB.format(work=HOLDING_THE_GIL), TMPDIR=str(tmp_path)) as driver:
        assert driver.stdout.readline() == "running\n"
        family = psutil.Process(driver.pid).children(recursive=True)
        assert len(family) == 3
        assert list(tmp_path.glob("gq-cluster-*"))
        os.killpg(driver.pid, number)  # as a terminal sends Ctrl-C
        output, errors = driver.communicate(timeout=PATIENCE)
    wait_until(lambda: all(map(has_ended, family)))
    assert (output, errors) == ("interrupted\n" if number == signal.SIGINT else "", "")
    assert not list(tmp_path.glob("gq-cluster-*"))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_nothing_outlives_a_driver_that_was_still_starting(tmp_path, number):
    with script(tmp_path, BUSY_JOB.format(work=SLEEPING), TMPDIR=str(tmp_path)) as driver:
        wait_until(lambda: list(tmp_path.glob("gq-cluster-*")))
        family = psutil.Process(driver.pid).children(recursive=True)
        os.killpg(driver.pid, number)
        _, errors = driver.communicate(timeout=PATIENCE)  # ends when all have closed the pipes
    wait_until(lambda: all(map(has_ended, family)))
    assert errors == ""
    assert not list(tmp_path.glob("gq-cluster-*"))


@pytest.mark.parametrize("victim", ["supervisor", "scheduler"])
def test_losing_the_cluster_is_one_message(tmp_path, victim):
    with script(tmp_path, BUSY_JOB.format(work=SLEEPING), TMPDIR=str(tmp_path)) as driver:
        assert driver.stdout.readline() == "running\n"
        (supervisor,) = psutil.Process(driver.pid).children()
        nodes = sorted(supervisor.children(), key=lambda node: (node.create_time(), node.pid))
        (supervisor if victim == "supervisor" else nodes[0]).kill()
        output, errors = driver.communicate(timeout=PATIENCE)
    wait_until(lambda: all(map(has_ended, [supervisor, *nodes])))
    assert output.startswith("lost the connection to the Dask scheduler")
    assert errors == ""


def test_no_room_for_the_keys_is_one_message(tmp_path):
    source = """
        import resource
        from gq_dist.errors import GQError
        from gq_dist.runtime.cluster import connect

        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
        try:
            with connect(1, dashboard=False):
                pass
        except GQError as error:
            print(error)
    """
    output = run_script(tmp_path, source, TMPDIR=str(tmp_path), PYTHONDONTWRITEBYTECODE="1")
    assert output.startswith("cannot start a local Dask cluster")


def test_an_executor_is_refused_after_its_block():
    with connect(1, dashboard=False) as executor:
        pass
    with pytest.raises(GQError, match="lost the connection"):
        list(executor.map("late", max, [1], 2))
