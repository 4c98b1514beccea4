"""Which cluster `connect` chooses."""

import os
import socket

import dask
import numpy as np
import pytest
from distributed import Client, LocalCluster

from gq_dist.errors import GQError, InputError
from gq_dist.runtime.cluster import connect, current_client
from tests.runtime.processes import run_script


@pytest.fixture(scope="module")
def users_cluster():
    with LocalCluster(
        n_workers=1,
        threads_per_worker=3,
        processes=False,
        protocol="tcp",
        host="127.0.0.1",
        scheduler_port=0,
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
    ) as cluster:
        yield cluster


def process_of(executor):
    return next(executor.map("pid", lambda *_: os.getpid(), [0], None))


def test_the_current_client_is_used_and_left_open(users_cluster):
    with Client(users_cluster) as client:
        with connect() as executor:
            assert (executor.workers, process_of(executor)) == (3, os.getpid())
            assert executor.reduce("sum", lambda i, _: i, range(20), None, sum, id) == 190
        assert client.status == "running"


def test_workers_win_over_the_current_client_and_a_file(users_cluster, tmp_path):
    (tmp_path / "cluster.yaml").write_text("workers: 3")
    with Client(users_cluster) as client:
        with connect(np.int64(1), tmp_path / "cluster.yaml", dashboard=False) as executor:
            assert executor.workers == 1
            assert process_of(executor) != os.getpid()
        assert current_client() is client


def test_a_scheduler_is_joined_and_left_running(users_cluster):
    for _ in range(2):
        with connect(scheduler=users_cluster.scheduler_address) as executor:
            assert process_of(executor) == os.getpid()
    assert current_client() is None


def test_a_scheduler_that_does_not_answer():
    with socket.socket() as closed, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with (
            pytest.raises(GQError, match=f"cannot connect .* {address}"),
            connect(scheduler=address),
        ):
            pass


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"workers": 0}, "whole number from 1 up, not 0"),
        ({"workers": 1.5}, "whole number from 1 up, not 1.5"),
        ({"workers": 2, "scheduler": "tcp://127.0.0.1:0"}, "cannot go with --workers"),
        ({"scheduler": "tcp://127.0.0.1:port"}, "not a scheduler address"),
        ({"scheduler": "http://127.0.0.1:0"}, "not a scheduler address"),
        ({"scheduler": "tls://127.0.0.1:0"}, "needs a certificate"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message), connect(**options):
        pass


def test_importing_the_runtime_does_not_import_dask(tmp_path):
    source = """
        import sys
        from gq_dist.monitor import progress
        from gq_dist.runtime import cluster, events, executor, output, storage

        print(cluster.current_client(), {"dask", "distributed", "bokeh"} & set(sys.modules))
    """
    assert run_script(tmp_path, source) == "None set()\n"
