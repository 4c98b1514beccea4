"""The driver's side of a scheduler, and of workers, on this machine."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from gq_dist.cores import default_cores, on_login_node
from gq_dist.errors import GQError
from gq_dist.runtime.attendance import Cluster
from gq_dist.runtime.cluster_settings import LocalSettings
from gq_dist.runtime.events import Listener, Note
from gq_dist.runtime.nodes.driver import ONE_THREAD, open_dashboard, own_client
from gq_dist.runtime.nodes.keys import Keys
from gq_dist.runtime.nodes.network import LOOPBACK

if TYPE_CHECKING:
    from distributed import Client

_START_FAILED = "the local Dask cluster stopped while it was starting"


class Order(NamedTuple):
    """What the supervisor is to start."""

    keys: Keys
    host: str
    workers: int


def local_cluster(
    settings: LocalSettings, dashboard: bool, listener: Listener
) -> AbstractContextManager[Cluster]:
    workers = settings.workers or default_cores()
    if not settings.workers and on_login_node():
        listener(
            Note(
                f"This looks like a login node, so gq takes only {workers} core(s). "
                "--cluster submits jobs, and --workers takes more."
            )
        )
    order = Order(Keys.new(), LOOPBACK, workers)
    return supervised(order, settings.dashboard_port if dashboard else None)


@contextmanager
def supervised(order: Order, dashboard_port: int | None) -> Iterator[Cluster]:
    """When the block ends, every process has gone."""
    with _supervisor() as line:
        line.send(order)
        import distributed  # noqa: F401 (while the supervisor does the same)

        try:
            address: str | OSError = line.recv()
        except (EOFError, OSError):
            raise GQError(_START_FAILED) from None
        if isinstance(address, OSError):
            raise GQError(f"cannot start a local Dask cluster: {address}")
        with own_client(address, order.keys) as client:
            _wait_for_workers(client, order.workers, line)
            if dashboard_port is None:
                yield Cluster(client)
            else:
                link, tunnel = open_dashboard(client, dashboard_port)
                yield Cluster(client, dashboard_link=link, tunnel=tunnel)


def import_path() -> str:
    """With this PYTHONPATH workers import what this process can, the user's modules included."""
    return os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)


@contextmanager
def _supervisor() -> Iterator[Connection]:
    """Run the supervisor, which stops the cluster when this end of the line closes."""
    ours, theirs = Pipe()
    environment = os.environ | ONE_THREAD | {"PYTHONPATH": import_path()}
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
