"""Child processes that start in milliseconds, share Dask's memory and die with their parent.

The parent must stay single-threaded, which is what makes forking safe.
"""

import multiprocessing
import os
import signal
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

_STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)


@contextmanager
def family() -> Iterator[tuple[Path, int]]:
    """Gives a scratch folder, and a descriptor that is readable once a signal asks for a stop.

    Signals raise nothing, so none can interrupt the clearing up.
    """
    readable, writable = os.pipe()
    os.set_blocking(writable, False)
    signal.set_wakeup_fd(writable)
    for number in _STOP_SIGNALS:
        signal.signal(number, lambda *_: None)
    with tempfile.TemporaryDirectory(prefix="gq-cluster-", ignore_cleanup_errors=True) as scratch:
        try:
            yield Path(scratch), readable
        finally:
            _kill_children()


def fork(run: Callable[..., None], *args: Any, closing: Any = None) -> BaseProcess:
    def child() -> None:
        if closing is not None:
            closing.close()
        signal.set_wakeup_fd(-1)
        for number in _STOP_SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        threading.Thread(target=_exit_with_parent, daemon=True).start()
        run(*args)

    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    return process


def _kill_children() -> None:
    """Nothing on a worker is worth a graceful close, and a kernel cannot be interrupted."""
    children = multiprocessing.active_children()
    for child in children:
        child.kill()
    for child in children:
        child.join()


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
