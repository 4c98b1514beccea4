"""Workers that are absent, run other code or see other files get a message that says so."""

import subprocess
import sys
import threading
from pathlib import Path

import pytest
from distributed import Client, LocalCluster

from gq_dist.errors import GQError
from gq_dist.runtime import attendance, dask_executor, joining
from gq_dist.runtime.attendance import Cluster, attended
from gq_dist.runtime.cluster import connect
from gq_dist.runtime.dask_executor import DaskExecutor
from gq_dist.runtime.nodes.crew import crew_command
from gq_dist.runtime.nodes.keys import Invitation, Keys


def test_without_workers_a_job_says_why_and_gives_up(monkeypatch):
    monkeypatch.setattr(attendance, "LOOK_SECONDS", 0.01)
    monkeypatch.setattr(attendance, "FIRST_REMARK_SECONDS", 0)
    notes, patience = [], 0.02
    where = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None}
    with LocalCluster(n_workers=0, **where) as empty, Client(empty) as client:
        executor = DaskExecutor(client)
        with attended(Cluster(client, lambda _: "all busy", patience), executor, notes.append):
            for _ in range(2):  # during a call, and before the next
                with pytest.raises(GQError, match=r"no worker came in .* \(all busy\)"):
                    executor.reduce("max", max, range(9), 0, max, id)
    assert notes[0].text.endswith("s (all busy); still waiting.")


@pytest.fixture
def client(dask_executor):
    return dask_executor.client


def test_a_worker_with_other_code(client, monkeypatch):
    monkeypatch.setattr(dask_executor, "this_build", lambda: "gq_dist 99")
    with pytest.raises(GQError, match=r"the worker on \S+ runs gq_dist .* driver runs gq_dist 99"):
        list(DaskExecutor(client).map("max", max, [1], 2))


def test_a_cluster_without_gq_dist(client, monkeypatch):
    driver = threading.get_native_id()

    def version(name):
        if threading.get_native_id() != driver:
            raise ModuleNotFoundError(name)
        return "1.0"

    monkeypatch.setattr(joining, "version", version)
    with (
        pytest.raises(GQError, match="the scheduler runs no gq_dist"),
        client.as_current(),
        connect(),
    ):
        pass


def test_a_crew_with_other_code_does_not_join():
    invitation = Invitation("tls://127.0.0.1:0", Keys.new(), "gq_dist 99", 1).text()
    done = subprocess.run(
        crew_command("/dev/stdin", sys.executable), input=invitation, capture_output=True, text=True
    )
    assert done.returncode == 1
    assert done.stderr.endswith("the driver runs gq_dist 99; install the same everywhere\n")


def test_a_worker_that_cannot_see_a_file(client, tmp_path, monkeypatch):
    def read(item, path):
        return path.read_text()

    monkeypatch.chdir(tmp_path)  # the workers are elsewhere
    Path("here").touch()
    with pytest.raises(GQError, match=r"the worker on \S+ cannot see here \(No such file"):
        list(DaskExecutor(client).map("read", read, [1], Path("here")))
    with pytest.raises(FileNotFoundError):
        list(DaskExecutor(client).map("read", read, [1], tmp_path / "nowhere"))
