"""No PBS runs here. Stand-ins answer as OpenPBS's manual says, and run the job's real script."""

import os
import signal
import time
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from gq_dist.runtime.cluster import connect
from gq_dist.runtime.cluster_file import read_cluster_file
from gq_dist.runtime.queues import pbs
from gq_dist.runtime.queues.requeue import OutOfTime, requeueing
from gq_dist.runtime.queues.scripts import job_head
from tests.runtime.processes import PATIENCE, ROOT, has_ended, wait_until

pytest.importorskip("dask_jobqueue")

DESCRIBED = """Job Id: 7.server
    Job_Name = gq-1
    job_state = Q
    Account_Name = lab
    comment = Can Never Run: Insufficient amount of resource: ncpus (R: 800 A:
\t 64 T: 64)
    Resource_List.walltime = 00:10:00
    resources_used.walltime = 00:09:00

Job Id: 8.server
    job_state = E
"""


@pytest.fixture
def commands(tmp_path, monkeypatch):
    def install(**scripts):
        for name, script in scripts.items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
            (tmp_path / name).chmod(0o755)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.delenv("SLURM_JOB_ID", raising=False)
    return install


def test_the_directives():
    settings = replace(read_cluster_file(ROOT / "cluster_configs" / "pbs.yaml"), queue="long")
    assert job_head(pbs, settings, "gq-1").splitlines()[1:] == [
        "#PBS -N gq-1",
        "#PBS -q long",
        "#PBS -l select=1:ncpus=8:mem=15GB",
        "#PBS -l walltime=01:00:00",
        "#PBS -j oe",
        "#PBS -o /dev/null",
        "#PBS -r n",
        "#PBS -m n",
        "#PBS -S /bin/bash",
    ]


def test_the_queue_is_read(commands):
    Path("described").write_text(DESCRIBED)
    commands(qselect="echo 7.server 8.server", qstat="cat described")
    ((job, (status, hopeless)),) = pbs.listed("gq-1").items()
    assert (job, hopeless) == ("7.server", True)
    assert status.startswith("queued: Can Never Run") and status.endswith("A: 64 T: 64)")


def test_a_job_s_workers_join_and_go(commands, tmp_path):
    commands(
        qsub="cat >job.sh; bash job.sh >/dev/null 2>&1 & echo $! | tee pid",
        qselect="cat pid",
        qstat='printf "Job Id: $2\\n    job_state = R\\n"',
        qdel='kill "$@"',
    )
    (shared := tmp_path / "it's shared").mkdir()
    Path("pbs.yaml").write_text(
        f"kind: pbs\ncores: 1\ninterface: lo\nshared_folder: {shared}\nprologue: [export SET=yes]"
    )
    with connect(cluster="pbs.yaml", dashboard=False) as executor:
        assert list(executor.map("read", os.getenv, ["SET"], None)) == ["yes"]
        (invitation,) = shared.glob("*/invitation.json")
        assert invitation.stat().st_mode & 0o077 == invitation.parent.stat().st_mode & 0o077 == 0
        assert "PRIVATE" not in Path("job.sh").read_text()
        job = psutil.Process(int(Path("pid").read_text()))
        family = [job, *job.children()]
    wait_until(lambda: all(map(has_ended, family)))
    assert not list(shared.iterdir())


@pytest.mark.parametrize(("so_far", "message"), [("1", "will continue"), ("2", "submit it again")])
def test_a_job_near_its_limit_submits_itself_again(commands, monkeypatch, so_far, message):
    Path("described").write_text(DESCRIBED.split("\n\n")[0])
    commands(qstat="cat described", qsub='echo "$GQ_FIRST_JOB $GQ_REQUEUES $*" >submitted')
    monkeypatch.setenv("PBS_O_QUEUE", "long")
    for name, value in {"PBS_JOBID": "7", "GQ_JOB_SCRIPT": "own", "GQ_REQUEUES": so_far}.items():
        monkeypatch.setenv(name, value)
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with pytest.raises(OutOfTime, match=message), requeueing(2, print):
            time.sleep(PATIENCE)
    finally:
        signal.signal(signal.SIGTERM, before)
    if so_far == "1":
        *words, variables, script = Path("submitted").read_text().split()
        assert " ".join(words) == "7 2 -q long -A lab -l walltime=00:10:00 -W depend=afterany:7 -v"
        assert script == "own"
        assert {"GQ_FIRST_JOB", "GQ_REQUEUES"} < set(variables.split(","))
    else:
        assert not Path("submitted").exists()
