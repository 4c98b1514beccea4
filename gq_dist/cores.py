"""How many cores a job takes when it is not told."""

import math
import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

_MOST_ON_LOGIN_NODE = 4
_SUBMIT_COMMANDS = ("sbatch", "qsub", "bsub")
_JOB_VARIABLES = ("SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "SGE_TASK_ID")
_OWN_CGROUPS, _CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def default_cores() -> int:
    """All that are allowed, but on a login node only a few."""
    cores = allowed_cores()
    return max(1, min(_MOST_ON_LOGIN_NODE, cores // 2)) if on_login_node() else cores


def allowed_cores() -> int:
    """The least that CPU affinity, cgroup quotas and the batch job's request allow."""
    pinned = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    # Not every site confines a job to the cores that it asked for.
    asked = (os.environ.get(name, "") for name in ("SLURM_CPUS_ON_NODE", "NCPUS"))
    return max(1, min([pinned or 1, *_quotas(), *(int(n) for n in asked if n.isdecimal())]))


def on_login_node() -> bool:
    """Whether jobs can be submitted from here, and this is not one."""
    return not any(name in os.environ for name in _JOB_VARIABLES) and _can_submit(os.getenv("PATH"))


@cache
def _can_submit(path: str | None) -> bool:
    return any(shutil.which(command, path=path) for command in _SUBMIT_COMMANDS)


@cache
def _quotas() -> list[int]:
    found = []
    for folder in _cgroup_folders():
        for names in ["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]:  # versions 2 and 1
            with suppress(OSError, ValueError):
                quota, period = map(int, " ".join((folder / n).read_text() for n in names).split())
                if quota > 0:
                    found.append(math.ceil(quota / period))
    return found


def _cgroup_folders() -> Iterator[Path]:
    """A quota on any group above this process's own binds it too."""
    with suppress(OSError):
        for line in _OWN_CGROUPS.read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            if not controllers or "cpu" in controllers.split(","):
                own = Path(group.lstrip("/"))
                yield from (_CGROUPS / controllers / each for each in (own, *own.parents))
