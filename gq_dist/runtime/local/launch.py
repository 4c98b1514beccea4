"""The driver's side of a local cluster."""

import logging
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from gq_dist.errors import GQError
from gq_dist.runtime.cluster_file import LocalSettings
from gq_dist.runtime.events import Listener, Note

if TYPE_CHECKING:
    from distributed import Client, Security

# Dask holds back a message for up to 10 ms in case more follow, which a minibatch step feels.
BATCHING_SECONDS = 0.0005

_THREAD_LIMITS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)
_START_FAILED = "the local Dask cluster stopped while it was starting"


class Started(NamedTuple):
    """The supervisor's answer once the scheduler listens."""

    address: str
    security: "Security"
    workers: int
    dashboard_link: str | None


@contextmanager
def local_client(
    settings: LocalSettings, dashboard: bool, listener: Listener
) -> Iterator["Client"]:
    """Start a cluster and give its client. When the block ends, every process has gone."""
    with _supervisor() as line:
        line.send((settings, dashboard))
        from distributed import Client

        try:
            started: Started | OSError = line.recv()
        except (EOFError, OSError):
            raise GQError(_START_FAILED) from None
        if isinstance(started, OSError):
            raise GQError(f"cannot start a local Dask cluster: {started}")
        with _quiet_client():
            client = Client(
                started.address,
                security=started.security,
                set_as_default=False,
                direct_to_workers=False,  # the scheduler gives up on a dead worker at once
            )
            try:
                client.scheduler_comm.interval = BATCHING_SECONDS
                _wait_for_workers(client, started.workers, line)
                if started.dashboard_link:
                    listener(Note(f"Dashboard: {started.dashboard_link}"))
                yield client
            finally:
                client.close()


@contextmanager
def _supervisor() -> Iterator[Connection]:
    """Run the supervisor, which stops the cluster when this end of the line closes."""
    ours, theirs = Pipe()
    environment = os.environ | dict.fromkeys(_THREAD_LIMITS, "1")
    # Workers import what this process can, the user's own modules included.
    environment["PYTHONPATH"] = os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)
    with ours, theirs:
        # A fresh interpreter, because multiprocessing's spawn would run the user's script again
        # and a fork of the user's threads could deadlock.
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.supervisor", str(theirs.fileno())],
            pass_fds=[theirs.fileno()],
            stdin=subprocess.DEVNULL,
            env=environment,
            start_new_session=True,  # Ctrl-C is for the driver alone
        )
        theirs.close()
        try:
            yield ours
        finally:
            process.terminate()
            try:
                process.wait(timeout=30)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()


def _wait_for_workers(client: "Client", workers: int, line: Connection) -> None:
    # Client.wait_for_workers looks only every 100 ms, and would wait for ever on a failed start.
    while not line.poll():
        with suppress(OSError):
            if len(client.nthreads()) >= workers:
                return
        time.sleep(0.005)
    raise GQError(_START_FAILED)


@contextmanager
def _quiet_client() -> Iterator[None]:
    """Hide Dask's remarks on lost workers: the executor recovers or raises its own error."""
    levels = {name: logging.getLogger(name).level for name in ("distributed", "distributed.client")}
    for name in levels:
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        for name, level in levels.items():
            logging.getLogger(name).setLevel(level)
