"""Watches that a cluster has workers, so that a job without any says why and does not hang."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from gq_dist.errors import GQError
from gq_dist.runtime.events import Listener, Note

if TYPE_CHECKING:
    from distributed import Client

    from gq_dist.runtime.dask_executor import DaskExecutor

LOOK_SECONDS = 1.0
FIRST_REMARK_SECONDS = 10.0  # each later one comes after three times as long


@dataclass(frozen=True)
class Cluster:
    """A running cluster. Given the number of workers, `tend` replaces those that are missing and
    returns what they are waiting for; it raises if they will never come."""

    client: "Client"
    tend: Callable[[int], str] = lambda workers: ""
    wait_minutes: float = 30
    dashboard_link: str | None = None
    tunnel: str | None = None  # the command that reaches the dashboard from another machine


@contextmanager
def attended(cluster: Cluster, executor: "DaskExecutor", listener: Listener) -> Iterator[None]:
    def watch() -> None:
        absence = _Absence(cluster, listener)
        try:
            while not over.is_set():
                with suppress(OSError):  # the executor reports a lost scheduler
                    absence.look()
                over.wait(LOOK_SECONDS)
        except Exception as error:
            while not over.is_set():
                executor.abort(error)
                over.wait(LOOK_SECONDS)

    over = threading.Event()
    thread = threading.Thread(target=watch, name="gq-attendance", daemon=True)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()


class _Absence:
    def __init__(self, cluster: Cluster, listener: Listener) -> None:
        self._cluster, self._listener = cluster, listener
        self._since, self._remark_at = time.monotonic(), FIRST_REMARK_SECONDS

    def look(self) -> None:
        client = self._cluster.client
        if client.status != "running":
            return
        workers = len(client.nthreads())
        reason = self._cluster.tend(workers)
        reason = f" ({reason})" if reason else ""
        seconds = time.monotonic() - self._since
        if workers:
            self._since, self._remark_at = time.monotonic(), FIRST_REMARK_SECONDS
        elif seconds > 60 * self._cluster.wait_minutes:
            raise GQError(
                f"no worker came in {self._cluster.wait_minutes:g} minute(s){reason}; "
                "run the same command again to continue"
            )
        elif seconds > self._remark_at:
            self._remark_at *= 3
            self._listener(Note(f"No worker for {seconds:,.0f} s{reason}; still waiting."))
