"""One live job for each output."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import takewhile
from pathlib import Path

from filelock import FileLock, Timeout

from gq_dist.errors import BusyError, InputError


@contextmanager
def exclusive(lock_file: Path, output: Path) -> Iterator[None]:
    """Hold `lock_file`, then remove it and any folders made for it that stayed empty.

    The operating system drops the lock of a dead process, so a leftover file claims nothing.
    """
    made = list(takewhile(lambda folder: not folder.exists(), lock_file.parents))
    lock = FileLock(lock_file, timeout=0)
    try:
        try:
            lock_file.parent.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except Timeout:
            raise BusyError(f"another job is writing {output}; wait for it, or stop it") from None
        except (PermissionError, NotADirectoryError, FileExistsError) as error:
            raise InputError(f"cannot write {output}: {error.strerror}") from None
        try:
            yield
        finally:
            # Unlinked while held, or the next job could lock a file that is about to vanish.
            lock_file.unlink(missing_ok=True)
            lock.release()
    finally:
        for folder in made:
            with suppress(OSError):
                folder.rmdir()
