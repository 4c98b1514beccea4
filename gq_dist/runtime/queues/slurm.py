"""SLURM, as a `BatchSystem`."""

import os
import re
from collections.abc import Collection

from gq_dist.errors import GQError
from gq_dist.runtime.commands import output_of
from gq_dist.runtime.queues.system import Listed, OwnJob, clean_environment, seconds_in

NAME = "SLURM"
JOB_CLASS = "dask_jobqueue.slurm.SLURMJob"
DIRECTIVES: tuple[str, ...] = ("--output=/dev/null", "--no-requeue")

_NEVER = re.compile(r"Partition(Time|Node)Limit|PartitionConfig|BadConstraints|Invalid|PerJob")


def submit(script: str) -> str:
    return output_of(["sbatch", "--parsable"], script, clean_environment()).split(";")[0].strip()


def listed(name: str) -> dict[str, Listed]:
    command = ["squeue", "--all", "--noheader", f"--name={name}", "--format=%i|%T|%r"]
    rows = (line.split("|", 2) for line in output_of(command, "", clean_environment()).splitlines())
    return {
        job: Listed(
            f"{state.lower()}: {reason}".removesuffix(": None"), bool(_NEVER.search(reason))
        )
        for job, state, reason in rows
        if state != "COMPLETING"
    }


def cancel_command(ids: Collection[str]) -> list[str]:
    return ["scancel", *ids]


def own_job() -> OwnJob | None:
    if not (job := os.environ.get("SLURM_JOB_ID")):
        return None
    shown = output_of(["scontrol", "--oneliner", "show", "job", job])
    facts = dict(reversed(re.findall(r"(\w+)=(\S*)", shown)))
    if not facts["TimeLimit"][0].isdigit():
        return None
    if facts["BatchFlag"] == "0" or facts["Requeue"] == "0":
        raise GQError("it was not submitted with `sbatch --requeue`")
    limit = seconds_in(facts["TimeLimit"])
    return OwnJob(job, limit, limit - seconds_in(facts["RunTime"]), int(facts["Restarts"]))


def requeue(job: OwnJob) -> None:
    output_of(["scontrol", "requeue", job.id])
