"""A scheduler beside the driver, and worker jobs in a queue."""

import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from gq_dist.errors import InputError
from gq_dist.runtime.attendance import Cluster
from gq_dist.runtime.build import this_build
from gq_dist.runtime.cluster_settings import QueueSettings
from gq_dist.runtime.commands import CommandError, janitor
from gq_dist.runtime.events import Listener, Note
from gq_dist.runtime.local.launch import Order, supervised
from gq_dist.runtime.nodes.keys import Invitation, Keys
from gq_dist.runtime.nodes.network import own_address
from gq_dist.runtime.queues import pbs, slurm
from gq_dist.runtime.queues.keeper import Keeper
from gq_dist.runtime.queues.scripts import job_head, job_script
from gq_dist.runtime.queues.system import BatchSystem, clean_environment

SYSTEMS: dict[str, BatchSystem] = {"slurm": slurm, "pbs": pbs}


@contextmanager
def queue_cluster(
    settings: QueueSettings, dashboard: bool, listener: Listener
) -> Iterator[Cluster]:
    system, name = SYSTEMS[settings.kind], f"gq-{secrets.token_hex(4)}"
    head = job_head(system, settings, name)
    order = Order(Keys.new(), own_address(settings.interface), workers=0)
    port = settings.dashboard_port if dashboard else None
    with supervised(order, port) as cluster, janitor(clean_environment()) as at_the_end:

        def clear_up_later(jobs: list[str]) -> None:
            cancel = [system.cancel_command(jobs)] if jobs else []
            at_the_end(*cancel, ["rm", "-rf", str(folder)])

        folder = _private_folder(settings.shared_folder, name)
        clear_up_later([])
        address, invitation = cluster.client.scheduler.address, folder / "invitation.json"
        Invitation(address, order.keys, this_build(), settings.cores, settings.interface).write(
            invitation
        )
        script = partial(job_script, head, settings, invitation)
        keeper = Keeper(system, name, settings.jobs, folder, script, clear_up_later, listener)
        try:
            keeper.submit()
        except CommandError as error:
            raise InputError(f"cannot submit a worker job: {error}") from None
        jobs = f"{settings.jobs} {system.NAME} job(s) of {settings.cores} worker(s)"
        listener(Note(f"Submitting {jobs}, named {name}. Work starts with the first."))
        yield replace(cluster, tend=keeper.tend, wait_minutes=settings.wait_minutes)


def _private_folder(parent: str, name: str) -> Path:
    """For the key and the workers' logs. Only its owner can enter it."""
    try:
        return Path(tempfile.mkdtemp(prefix=f".{name}-", dir=Path(parent).expanduser())).resolve()
    except OSError as error:
        raise InputError(f"cannot write in shared_folder, {parent}: {error.strerror}") from None
