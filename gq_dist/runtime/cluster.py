"""Chooses where a job's tasks run.

Dask is imported late, so that this process imports it while a local cluster is starting.
"""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING

from gq_dist.errors import GQError, InputError
from gq_dist.runtime.cluster_file import LocalSettings, read_cluster_file
from gq_dist.runtime.events import Listener, Note, ignore
from gq_dist.runtime.executor import Executor
from gq_dist.runtime.local.launch import local_client

if TYPE_CHECKING:
    from distributed import Client


@contextmanager
def connect(
    workers: int | None = None,
    cluster: Path | None = None,
    scheduler: str | None = None,
    dashboard: bool = True,
    listener: Listener = ignore,
) -> Iterator[Executor]:
    """An executor on the given scheduler or cluster file, else on `workers` local processes.

    With none of the three it uses the current Dask client, if there is one. Only a cluster that
    it started is stopped afterwards. `workers` overrides the number in a cluster file.
    """
    with _client(workers, cluster, scheduler, dashboard, listener) as client:
        from gq_dist.runtime.dask_executor import DaskExecutor

        if not client.nthreads():
            listener(Note(f"Waiting for a worker to join {client.scheduler.address}"))
        yield DaskExecutor(client)


def current_client() -> "Client | None":
    """The Dask client that the user has opened, if any."""
    if "distributed" in sys.modules:
        from distributed import Client

        with suppress(ValueError):
            return Client.current()
    return None


def _client(
    workers: int | None,
    cluster: Path | None,
    scheduler: str | None,
    dashboard: bool,
    listener: Listener,
) -> AbstractContextManager["Client"]:
    if scheduler is not None:
        if workers is not None or cluster is not None:
            raise InputError(
                "--scheduler joins a running cluster, so it cannot go with --workers or --cluster"
            )
        return _joined_client(scheduler, listener)
    if workers is None and cluster is None and (client := current_client()):
        return nullcontext(client)
    settings = LocalSettings() if cluster is None else read_cluster_file(Path(cluster))
    if workers is not None:
        count = int(workers) if isinstance(workers, Integral) else workers  # NumPy's integers too
        settings = replace(settings, workers=count)
    return local_client(settings, dashboard, listener)


@contextmanager
def _joined_client(address: str, listener: Listener) -> Iterator["Client"]:
    from distributed import Client, Security
    from distributed.comm import get_address_host_port, parse_address

    try:
        scheme, _ = parse_address(address)
        get_address_host_port(address)
    except (ValueError, NotImplementedError):
        raise InputError(
            f"'{address}' is not a scheduler address such as tls://10.0.0.5:8786"
        ) from None
    security = Security()  # from Dask's own configuration
    tls = security.get_tls_config_for_role("client")
    if scheme == "tls" and not (tls["ca_file"] and tls["cert"]):
        raise InputError(
            f"{address} needs a certificate: set distributed.comm.tls.ca-file, client.cert and "
            "client.key in Dask's configuration"
        )
    listener(Note(f"Connecting to the scheduler at {address}"))
    try:
        client = Client(address, security=security, set_as_default=False)
    except (OSError, RuntimeError) as error:
        raise GQError(
            f"cannot connect to a Dask scheduler at {address}: {error.__cause__ or error}"
        ) from None
    try:
        yield client
    finally:
        client.close()
