"""What happened during a fit: its steps, and the attempts that it took, with their versions."""

import socket
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any, NamedTuple

from gq_dist.errors import DamagedError, GQError
from gq_dist.runtime.build import this_build
from gq_dist.runtime.events import Event, Stepped
from gq_dist.runtime.output import Output
from gq_dist.runtime.queues.system import batch_job
from gq_dist.runtime.storage import check_format, read_json, write_json

HISTORY_FILE = "history.json"
_FORMAT, _VERSION = "gq_dist history", 1
_LIBRARIES = ("numpy", "scipy", "numba", "zarr", "dask", "distributed", "rdkit")
_SAVE_SECONDS = 2.0


class Step(NamedTuple):
    stage: str
    step: int
    distortion: float
    graphs: int
    changed: int | None
    seconds: float


class History:
    """A listener."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.place: dict[str, Any] = {"cluster": "none"}  # where the tasks run
        self._record: dict[str, Any] = {}
        self._checkpoint: Path | None = None
        self._step_began = self._saved_at = time.monotonic()

    def __call__(self, event: Event) -> None:
        now = time.monotonic()
        if isinstance(event, Stepped):
            changed = None if event.changed is None else int(event.changed)
            figures = float(event.distortion), int(sum(event.sizes)), changed
            seconds, self._step_began = round(now - self._step_began, 3), now
            self.steps.append(Step(event.stage, event.step, *figures, seconds))
            if self._checkpoint and now - self._saved_at > _SAVE_SECONDS:
                self._save(self._checkpoint)

    @contextmanager
    def kept_in(self, output: Output, settings: Mapping[str, Any]) -> Iterator[None]:
        """Carry on from an earlier attempt, and add the history to the output if the block ends."""
        checkpoint = output.work / HISTORY_FILE
        earlier: dict[str, Any] = {"attempts": [], "steps": []}
        with suppress(DamagedError):  # there is none, and a fit does not depend on it
            check_format(earlier := read_json(checkpoint), _FORMAT, _VERSION, checkpoint)
        self.steps = [Step(**step) for step in earlier["steps"]]
        attempts = [*earlier["attempts"], _attempt(len(self.steps)) | self.place]
        self._record = {"settings": dict(settings), "attempts": attempts}
        self._checkpoint, self._step_began = checkpoint, time.monotonic()
        try:
            yield
        except BaseException:
            if self.steps:
                with suppress(OSError, GQError):  # the first error says more
                    self._save(checkpoint)
            raise
        finally:
            self._checkpoint = None
        self._save(output.path / HISTORY_FILE)

    def _save(self, path: Path) -> None:
        self._record["attempts"][-1]["until"] = _now()
        steps = [step._asdict() for step in self.steps]
        write_json(path, {"format": _FORMAT, "version": _VERSION, **self._record, "steps": steps})
        self._saved_at = time.monotonic()


def _attempt(steps_before: int) -> dict[str, Any]:
    versions = {"build": this_build()}
    for library in _LIBRARIES:
        with suppress(PackageNotFoundError):
            versions[library] = version(library)
    return {
        "from": _now(),
        "steps_before": steps_before,
        "host": socket.gethostname(),
        "batch_job": batch_job(),
        "versions": versions,
    }


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
