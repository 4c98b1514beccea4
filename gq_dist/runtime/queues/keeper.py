"""Keeps a number of worker jobs in the queue, and finds out why they do not start.

dask-jobqueue's own cluster never looks at the queue, so it waits for ever on a job that ended
before its workers joined.
"""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from gq_dist.errors import GQError
from gq_dist.runtime.commands import CommandError
from gq_dist.runtime.events import Listener, Note
from gq_dist.runtime.nodes.crew import JOINED
from gq_dist.runtime.queues.system import BatchSystem

FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 2.0, 60.0  # between two looks at the queue
_MOST_FAILURES = 3  # in a row, of jobs that ended without joining or were not accepted
_SUBMITTED_AT_ONCE = 10  # so that a stop need not wait for hundreds
_LINES_QUOTED = 3


@dataclass
class Keeper:
    system: BatchSystem
    name: str
    wanted: int
    folder: Path  # of the logs
    script: Callable[[Path], str]  # of a job with this log
    on_change: Callable[[list[str]], None]  # is given the jobs to cancel at the end
    listener: Listener
    _logs: dict[str, Path] = field(default_factory=dict)  # of the unfinished jobs
    _numbers: Iterator[int] = field(default_factory=count)
    _failures: list[str] = field(default_factory=list)
    _status: str = ""
    _workers: int = 0
    _pause: float = FIRST_PAUSE_SECONDS
    _look_at: float = 0.0

    def submit(self) -> None:
        log = self.folder / f"job-{next(self._numbers)}.log"
        self._logs[self.system.submit(self.script(log))] = log
        self.on_change(list(self._logs))

    def tend(self, workers: int) -> str:
        """See `Cluster.tend`. The queue is asked more rarely the longer nothing happens."""
        if workers != self._workers:
            self._workers, self._pause = workers, FIRST_PAUSE_SECONDS
            self._look_at = min(self._look_at, time.monotonic() + self._pause)
        if time.monotonic() >= self._look_at:
            self._look()
            self._refill()
            self._look_at = time.monotonic() + self._pause
            self._pause = min(1.5 * self._pause, LONGEST_PAUSE_SECONDS)
        return self._status

    def _look(self) -> None:
        try:
            listed = self.system.listed(self.name)
        except CommandError as error:  # a busy controller; it may answer next time
            self._status = str(error)
            return
        for job in [job for job in self._logs if job not in listed]:
            self._note_end(job, self._logs.pop(job))
        self.on_change(list(self._logs))
        statuses = Counter(job.status for job in listed.values())
        self._status = "; ".join(f"{jobs} job(s) {status}" for status, jobs in statuses.items())
        if listed and all(job.hopeless for job in listed.values()):
            raise GQError(
                f"{self.system.NAME} will never start the worker jobs ({self._status}); "
                "change what the cluster file asks for"
            )

    def _note_end(self, job: str, log: Path) -> None:
        lines = None
        with suppress(FileNotFoundError):
            lines = log.read_text(errors="replace").strip().splitlines()
        if lines and JOINED in lines:
            self._failures.clear()
            self._pause = FIRST_PAUSE_SECONDS
            self.listener(Note(f"Worker job {job} has ended; submitting another."))
        elif lines is None:
            self._fail(
                f"job {job} wrote no log: it was cancelled, or its node cannot see "
                f"{self.folder.parent} (set `shared_folder`)"
            )
        else:
            self._fail(f"job {job} ended with: {' / '.join(lines[-_LINES_QUOTED:]) or 'no output'}")

    def _refill(self) -> None:
        """While jobs keep failing, others that work carry on, and one is tried at a time."""
        failing = len(self._failures) >= _MOST_FAILURES
        if failing and not self._workers and not self._logs:
            raise GQError(f"the worker jobs do not start; {self._failures[-1]}")
        if failing and (not self._workers or self._pause < LONGEST_PAUSE_SECONDS):
            return
        missing = self.wanted - len(self._logs)
        try:
            for _ in range(min(missing, 1 if failing else _SUBMITTED_AT_ONCE)):
                self.submit()
        except CommandError as error:
            self._fail(str(error))
        else:
            if missing and not failing:
                self._pause = FIRST_PAUSE_SECONDS

    def _fail(self, reason: str) -> None:
        self._failures.append(reason)
        if len(self._failures) == 1:
            self.listener(Note(f"A worker job did not start; {reason}"))
