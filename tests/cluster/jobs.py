"""One fit that every test here repeats in another way, and how to watch and compare it."""

import os
import subprocess
import time
from contextlib import chdir, suppress
from pathlib import Path

import psutil
import yaml
from filelock import FileLock

from gq_dist.locations import as_path, children
from gq_dist.runtime.storage import read_json
from tests.runtime.processes import ROOT

K = "9"
OPTIONS = "--effort fast --method lloyd --n-init 1 --max-iter 6 --tol 0"
FIT = f"-k {K} {OPTIONS}"
PATIENCE = 720  # seconds; reached only by a test that would otherwise hang


def wait_until(condition, pause=0.2):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(pause)
    return found


def output_of(*command, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    done = subprocess.run(command, text=True, timeout=PATIENCE, **options)
    assert done.returncode == 0, done.stderr or done.stdout
    return done.stdout


def made_once(name, make):
    """A folder in which `make` has run. pytest's processes share it."""
    folder = Path(os.environ["GQ_TEST_SITE"], name)
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            folder.mkdir()
            with chdir(folder):
                make()
    return folder


def shipped(kind, **changes):
    """The shipped cluster file, cut down to a size that this machine can run."""
    settings = yaml.safe_load((ROOT / "cluster_configs" / f"{kind}.yaml").read_text())
    if "dashboard_port" in settings:
        settings["dashboard_port"] = 0
    (path := Path(f"{kind}.yaml").absolute()).write_text(yaml.safe_dump(settings | changes))
    return str(path)


def braked(iterations):
    """The environment for workers that run only so many iterations until `release` is called."""
    allow(iterations)
    preload = "['tests.cluster.slow_node']"
    return {"DASK_DISTRIBUTED__WORKER__PRELOAD": preload, "GQ_TEST_BRAKE": f"{Path.cwd()}/brake"}


def allow(iterations):
    Path("brake").write_text(str(iterations))


def release():
    Path("brake").unlink()


def is_held():
    """Whether the fit has come to the brake."""
    begun = set(log.read_text().split()) if (log := Path("iterations")).exists() else ()
    return len(begun) > int(Path("brake").read_text())


def tasks_begun():
    return len(Path("iterations").read_text().split())


def model_of(run):
    """The bytes of the model and of every label."""
    files = [as_path(run) / "model.npz", *children(as_path(run) / "labels")]
    assert len(files) > 1
    return {file.name: file.read_bytes() for file in files}


def history_of(run):
    return read_json(as_path(run) / "history.json")


def our_workers():
    """The worker processes that obey this test's brake."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            pair = process, process.parent() or process
            if all("gq_dist.runtime.nodes.crew" in each.cmdline() for each in pair):
                brake = process.environ().get("GQ_TEST_BRAKE")
                found += [process] * (brake == str(Path("brake").absolute()))
    return found
