"""Chooses where a job's tasks run.

Dask is imported late, so that this process imports it while a local cluster is starting.
"""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import TYPE_CHECKING

from gq_dist.errors import InputError
from gq_dist.runtime.attendance import Cluster, attended
from gq_dist.runtime.cluster_file import settings_for
from gq_dist.runtime.cluster_settings import (
    ClusterSettings,
    KubernetesSettings,
    LocalSettings,
    MpiSettings,
    QueueSettings,
)
from gq_dist.runtime.events import Listener, Note, ignore
from gq_dist.runtime.storage import StrPath

if TYPE_CHECKING:
    from distributed import Client

    from gq_dist.runtime.dask_executor import DaskExecutor


@contextmanager
def connect(
    workers: int | None = None,
    cluster: StrPath | None = None,
    scheduler: str | None = None,
    dashboard: bool = True,
    listener: Listener = ignore,
) -> Iterator["DaskExecutor"]:
    """An executor on the given scheduler or cluster file, else on `workers` local processes.

    With none of the three it uses the current Dask client, if there is one. Only a cluster that
    it started is stopped afterwards. `workers` overrides the number in a cluster file.
    """
    asked, settings = workers is not None or cluster is not None, None
    if scheduler is not None and asked:
        raise InputError(
            "--scheduler joins a running cluster, so it cannot go with --workers or --cluster"
        )
    if scheduler is None and (asked or not current_client()):
        settings = settings_for(cluster, workers)
    with _cluster(settings, scheduler, dashboard, listener) as running:
        from gq_dist.runtime.dask_executor import DaskExecutor

        if running.dashboard_link:
            listener(Note(f"Dashboard: {running.dashboard_link}"))
            listener(Note(f"From another machine, first run: {running.tunnel}"))
        local = isinstance(settings, LocalSettings)
        executor = DaskExecutor(running.client, local)
        with nullcontext() if local else attended(running, executor, listener):
            yield executor


def prepare(workers: int | None, cluster: StrPath | None) -> ClusterSettings:
    """Call before anything is read or written. Under MPI it returns on the driver's rank alone."""
    settings = settings_for(cluster, workers)
    if isinstance(settings, MpiSettings):
        from gq_dist.runtime.mpi import take_role

        take_role(settings)
    return settings


def current_client() -> "Client | None":
    """The Dask client that the user has opened, if any."""
    if "distributed" in sys.modules:
        from distributed import Client

        with suppress(ValueError):
            return Client.current()
    return None


def _cluster(
    settings: ClusterSettings | None, scheduler: str | None, dashboard: bool, listener: Listener
) -> AbstractContextManager[Cluster]:
    if isinstance(settings, LocalSettings):
        from gq_dist.runtime.local.launch import local_cluster

        return local_cluster(settings, dashboard, listener)
    if isinstance(settings, QueueSettings):
        from gq_dist.runtime.queues.launch import queue_cluster

        return queue_cluster(settings, dashboard, listener)
    if isinstance(settings, MpiSettings):
        from gq_dist.runtime.mpi import mpi_cluster

        return mpi_cluster(settings, dashboard)
    if isinstance(settings, KubernetesSettings):
        from gq_dist.runtime.kubernetes.launch import kubernetes_cluster

        return kubernetes_cluster(settings, dashboard, listener)
    from gq_dist.runtime.joining import joined_cluster, users_cluster

    if scheduler is not None:
        return joined_cluster(scheduler, listener)
    client = current_client()
    assert client is not None
    return nullcontext(users_cluster(client))
