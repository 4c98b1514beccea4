"""Tests on real services. `make test-cluster` installs and starts them."""

import os
import re
import secrets
import shutil
import subprocess
import sys
from contextlib import ExitStack, suppress
from itertools import count
from pathlib import Path

import fsspec
import pytest

from gq_dist.locations import as_path, file_system
from tests.cli import commands
from tests.cli.commands import gq
from tests.cli.conftest import write_smiles
from tests.cluster.jobs import FIT, PATIENCE, made_once, wait_until

commands.PATIENCE = PATIENCE  # here a command shares the machine with three other tests
DASHBOARD_ON_LOOPBACK = "--dashboard-address=127.0.0.1:0"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    if "GQ_TEST_SITE" not in os.environ:
        pytest.exit("Run these tests with `make test-cluster`.")
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def local():
    """A folder with some.smi, and the corpus.zarr and run that one plain machine makes of it."""

    def make():
        write_smiles("some.smi", 3000, seed=1)
        gq("ingest some.smi -o corpus.zarr")
        gq(f"fit corpus.zarr {FIT} -o run")

    return made_once("local", make)


@pytest.fixture(scope="session")
def slurm():
    def node_is_up():
        states = subprocess.run(["sinfo", "-h", "-o", "%t"], capture_output=True, text=True).stdout
        return states.strip() in ("idle", "mix")

    wait_until(node_is_up)


@pytest.fixture
def bucket():
    """A new, empty one."""
    path = as_path(f"s3://test-{secrets.token_hex(4)}")
    admin = fsspec.filesystem("s3", key="admin", secret=os.environ["AWS_SECRET_ACCESS_KEY"])

    def is_made():
        with suppress(Exception):  # the server is still starting
            admin.makedirs(file_system(path)[1], exist_ok=True)
            (path / "probe").write_text("probe")
            (path / "probe").unlink()
            return True

    wait_until(is_made)
    return path


@pytest.fixture
def dask():
    """Starts one of Dask's own commands, and gives its address once it is ready."""

    def start(command, prefix=(), **environment):
        log = Path(f"dask-{next(numbers)}.log")
        with log.open("w") as file:
            process = subprocess.Popen(
                [*prefix, sys.executable, "-m", "dask", *command.split(), DASHBOARD_ON_LOOPBACK],
                env=os.environ | {"OMP_NUM_THREADS": "1"} | environment,
                stderr=file,
            )
        stack.callback(process.wait)
        stack.callback(process.kill)
        ready = re.compile(r"(?:Scheduler at|Registered to): +(\S+)\n")
        found = wait_until(lambda: ready.search(log.read_text()) or process.poll())
        assert process.poll() is None, log.read_text()
        return found[1]

    numbers = count()
    with ExitStack() as stack:
        yield start


@pytest.fixture
def page():
    """A tab of headless Chromium."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(viewport={"width": 1280, "height": 860})
        tab.set_default_timeout(1000 * PATIENCE)
        yield tab
        browser.close()
