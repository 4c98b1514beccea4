"""One fit that every test here repeats in another way, and how to watch and compare it."""

import re
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil
import yaml

from gq_dist.locations import as_path, children
from gq_dist.runtime.storage import read_json
from tests.runtime.processes import ROOT

K = "9"
OPTIONS = "--effort fast --method lloyd --n-init 1 --max-iter 6 --tol 0"
FIT = f"-k {K} {OPTIONS}"
PATIENCE = 420  # seconds; reached only by a test that would otherwise hang


def wait_until(condition, pause=0.2):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(pause)
    return found


def output_of(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def shipped(kind, **changes):
    """The shipped cluster file, cut down to a size that this machine can run."""
    settings = yaml.safe_load((ROOT / "cluster_configs" / f"{kind}.yaml").read_text())
    if "dashboard_port" in settings:
        settings["dashboard_port"] = 0
    (path := Path(f"{kind}.yaml").absolute()).write_text(yaml.safe_dump(settings | changes))
    return str(path)


def braked(seconds):
    """The environment for workers that are slow until `release` is called."""
    (brake := Path("brake").absolute()).write_text(str(seconds))
    preload = "['tests.cluster.slow_node']"
    return {"DASK_DISTRIBUTED__WORKER__PRELOAD": preload, "GQ_TEST_BRAKE": str(brake)}


def release():
    Path("brake").unlink()


def is_midway(run):
    """Whether a worker has finished a task of the second iteration or a later one."""
    names = (path.name for path in children(as_path(run) / ".gq-pending" / "work"))
    return any(re.match(r"mappings-0-0*[1-9]\d*-", name) for name in names)


def model_of(run):
    """The bytes of the model and of every label."""
    files = [as_path(run) / "model.npz", *children(as_path(run) / "labels")]
    assert len(files) > 2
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
