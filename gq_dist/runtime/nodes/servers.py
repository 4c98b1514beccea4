"""The scheduler and the workers of a cluster, each in a process of its own."""

import asyncio
import logging
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import dask
import distributed
from distributed import Scheduler, Security, Worker

from gq_dist.runtime.nodes.driver import BATCHING_SECONDS, DRIVER

_JOINING_SECONDS = 60
CANNOT_START = 78  # the exit status of a worker that it would be useless to replace


def configure(scratch: Path, workers_come_and_go: bool = False) -> None:
    """Settings for the processes of this cluster. The driver's own stay as they are."""
    dask.config.set(
        {
            "temporary-directory": str(scratch),
            # When jobs end together, a task may be passed from one dying worker to the next.
            "distributed.scheduler.allowed-failures": 20 if workers_come_and_go else 3,
            # A task waits on the scheduler for a free worker, never behind a long task.
            "distributed.scheduler.worker-saturation": 1.0,
            # It would drop a worker's copy of the shared value between two tasks.
            "distributed.scheduler.active-memory-manager.start": False,
            "distributed.scheduler.idle-timeout": None,
            "distributed.scheduler.no-workers-timeout": None,
            "distributed.scheduler.contact-address": None,
            "distributed.diagnostics.computations.max-history": 0,
            # These two wake up every 10 or 20 ms, on cores that the kernels need.
            "distributed.worker.profile.enabled": False,
            "distributed.admin.tick.interval": "500ms",
        }
    )
    # Spans and the history above keep a record of every call, about 14 kB for each minibatch step.
    for module in distributed.scheduler, distributed.worker:
        module.DEFAULT_EXTENSIONS.pop("spans", None)
    # Lost workers are routine here, and the driver reports what is not.
    for name in "distributed", "tornado", "bokeh", "asyncio":
        logger = logging.getLogger(name)
        logger.handlers = [logging.NullHandler()]
        logger.propagate = False


class _WithoutHTTP:
    """Dask opens an HTTP port with no login on every node, even with its dashboard off."""

    def start_http_server(self, *args: Any, **kwargs: Any) -> None:
        pass


class _Scheduler(_WithoutHTTP, Scheduler):
    async def handle_worker(self, comm: Any, worker: str) -> None:
        self.stream_comms[worker].interval = BATCHING_SECONDS
        await super().handle_worker(comm, worker)


class _Worker(_WithoutHTTP, Worker):
    pass


def run_scheduler(
    security: Security, hosts: list[str], port: int, announce: Callable[[str], None]
) -> None:
    async def serve() -> None:
        where: dict[str, Any] = {"protocol": "tls", "host": hosts, "port": port}
        scheduler = await _Scheduler(**where, security=security, dashboard=False)
        announce(scheduler.address)
        await scheduler.finished()

    asyncio.run(serve())


def has_driver(dask_scheduler: Scheduler) -> bool:
    return any(DRIVER in name for name in dask_scheduler.clients)


def run_worker(security: Security, address: str, host: str, greeting: str = "") -> None:
    async def serve() -> None:
        try:
            worker = await _Worker(
                address,
                protocol="tls",
                host=host,
                security=security,
                nthreads=1,
                memory_limit=0,  # a worker that pauses at its limit may never resume
                death_timeout=_JOINING_SECONDS,
            )
        except Exception as error:
            cause = str(error.__cause__ or error) or "no answer"
            hint = "If its node cannot reach that address, set `interface`."
            print(
                f"A Dask worker cannot start and join {address}: {cause}. {hint}", file=sys.stderr
            )
            os._exit(CANNOT_START)
        if greeting:
            print(greeting, flush=True)
        worker.batched_stream.interval = BATCHING_SECONDS
        await worker.finished()
        os._exit(0)  # without waiting for a task that is still running

    # TLS gives up the GIL for every 16 kB, and beside a task that holds it, waits this long for it.
    sys.setswitchinterval(0.0002)
    asyncio.run(serve())
