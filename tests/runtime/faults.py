"""Scripted failures of the disk and of the process."""

import errno
import os
import resource
import signal
import sys
from contextlib import contextmanager
from itertools import count

_WRITING = os.O_WRONLY | os.O_RDWR
_CHANGES = ("os.mkdir", "os.rename", "os.remove", "os.rmdir")


@contextmanager
def room_for(size):
    """The system refuses to let any file grow beyond `size` bytes."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def fail_at_every_step(fault, prepare, job):
    """For n = 0, 1, ... run `job(n)` in a fork that meets `fault` at its n-th change to the disk.

    Returns the first n at which the job had no step left. Call it from a script, which has no
    threads to fork.
    """
    for step in count():
        prepare(step)
        if (child := os.fork()) == 0:
            os._exit(_attempt(fault, step, job))
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if status == 0:
            return step
        assert status == (-signal.SIGKILL if fault == "kill" else errno.ENOSPC), (step, status)


def _attempt(fault, step, job):
    changes = 0

    def hook(event, arguments):
        nonlocal changes
        if event in _CHANGES or (event == "open" and arguments[2] & _WRITING):
            changes += 1
            if changes > step and fault == "kill":
                os.kill(os.getpid(), signal.SIGKILL)
            if changes > step and event not in ("os.remove", "os.rmdir"):
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    sys.addaudithook(hook)
    try:
        job(step)
    except OSError as error:
        return error.errno
    return 0
