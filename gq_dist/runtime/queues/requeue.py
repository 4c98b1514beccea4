"""Stops a command shortly before its batch job's time limit, and puts the job back in the queue.

The job's script then runs from the top, and each command continues from its checkpoint.
"""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from gq_dist.errors import GQError
from gq_dist.runtime.events import Listener, Note
from gq_dist.runtime.queues import pbs, slurm
from gq_dist.runtime.queues.system import BatchSystem, OwnJob

_LONGEST_MARGIN_SECONDS = 120  # to stop in; a short job keeps a quarter of its time


class OutOfTime(SystemExit):
    """Ends the command with status 1 and this message."""


@contextmanager
def requeueing(most_requeues: int, listener: Listener) -> Iterator[None]:
    """For the main thread, in which SIGTERM must raise KeyboardInterrupt."""
    if (found := _own_job(listener)) is None:
        yield
        return

    def stop() -> None:
        due.set()
        signal.pthread_kill(main_thread, signal.SIGTERM)

    (system, job), due, main_thread = found, threading.Event(), threading.get_ident()
    margin = min(_LONGEST_MARGIN_SECONDS, job.limit_seconds / 4)
    timer = threading.Timer(job.seconds_left - margin, stop)
    timer.daemon = True
    try:
        timer.start()
        yield
    except (KeyboardInterrupt, GQError):
        if not due.is_set():
            raise
        if job.requeues >= most_requeues:
            raise OutOfTime(
                f"Job {job.id} is near its time limit, and was requeued {job.requeues} time(s) "
                "already. To continue, submit it again."
            ) from None
        signal.signal(signal.SIGTERM, signal.SIG_IGN)  # SLURM sends one as it requeues the job
        listener(Note(f"Job {job.id} is near its time limit; requeueing it."))
        try:
            system.requeue(job)
        except GQError as error:
            raise OutOfTime(f"Error: {error}. To continue, submit the job again.") from None
        raise OutOfTime("The job will continue from its checkpoint.") from None
    finally:
        timer.cancel()


def _own_job(listener: Listener) -> tuple[BatchSystem, OwnJob] | None:
    systems: tuple[BatchSystem, ...] = slurm, pbs
    try:
        return next(((system, job) for system in systems if (job := system.own_job())), None)
    except GQError as error:
        listener(Note(f"This job will not be requeued at its time limit: {error}"))
        return None
