"""Ranks under a real mpirun."""

import shutil
from contextlib import suppress

import psutil
import pytest

from tests.cli.commands import gq
from tests.cluster.batch import Pipeline
from tests.cluster.jobs import FIT, history_of, model_of, our_workers, shipped, wait_until

MPIRUN = ["mpirun", "-launcher", "fork", "-hosts", "127.0.0.1", "-iface", "lo"]


@pytest.mark.usefixtures("slurm")
def test_a_fit_in_s3_outlasts_a_killed_worker_and_its_own_time_limit(local, bucket):
    (bucket / "some.smi").write_bytes((local / "some.smi").read_bytes())
    job = Pipeline(
        *("pipeline-mpi.sbatch", str(bucket / "some.smi"), str(bucket / "out"), "--ntasks=4"),
        GQ_CLUSTER=shipped("mpi"),
        GQ_LAUNCHER=" ".join([*MPIRUN, "-n", "4"]),
    )
    job.wait_until_midway()
    victim, *_ = job.wait_until(our_workers)
    with suppress(psutil.NoSuchProcess):  # the time limit came at that very moment
        victim.kill()
    job.wait_until(lambda: len(set(our_workers()) - {victim}) == 2)
    job.finish_after_requeue()

    assert model_of(job.run) == model_of(local / "run")
    assert (bucket / "out" / "labels.parquet").exists()
    assert "<svg" in (bucket / "out" / "report.html").read_text()
    assert history_of(job.run)["attempts"][-1]["cluster"] == "mpi"
    wait_until(lambda: not our_workers())


@pytest.mark.parametrize("seconds_to_join", [0, 9999])
def test_one_rank_reports_bad_input_and_all_of_them_end(local, seconds_to_join):
    shutil.copytree(local / "run", "run")
    slow = {
        "DASK_DISTRIBUTED__WORKER__PRELOAD": repr([f"import time\ntime.sleep({seconds_to_join})"])
    }
    config = shipped("mpi")
    command = f"fit {local}/corpus.zarr {FIT} -o run --seed 1 --cluster {config}"
    printed = gq(command, 2, prefix=[*MPIRUN, "-n", "3"], **slow)
    assert "seed was 0, now 1" in printed and printed.count("\n") == 1, printed
    assert "start the command with `mpirun -n N`" in gq(command, 2)
