"""A Dask preload. While the file GQ_TEST_BRAKE exists, only as many Lloyd iterations may run as it
says, and the tasks of the next one wait.

So a small fit stands still at a known point on any machine, and takes no CPU while it does.
"""

import os
import time
from pathlib import Path

from distributed.utils import thread_state

from gq_dist.runtime import dask_tasks

_run_task = dask_tasks.run_task


def run_task(*arguments):
    if (iteration := thread_state.key[0]).startswith("Iteration"):
        brake = Path(os.environ["GQ_TEST_BRAKE"])
        with (log := brake.with_name("iterations")).open("a") as file:
            file.write(f"{iteration}\n")
        place = list(dict.fromkeys(log.read_text().split())).index(iteration)
        while place >= allowed_by(brake):
            time.sleep(0.05)
    return _run_task(*arguments)


def allowed_by(brake):
    try:
        return int(brake.read_text() or 0)  # empty while it is being rewritten
    except FileNotFoundError:
        return float("inf")


dask_tasks.run_task = run_task
