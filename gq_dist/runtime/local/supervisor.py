"""The process that starts a local cluster, replaces dead workers and clears up.

It imports Dask once and stays single-threaded, so it can safely fork the scheduler and the
workers: they start in milliseconds and share its memory. It outlives the driver, however that
ends, just long enough to kill them and remove the keys.
"""

import gc
import multiprocessing
import os
import signal
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe, wait
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

from dask.system import cpu_count
from distributed import Security

from gq_dist.runtime.local import nodes
from gq_dist.runtime.local.launch import Started

_STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)


def main(driver: Connection) -> None:
    stop_requested = _descriptor_for_stop_signals()
    try:
        with tempfile.TemporaryDirectory(prefix="gq-cluster-", ignore_cleanup_errors=True) as made:
            try:
                _supervise(driver, Path(made), stop_requested)
            finally:
                _kill_children()
    except (EOFError, ConnectionError):
        pass  # the driver or the scheduler has gone
    except OSError as error:  # no room for the keys, or for another process
        with suppress(ConnectionError):
            driver.send(error)


def _kill_children() -> None:
    """Nothing on a worker is worth a graceful close, and a kernel cannot be interrupted."""
    children = multiprocessing.active_children()
    for child in children:
        child.kill()
    for child in children:
        child.join()


def _supervise(driver: Connection, scratch: Path, stop_requested: int) -> None:
    driver_pid = os.getppid()
    settings, dashboard = driver.recv()
    security = _throwaway_security(scratch)
    nodes.configure(scratch)
    gc.freeze()  # or each child's collector would touch, and so copy, the shared pages

    answers, answer = Pipe(duplex=False)
    port = settings.dashboard_port if dashboard else None
    scheduler = _fork(driver, nodes.run_scheduler, security, port, answer)
    answer.close()
    address, link = answers.recv()
    count = settings.workers or cpu_count()
    driver.send(Started(address, security, count, link))

    workers: list[BaseProcess] = []
    # A process that the driver forked may keep the line open, so watch for a new parent too.
    while os.getppid() == driver_pid and scheduler.is_alive():
        if any(worker.exitcode == nodes.CANNOT_START for worker in workers):
            return
        workers = [worker for worker in workers if worker.exitcode in (None, nodes.CANNOT_START)]
        while len(workers) < count:
            workers.append(_fork(driver, nodes.run_worker, security, address))
        sentinels = [process.sentinel for process in (scheduler, *workers)]
        ready = wait([driver, stop_requested, *sentinels], timeout=1)
        if driver in ready or stop_requested in ready:
            return


def _descriptor_for_stop_signals() -> int:
    """Make signals readable instead of raising, so that none can interrupt the clearing up."""
    readable, writable = os.pipe()
    os.set_blocking(writable, False)
    signal.set_wakeup_fd(writable)
    for number in _STOP_SIGNALS:
        signal.signal(number, lambda *_: None)
    return readable


def _throwaway_security(scratch: Path) -> Security:
    """One self-signed key for all roles, so that only its holders can connect."""
    generated = Security.temporary()
    key, certificate = scratch / "key.pem", scratch / "certificate.pem"
    for path, text in (key, generated.tls_client_key), (certificate, generated.tls_client_cert):
        path.touch(mode=0o600)
        path.write_text(text)
    files = {"tls_ca_file": str(certificate)}
    for role in "client", "scheduler", "worker":
        files |= {f"tls_{role}_key": str(key), f"tls_{role}_cert": str(certificate)}
    return Security(require_encryption=True, **files)


def _fork(driver: Connection, run: Callable[..., None], *args: Any) -> BaseProcess:
    def child() -> None:
        driver.close()
        signal.set_wakeup_fd(-1)
        for number in _STOP_SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        threading.Thread(target=_exit_with_supervisor, daemon=True).start()
        run(*args)

    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    return process


def _exit_with_supervisor() -> None:
    supervisor = multiprocessing.parent_process()
    assert supervisor is not None
    supervisor.join()
    os._exit(1)


if __name__ == "__main__":
    main(Connection(int(sys.argv[1])))
    os._exit(0)  # the driver is waiting, and unloading Dask takes longer than all of the above
