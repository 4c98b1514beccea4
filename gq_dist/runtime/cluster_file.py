"""The YAML files that describe a cluster."""

import difflib
from collections.abc import Collection
from dataclasses import dataclass, fields
from pathlib import Path

import yaml

from gq_dist.errors import InputError


@dataclass(frozen=True)
class LocalSettings:
    """Worker processes on this machine."""

    workers: int | None = None
    dashboard_port: int = 8787

    def __post_init__(self) -> None:
        if self.workers is not None and (type(self.workers) is not int or self.workers < 1):
            raise InputError(f"workers must be a whole number from 1 up, not {self.workers!r}")
        if type(self.dashboard_port) is not int or not 0 <= self.dashboard_port <= 65535:
            raise InputError(
                f"dashboard_port must be a number from 0 to 65535, not {self.dashboard_port!r}"
            )


def read_cluster_file(path: Path) -> LocalSettings:
    try:
        return _settings(yaml.safe_load(path.read_bytes()))
    except OSError as error:
        raise InputError(f"cannot read the cluster file {path}: {error.strerror}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None


def _settings(content: object) -> LocalSettings:
    if not isinstance(content, dict):
        raise InputError("expected lines of `key: value`, such as `kind: local`")
    _require_known("kind", str(content.pop("kind", "local")), ["local"])
    for key in content:
        _require_known("key", str(key), ["kind", *(field.name for field in fields(LocalSettings))])
    return LocalSettings(**content)


def _require_known(what: str, word: str, known: Collection[str]) -> None:
    if word not in known:
        close = difflib.get_close_matches(word.lower(), known, n=1)
        hint = f"did you mean '{close[0]}'?" if close else f"choose from: {', '.join(known)}"
        raise InputError(f"unknown {what} '{word}'; {hint}")
