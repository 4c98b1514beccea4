"""A cluster of the ranks that mpirun started, by dask-mpi.

Every rank runs the same command. Rank 0 becomes the scheduler, rank 1 goes on as the driver, and
each of the others keeps a crew of workers. The key travels by MPI and never touches a shared disk.
"""

import asyncio
import atexit
import os
import signal
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from gq_dist.errors import InputError
from gq_dist.runtime.attendance import Cluster
from gq_dist.runtime.build import this_build
from gq_dist.runtime.cluster_settings import MpiSettings
from gq_dist.runtime.local.launch import import_path
from gq_dist.runtime.nodes import driver, network
from gq_dist.runtime.nodes.crew import crew_command
from gq_dist.runtime.nodes.keys import Invitation, Keys

if TYPE_CHECKING:
    from distributed import Client

_DRIVER_RANK = 1
_WAIT_MINUTES = 3  # every rank is running already
_LOOK_SECONDS = 0.1
_joined: list["Client"] = []


def take_role(settings: MpiSettings) -> None:
    """Returns on the driver's rank alone. The others serve until the driver exits."""
    if _joined:
        return
    world = _world()
    import dask
    from dask_mpi import initialize

    from gq_dist.runtime.nodes import dashboard, servers

    interface = _agreed_interface(world, settings.interface)
    invitation = None
    if world.rank == _DRIVER_RANK:
        invitation = Invitation(
            "", Keys.new(), this_build(), settings.workers_per_rank, settings.interface
        )
    invitation = world.bcast(invitation, root=_DRIVER_RANK)
    if world.rank != _DRIVER_RANK:
        for number in signal.SIGINT, signal.SIGTERM:  # the driver alone reports an interruption
            signal.signal(number, signal.SIG_DFL)
        servers.configure(Path(tempfile.gettempdir()), workers_come_and_go=True)
    no_pages: dict[str, object] = {
        "distributed.scheduler.http.routes": [],
        "scheduler-address": None,
    }
    with dask.config.set(invitation.keys.dask_settings() | no_pages):
        is_driver = initialize(
            interface=interface,
            protocol="tls",
            dashboard=False,
            dashboard_address=f"{network.LOOPBACK}:0",
            worker_class=f"{__name__}.Crew",
            worker_options={"invitation": invitation},
            exit=False,
        )
        if not is_driver:
            sys.exit()
        address = dask.config.get("scheduler-address")
    stack = ExitStack()
    _joined.append(stack.enter_context(driver.own_client(address, invitation.keys)))
    atexit.register(_dismiss, stack)
    _joined[0].run_on_scheduler(dashboard.stop_http)


@contextmanager
def mpi_cluster(settings: MpiSettings, dashboard: bool) -> Iterator[Cluster]:
    """The ranks cannot be started twice, so they stay until this process exits."""
    take_role(settings)
    link, tunnel = _dashboard(settings.dashboard_port) if dashboard else (None, None)
    reason = "the ranks' own messages say why"
    yield Cluster(_joined[0], lambda workers: reason, _WAIT_MINUTES, link, tunnel)


class Crew:
    """Stands in for dask-mpi's one worker, whose death would end the whole MPI job."""

    def __init__(self, invitation: Invitation, **dask_mpi_options: Any) -> None:
        import dask

        self._invitation = replace(invitation, address=dask.config.get("scheduler-address"))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        pass

    async def finished(self) -> None:
        """Lasts until the driver dismisses it. It may do so before the workers have joined."""
        world = _world()
        crew = await asyncio.create_subprocess_exec(
            *crew_command("/dev/stdin"),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": import_path()},
        )
        ended = asyncio.create_task(crew.communicate(self._invitation.text().encode()))
        while not world.iprobe(source=_DRIVER_RANK):  # a blocking call would spin on a core
            await asyncio.sleep(_LOOK_SECONDS)
        world.recv(source=_DRIVER_RANK)
        with suppress(ProcessLookupError):
            crew.terminate()
        await ended
        world.send(None, dest=_DRIVER_RANK)


def _world() -> Any:
    try:
        import dask_mpi  # noqa: F401
        from mpi4py import MPI
    except (ImportError, RuntimeError) as error:
        raise InputError(
            "an MPI cluster needs gq_dist's extra `mpi` and an MPI library: "
            f"{str(error).splitlines()[0]}"
        ) from None
    if MPI.COMM_WORLD.size < 3:
        raise InputError(
            "an MPI cluster needs at least 3 ranks, for the scheduler, the driver and a worker, "
            f"but there are {MPI.COMM_WORLD.size}; start the command with `mpirun -n N`"
        )
    return MPI.COMM_WORLD


def _agreed_interface(world: Any, interface: str | None) -> str:
    """The scheduler's. If it has none, every rank must stop, or the others would wait for it."""
    found: str | InputError = ""
    if world.rank == 0:
        try:
            network.own_address(interface)
            found = interface or network.own_interface()
        except InputError as error:
            found = error
    found = world.bcast(found, root=0)
    if isinstance(found, InputError):
        raise found if world.rank == _DRIVER_RANK else SystemExit
    return found


@cache
def _dashboard(port: int) -> tuple[str, str]:
    return driver.open_dashboard(_joined[0], port)


def _dismiss(stack: ExitStack) -> None:
    """The crews go first: one that is still starting would wait for the scheduler, and complain."""
    world = _world()
    crews = range(_DRIVER_RANK + 1, world.size)
    for rank in crews:
        world.send(None, dest=rank)
    for rank in crews:
        world.recv(source=rank)
    with stack, suppress(OSError):
        _joined[0].shutdown()
