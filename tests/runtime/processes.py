"""Helpers for tests that run real processes."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from textwrap import dedent

import psutil

PATIENCE = 60  # seconds; reached only by a test that would otherwise hang
ROOT = Path(__file__).parents[2]


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)


def has_ended(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@contextmanager
def script(folder, source, **environment):
    """Run `source` as a user's script in `folder`, in a process group of its own."""
    (folder / "script.py").write_text(dedent(source))
    with subprocess.Popen(
        [sys.executable, "script.py"],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(ROOT)} | environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def run_script(folder, source, **environment):
    """The output of a script that must succeed and write nothing to stderr."""
    with script(folder, source, **environment) as process:
        output, errors = process.communicate(timeout=PATIENCE)
    assert (process.returncode, errors) == (0, "")
    return output
