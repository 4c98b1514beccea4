"""The driver's side of a cluster that gq starts."""

import getpass
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from gq_dist.runtime.nodes.keys import Keys
from gq_dist.runtime.nodes.network import LOOPBACK

if TYPE_CHECKING:
    from distributed import Client

# Dask holds back a message for up to 10 ms in case more follow, which a minibatch step feels.
BATCHING_SECONDS = 0.0005
DRIVER = "gq-driver"
PAGE = "codebook"
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)


@contextmanager
def own_client(address: str, keys: Keys, name: str = DRIVER) -> Iterator["Client"]:
    from distributed import Client

    with _quiet_client():
        client = Client(
            address,
            name=name,
            security=keys.security(),
            set_as_default=False,
            direct_to_workers=False,  # the scheduler gives up on a dead worker at once
        )
        try:
            client.scheduler_comm.interval = BATCHING_SECONDS
            yield client
        finally:
            client.close()


def open_dashboard(client: "Client", port: int) -> tuple[str, str]:
    """Serve it on the scheduler's loopback. Returns the link, and the ssh command to reach it."""
    from gq_dist.runtime.nodes.dashboard import serve_dashboard

    host, port, prefix = client.run_on_scheduler(serve_dashboard, port)
    return dashboard_link(port, prefix), ssh_tunnel(host, port)


def dashboard_link(port: int, prefix: str) -> str:
    return f"http://{LOOPBACK}:{port}{prefix}/{PAGE}"


def ssh_tunnel(host: str, port: int) -> str:
    """A compute node is reached by way of the machine that its job was submitted from."""
    try:
        user = f"{getpass.getuser()}@"
    except (KeyError, OSError):  # a container's user may have no name
        user = ""
    login = os.environ.get("SLURM_SUBMIT_HOST") or os.environ.get("PBS_O_HOST") or host
    jump = f" -J {user}{login}" if login.split(".")[0] != host.split(".")[0] else ""
    return f"ssh -N -L {port}:{LOOPBACK}:{port}{jump} {user}{host}"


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
