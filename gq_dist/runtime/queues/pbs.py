"""OpenPBS and PBS Professional, as a `BatchSystem`."""

import os
import re
from collections.abc import Collection

from gq_dist.errors import GQError
from gq_dist.runtime.commands import output_of
from gq_dist.runtime.queues.system import Listed, OwnJob, seconds_in

NAME = "PBS"
JOB_CLASS = "dask_jobqueue.pbs.PBSJob"
DIRECTIVES: tuple[str, ...] = ("-j oe", "-o /dev/null", "-r n", "-m n", "-S /bin/bash")

_STALEST_SECONDS = 120  # PBS measures a job's time this rarely, once the job has run a while
_KEPT = (
    ("queue", "-q", ""),
    ("Account_Name", "-A", ""),
    ("project", "-P", ""),
    ("Resource_List.select", "-l", "select="),
    ("Resource_List.walltime", "-l", "walltime="),
)
_STATES = {"Q": "queued", "R": "running", "H": "held", "W": "waiting", "S": "suspended"}


def submit(script: str) -> str:
    return output_of(["qsub"], script).strip()


def listed(name: str) -> dict[str, Listed]:
    ids = output_of(["qselect", "-N", name]).split()
    jobs = {}
    for job, facts in (_described(ids) if ids else {}).items():
        state, comment = facts["job_state"], facts.get("comment", "")
        if state not in "ECF":
            status = f"{_STATES.get(state, state)}: {comment}".removesuffix(": ")
            jobs[job] = Listed(status, comment.startswith("Can Never Run"))
    return jobs


def cancel_command(ids: Collection[str]) -> list[str]:
    return ["qdel", *ids]


def own_job() -> OwnJob | None:
    if not (job := os.environ.get("PBS_JOBID")):
        return None
    (facts,) = _described([job]).values()
    if "Resource_List.walltime" not in facts:
        return None
    if "GQ_JOB_SCRIPT" not in os.environ:
        raise GQError('its script lacks the line: export GQ_JOB_SCRIPT="$0"')
    limit = seconds_in(facts["Resource_List.walltime"])
    used = seconds_in(facts.get("resources_used.walltime", "0"))
    used += min(used, _STALEST_SECONDS)
    return OwnJob(job, limit, limit - used, int(os.environ.get("GQ_REQUEUES", 0)))


def requeue(job: OwnJob) -> None:
    """Only an operator may rerun a job, so its script is submitted again, with GQ_ variables."""
    environment = {"GQ_FIRST_JOB": job.id, **os.environ, "GQ_REQUEUES": str(job.requeues + 1)}
    passed = ",".join(sorted(name for name in environment if name.startswith("GQ_")))
    script = environment["GQ_JOB_SCRIPT"]
    command = ["qsub", *_options_of(job), "-W", f"depend=afterany:{job.id}", "-v", passed, script]
    output_of(command, "", environment, folder=os.environ.get("PBS_O_WORKDIR"))


def _options_of(job: OwnJob) -> list[str]:
    """Those that may have been on qsub's command line, and so are not in the script."""
    (facts,) = _described([job.id]).values()
    known = facts | {"queue": os.environ.get("PBS_O_QUEUE", "")}  # before any routing
    kept = [(flag, prefix + known[name]) for name, flag, prefix in _KEPT if known.get(name)]
    return [word for option in kept for word in option]


def _described(ids: Collection[str]) -> dict[str, dict[str, str]]:
    """qstat folds a long value onto lines that begin with a tab."""
    text = output_of(["qstat", "-f", *ids]).replace("\n\t", "")
    blocks = text.split("Job Id:")[1:]
    return {b.split()[0]: dict(re.findall(r"^ +(\S+) = (.*)$", b, re.MULTILINE)) for b in blocks}
