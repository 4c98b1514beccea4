"""One live job for each output, without `flock`, which object stores and some Lustre mounts lack.

A job puts a claim, a file of its own, in the lock folder, and holds the lock if it then lists no
other. It rewrites the claim every few seconds. A claim is dead if its process is known to be
gone, or if it stays the same for a whole lease; so no two clocks are ever compared.
"""

import hashlib
import logging
import os
import random
import secrets
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from itertools import count, takewhile
from pathlib import Path

import psutil

from gq_dist.errors import BusyError, InputError
from gq_dist.locations import children, is_remote, make_folder, remove_files

LEASE_SECONDS = 30.0
_RENEWALS_PER_LEASE = 6
_log = logging.getLogger(__name__)
_held: set["_Claim"] = set()
os.register_at_fork(after_in_child=_held.clear)


@contextmanager
def exclusive(folder: Path, output: Path) -> Iterator[None]:
    """Hold the lock `folder`, then remove it and any folders made for it that stayed empty."""
    made = [] if is_remote(folder) else [folder, *takewhile(_is_absent, folder.parents)]
    claim = _Claim(folder, output)
    try:
        try:
            claim.acquire()
        except (PermissionError, NotADirectoryError, FileExistsError, FileNotFoundError) as error:
            raise InputError(f"cannot write {output}: {error.strerror or error}") from None
        with claim.renewed():
            yield
    finally:
        with suppress(OSError):  # it lapses anyway, and an earlier error says more
            claim.withdraw()
        for each in made:
            with suppress(OSError):
                each.rmdir()


def confirm_claims() -> None:
    """Call before changing an output: a job that stood still for a lease may have lost it."""
    for claim in list(_held):
        claim.confirm()


class _Claim:
    def __init__(self, folder: Path, output: Path) -> None:
        started = round(psutil.Process().create_time())
        self._file = folder / f"{_machine()}-{os.getpid()}-{started}-{secrets.token_hex(4)}"
        self._output = output
        self._beats = count()
        self._renewed_at = 0.0
        self._renewing = threading.Lock()

    def acquire(self) -> None:
        for attempt in count(1):
            for other in self._others():
                if _is_live(other, self._output):
                    raise BusyError(
                        f"another job is writing {self._output}; wait for it, or stop it"
                    )
                remove_files([other])
            make_folder(self._file.parent)
            try:
                self._write("wb")
            except FileNotFoundError:  # a job that was leaving took the folder with it
                if attempt > 2:
                    raise
                continue
            if not self._others():
                return
            self.withdraw()  # two came at once
            time.sleep(random.SystemRandom().uniform(0, 0.1 * attempt))

    @contextmanager
    def renewed(self) -> Iterator[None]:
        def keep_renewing() -> None:
            while not released.wait(LEASE_SECONDS / _RENEWALS_PER_LEASE):
                with suppress(Exception):  # `confirm` reports a failure that lasts
                    self._renew()

        released = threading.Event()
        thread = threading.Thread(target=keep_renewing, name="gq-lock", daemon=True)
        thread.start()
        _held.add(self)
        try:
            yield
        finally:
            _held.discard(self)
            released.set()
            thread.join()

    def confirm(self) -> None:
        if abs(time.time() - self._renewed_at) > LEASE_SECONDS / 2:  # a clock that counts sleep
            self._renew()

    def withdraw(self) -> None:
        remove_files([self._file])

    def _others(self) -> list[Path]:
        """NFS leaves hidden files in place of those that were removed while open."""
        found = children(self._file.parent)
        return [file for file in found if file.name != self._file.name and file.name[0] != "."]

    def _renew(self) -> None:
        with self._renewing:
            if not self._file.exists():
                raise BusyError(f"another job took over {self._output} while this one stood still")
            self._write("wb" if is_remote(self._file) else "r+b")

    def _write(self, mode: str) -> None:
        now = time.time()
        with self._file.open(mode) as file:
            file.write(f"{socket.gethostname()} {next(self._beats)}\n".encode())
        self._renewed_at = now


def _is_live(claim: Path, output: Path) -> bool:
    if (known := _process_is_live(claim.name)) is not None:
        return known
    _log.warning("%s is claimed from another machine; checking that the job there lives.", output)
    with suppress(FileNotFoundError):
        first, deadline = claim.read_bytes(), time.monotonic() + LEASE_SECONDS
        while time.monotonic() < deadline:
            time.sleep(LEASE_SECONDS / 60)
            if claim.read_bytes() != first:
                return True
    return False


def _process_is_live(name: str) -> bool | None:
    """None if this machine cannot tell."""
    with suppress(ValueError, psutil.Error):
        machine, pid, started, _ = name.split("-")
        if machine == _machine():
            if not psutil.pid_exists(int(pid)):
                return False
            process = psutil.Process(int(pid))
            if abs(process.create_time() - int(started)) < 2:  # else the number was used again
                return process.status() != psutil.STATUS_ZOMBIE
    return None


@cache
def _machine() -> str:
    """Equal for two processes only if they mean the same by a process number."""
    marks = [socket.gethostname()]
    with suppress(OSError):  # Linux, where containers may share a name
        marks.append(Path("/proc/sys/kernel/random/boot_id").read_text())
        marks.append(str(Path("/proc/self/ns/pid").readlink()))
    return hashlib.sha256(repr(marks).encode()).hexdigest()[:16]


def _is_absent(folder: Path) -> bool:
    return not folder.exists()
