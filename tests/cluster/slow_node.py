"""A Dask preload. While the file GQ_TEST_BRAKE exists, each task of a Lloyd iteration sleeps first.

So a small fit outlasts a time limit on any machine, and takes no CPU while it does.
"""

import os
import time
from pathlib import Path

from distributed.utils import thread_state

from gq_dist.runtime import dask_tasks

_run_task = dask_tasks.run_task


def run_task(*arguments):
    if thread_state.key[0].startswith("Iteration"):
        brake, began = Path(os.environ["GQ_TEST_BRAKE"]), time.monotonic()
        while time.monotonic() - began < seconds_in(brake):
            time.sleep(0.05)
    return _run_task(*arguments)


def seconds_in(brake):
    try:
        return float(brake.read_text() or "inf")
    except FileNotFoundError:
        return 0


dask_tasks.run_task = run_task
