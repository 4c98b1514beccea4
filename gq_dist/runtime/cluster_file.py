"""The YAML files that describe a cluster."""

import difflib
from collections.abc import Collection
from dataclasses import fields, replace
from numbers import Integral
from pathlib import Path

from gq_dist.errors import InputError
from gq_dist.locations import as_path
from gq_dist.runtime.cluster_settings import (
    KINDS,
    ClusterSettings,
    KubernetesSettings,
    LocalSettings,
    QueueSettings,
)
from gq_dist.runtime.storage import StrPath


def settings_for(cluster: StrPath | None, workers: int | None) -> ClusterSettings:
    """Those in the file, or a local cluster's, resized to `workers` if that is given."""
    settings = LocalSettings() if cluster is None else read_cluster_file(as_path(cluster))
    if workers is None:
        return settings
    count = int(workers) if isinstance(workers, Integral) else workers  # NumPy's integers too
    LocalSettings(workers=count)  # checks it
    if isinstance(settings, LocalSettings):
        return replace(settings, workers=count)
    if isinstance(settings, QueueSettings):
        return replace(settings, jobs=-(-count // settings.cores))
    if isinstance(settings, KubernetesSettings):
        return replace(settings, pods=-(-count // settings.cores))
    raise InputError("under MPI the ranks decide the number of workers, so leave out --workers")


def read_cluster_file(path: Path) -> ClusterSettings:
    import yaml

    try:
        return _settings(yaml.safe_load(path.read_bytes()))
    except OSError as error:
        raise InputError(f"cannot read the cluster file {path}: {error.strerror}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None


def _settings(content: object) -> ClusterSettings:
    if not isinstance(content, dict):
        raise InputError("expected lines of `key: value`, such as `kind: local`")
    _require_known("kind", kind := str(content.pop("kind", "local")), KINDS)
    for key in content:
        _require_known("key", str(key), ["kind", *(field.name for field in fields(KINDS[kind]))])
    return KINDS[kind](**content)


def _require_known(what: str, word: str, known: Collection[str]) -> None:
    if word not in known:
        close = difflib.get_close_matches(word.lower(), known, n=1)
        hint = f"did you mean '{close[0]}'?" if close else f"choose from: {', '.join(known)}"
        raise InputError(f"unknown {what} '{word}'; {hint}")
