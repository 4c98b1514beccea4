"""The script of a worker job."""

import os
import shlex
import sys
from pathlib import Path
from pkgutil import resolve_name

from gq_dist.errors import InputError
from gq_dist.runtime.cluster_settings import QueueSettings
from gq_dist.runtime.local.launch import import_path
from gq_dist.runtime.nodes.crew import crew_command
from gq_dist.runtime.queues.system import BatchSystem


def job_head(system: BatchSystem, settings: QueueSettings, name: str) -> str:
    """The directives, which dask-jobqueue writes."""
    try:
        job_class = resolve_name(system.JOB_CLASS)
    except ImportError:
        raise InputError(
            f"a {system.NAME} cluster needs dask-jobqueue; install gq_dist's extra `hpc`"
        ) from None
    job = job_class(
        job_name=name,
        cores=settings.cores,
        memory=settings.memory,
        walltime=settings.walltime,
        queue=settings.queue,
        account=settings.account,
        job_extra_directives=[*system.DIRECTIVES, *settings.directives],
    )
    return f"{job.shebang}\n{job.job_header}"


def job_script(head: str, settings: QueueSettings, invitation: Path, log: Path) -> str:
    lines = [
        head,
        f"exec >>{shlex.quote(str(log))} 2>&1 || exit",
        f"cd {shlex.quote(str(Path.cwd()))}",
        *settings.prologue,
    ]
    if settings.python is None:
        lines.append(f"export PYTHONPATH={shlex.quote(import_path())}")
    python = os.path.expanduser(settings.python or sys.executable)  # noqa: PTH111 (or a bare name)
    return "\n".join([*lines, f"exec {shlex.join(crew_command(str(invitation), python))}", ""])
