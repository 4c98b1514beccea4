"""Worker jobs under a real SLURM controller."""

import re
from contextlib import suppress
from pathlib import Path

import pytest

from tests.cli.commands import gq, started
from tests.cluster.batch import Pipeline, jobs_named
from tests.cluster.jobs import (
    FIT,
    PATIENCE,
    braked,
    history_of,
    is_held,
    model_of,
    output_of,
    release,
    shipped,
    tasks_begun,
    wait_until,
)

pytestmark = pytest.mark.usefixtures("slurm")
NAMED = r"named (gq-\w+)"


def test_a_fit_outlasts_a_cancelled_worker_and_its_own_time_limit(local, tmp_path):
    config = shipped("slurm", jobs=2, cores=1, shared_folder=str(tmp_path))
    job = Pipeline("pipeline.sbatch", local / "some.smi", tmp_path / "out", GQ_CLUSTER=config)

    def names():
        return re.findall(NAMED, job.log.read_text())

    def cancel_one():
        running = output_of("squeue", "-h", "-t", "running", "-n", names()[-1], "-o", "%i").split()
        return len(running) == 2 and not output_of("scancel", running[0]) and running[0]

    def mode_of_key():
        with suppress(FileNotFoundError, StopIteration):  # the job is being requeued
            return next(tmp_path.glob(".gq-*/invitation.json")).stat().st_mode

    job.wait_until_midway()
    cancelled = job.wait_until(cancel_one)
    job.wait_until(lambda: len(set(jobs_named(names()[-1])) - {cancelled}) == 2)
    assert job.wait_until(mode_of_key) & 0o077 == 0
    log = job.finish_after_requeue()

    assert model_of(job.run) == model_of(local / "run")
    assert {"labels.parquet", "report.html"} < {path.name for path in Path("out").iterdir()}
    assert "Dashboard: http://127.0.0.1:" in log and "ssh -N -L" in log
    last = history_of(job.run)["attempts"][-1]
    assert (last["batch_job"], last["cluster"]) == (job.id, "slurm")
    assert not list(tmp_path.glob(".gq-*"))
    wait_until(lambda: not jobs_named(",".join(names())))


def test_one_job_of_three_starts_the_work_and_is_replaced_at_its_time_limit(local):
    config = shipped("slurm", jobs=3, cores=1, directives=["--dependency=singleton"])
    with started(f"fit {local}/corpus.zarr {FIT} -o run --cluster {config}", **braked(2)) as driver:
        name = next(found[1] for line in driver.stderr if (found := re.search(NAMED, line)))
        wait_until(lambda: is_held() or driver.poll())
        (first,) = output_of("squeue", "-h", "-t", "running", "-n", name, "-o", "%i").split()
        begun = tasks_begun()
        output_of("scontrol", "update", f"JobId={first}", "EndTime=now+2")
        wait_until(lambda: len(set(jobs_named(name)) - {first}) == 3 and tasks_begun() > begun)
        assert output_of("squeue", "-h", "-t", "all", "-j", first, "-o", "%T") == "TIMEOUT\n"
        release()
        assert driver.wait(PATIENCE) == 0
        assert f"Worker job {first} has ended; submitting another." in driver.stderr.read()
    assert model_of("run") == model_of(local / "run")
    wait_until(lambda: not jobs_named(name))


@pytest.mark.parametrize(
    ("changes", "status", "message"),
    [
        ({"queue": "absent"}, 2, "cannot submit a worker job: sbatch failed: .*nvalid partition"),
        ({"queue": "brief"}, 1, "SLURM will never start .*pending: Partition"),
        ({"python": "/absent/python"}, 1, "do not start; job .* /absent/python: No such file"),
    ],
)
def test_workers_that_cannot_start_are_explained(local, changes, status, message):
    config = shipped("slurm", jobs=3, cores=1, **changes)
    printed = gq(f"fit {local}/corpus.zarr {FIT} -o run --cluster {config}", status)
    assert re.search(f"Error: .*{message}", printed.splitlines()[-1])
    for name in re.findall(NAMED, printed):
        wait_until(lambda name=name: not jobs_named(name))
    assert not list(Path().glob(".gq-*"))


def test_waiting_jobs_do_not_outlive_a_killed_driver(local):
    config = shipped("slurm", jobs=2, directives=["--hold"], wait_minutes=5)
    with started(f"fit {local}/corpus.zarr {FIT} -o run --cluster {config}") as driver:
        said = ""
        while "(2 job(s) pending: JobHeldUser); still waiting" not in said:
            line = driver.stderr.readline()
            assert line, said
            said += line
        name = re.search(NAMED, said)[1]
        assert len(jobs_named(name)) == 2
        driver.kill()
    wait_until(lambda: not jobs_named(name) and not list(Path().glob(".gq-*")))
