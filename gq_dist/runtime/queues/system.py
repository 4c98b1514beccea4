"""What gq needs from a batch system."""

import os
from collections.abc import Collection
from typing import NamedTuple, Protocol


class Listed(NamedTuple):
    """A job that is waiting or running."""

    status: str
    hopeless: bool = False  # it asks for what this queue never grants


class OwnJob(NamedTuple):
    """The batch job that this process runs in."""

    id: str
    limit_seconds: float
    seconds_left: float
    requeues: int  # so far


class BatchSystem(Protocol):
    """One module for each. A command that fails raises `CommandError`."""

    NAME: str
    JOB_CLASS: str  # dask-jobqueue's, which writes the head of a job's script
    DIRECTIVES: tuple[str, ...]  # no log of the system's own, and no restart: gq does both

    def submit(self, script: str) -> str:
        """Returns the job's id."""

    def listed(self, name: str) -> dict[str, Listed]:
        """The unfinished jobs of this name, by id."""

    def cancel_command(self, ids: Collection[str]) -> list[str]: ...

    def own_job(self) -> OwnJob | None:
        """None outside a job with a time limit. Raises `GQError` if it could not be requeued."""

    def requeue(self, job: OwnJob) -> None: ...


def batch_job() -> str | None:
    """The id that this process's batch job had when it was first submitted."""
    names = "SLURM_JOB_ID", "GQ_FIRST_JOB", "PBS_JOBID"
    return next(filter(None, map(os.environ.get, names)), None)


def was_requeued() -> bool:
    return "SLURM_RESTART_COUNT" in os.environ or "GQ_REQUEUES" in os.environ


def clean_environment() -> dict[str, str]:
    """Without what describes the driver's own job, or would filter a listing of the queue."""
    return {
        name: value
        for name, value in os.environ.items()
        if name in ("SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_JWT")
        or not name.startswith(("SLURM_", "SQUEUE_", "SCANCEL_"))
    }


def seconds_in(duration: str) -> int:
    """Of [days-][hours:]minutes:seconds."""
    days, _, clock = duration.rpartition("-")
    parts = enumerate(reversed(clock.split(":")))
    return int(days or 0) * 86400 + sum(int(part) * 60**place for place, part in parts)
