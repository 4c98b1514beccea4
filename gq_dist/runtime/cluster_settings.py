"""What a cluster file can say. The files in cluster_configs/ explain each key."""

import re
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, get_args, get_origin

from gq_dist.errors import InputError

_SHAPES = {
    "memory": (r"\d+(\.\d+)? ?[MGT]i?B", "a size such as 16GB"),
    "walltime": (r"\d+:[0-5]\d:[0-5]\d", 'hours, minutes and seconds in quotes, as in "04:00:00"'),
}


@dataclass(frozen=True, kw_only=True)
class ClusterSettings:
    kind: ClassVar[str]

    dashboard_port: int = 8787
    requeue: bool = False
    most_requeues: int = 20

    def __post_init__(self) -> None:
        for each in fields(self):
            value = getattr(self, each.name)
            if expected := _unless_valid(each.name, value, each.type):
                raise InputError(f"{each.name} must be {expected}, not {value!r}")


@dataclass(frozen=True, kw_only=True)
class LocalSettings(ClusterSettings):
    """Worker processes on this machine."""

    kind = "local"

    workers: int | None = None


@dataclass(frozen=True, kw_only=True)
class QueueSettings(ClusterSettings):
    """Worker jobs in a batch system's queue."""

    jobs: int = 1
    cores: int = 8
    memory: str = "16GB"
    walltime: str = "01:00:00"
    queue: str | None = None
    account: str | None = None
    directives: list[str] = field(default_factory=list)
    prologue: list[str] = field(default_factory=list)
    python: str | None = None
    interface: str | None = None
    shared_folder: str = "."
    wait_minutes: int = 120


class SlurmSettings(QueueSettings):
    kind = "slurm"


class PbsSettings(QueueSettings):
    kind = "pbs"


@dataclass(frozen=True, kw_only=True)
class MpiSettings(ClusterSettings):
    """The ranks that mpirun started."""

    kind = "mpi"

    workers_per_rank: int = 1
    interface: str | None = None


@dataclass(frozen=True, kw_only=True)
class KubernetesSettings(ClusterSettings):
    """Pods under the Dask operator."""

    kind = "kubernetes"

    image: str = ""
    namespace: str | None = None
    pods: int = 1
    cores: int = 8
    memory: str = "16GB"
    service_account: str | None = None
    secrets: list[str] = field(default_factory=list)
    volumes: dict[str, str] = field(default_factory=dict)
    wait_minutes: int = 20


KINDS = {
    each.kind: each
    for each in (LocalSettings, SlurmSettings, PbsSettings, MpiSettings, KubernetesSettings)
}


def _unless_valid(name: str, value: Any, declared: Any) -> str | None:
    """What was expected in place of `value`."""
    allowed = (get_origin(declared), declared, *get_args(declared))
    if value is None and type(None) in allowed:
        return None
    valid: object
    if name in _SHAPES:
        valid, expected = (
            _is_line(value) and re.fullmatch(_SHAPES[name][0], value),
            _SHAPES[name][1],
        )
    elif name == "dashboard_port":
        valid, expected = type(value) is int and 0 <= value <= 65535, "a number from 0 to 65535"
    elif list in allowed:
        valid = isinstance(value, list) and all(map(_is_line, value))
        expected = "a list of lines of text"
    elif dict in allowed:
        valid = isinstance(value, dict) and all(map(_is_line, [*value, *value.values()]))
        expected = "pairs of `name: text`"
    elif bool in allowed:
        valid, expected = type(value) is bool, "true or false"
    elif int in allowed:
        valid, expected = type(value) is int and value >= 1, "a whole number from 1 up"
    else:
        valid, expected = _is_line(value), "one line of text (put a number in quotes)"
    return None if valid else expected


def _is_line(value: object) -> bool:
    return isinstance(value, str) and bool(value) and value.isprintable()
