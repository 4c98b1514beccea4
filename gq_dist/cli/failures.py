"""How a command ends when it fails or is stopped: one message, and a way forward."""

import signal
import sys
import threading
import time
from collections.abc import Callable
from typing import Any

from gq_dist.errors import DamagedError, GQError, InputError
from gq_dist.monitor.text import printable

_ECHO_SECONDS = 1.0  # `timeout` and batch systems signal both the process and its group
# Their errors, such as missing credentials or no connection, are no OSErrors.
_STORE_CLIENTS = ("botocore", "aiobotocore", "aiohttp", "gcsfs", "google", "azure")
_NO_ROOM = ("No space left on device", "Disk quota exceeded", "File too large")


def run_reporting(command: Callable[[], None]) -> None:
    stopped = _catch_stop_signals()
    said = False
    try:
        command()
    except SystemExit as ending:
        said = isinstance(ending.code, str)  # it stopped itself, and Python prints why
        raise
    except Exception as error:
        if not isinstance(error, GQError | OSError | MemoryError) and not _from_store(error):
            raise
        if not stopped():
            _complain(f"Error: {_explanation(error)}")
        sys.exit(2 if isinstance(error, InputError) else 1)
    finally:
        if stopped() and not said:
            _complain(f"Interrupted. To continue, {_again()}.")
            sys.exit(1)


def _from_store(error: BaseException) -> bool:
    packages = (type(each).__module__.split(".")[0] for each in (error, error.__cause__))
    return not isinstance(error, GQError) and any(name in _STORE_CLIENTS for name in packages)


def _catch_stop_signals() -> Callable[[], bool]:
    """They unwind the command, so that workers stop and claims are released."""
    times: list[float] = []

    def stop(number: int, frame: object) -> None:
        if not times or time.monotonic() > times[-1] + _ECHO_SECONDS:
            times.append(time.monotonic())
            raise KeyboardInterrupt

    def stop_later(unraisable: Any) -> None:
        """Python drops an exception that lands in a finaliser or in a callback from C."""
        if unraisable.exc_type is not KeyboardInterrupt:
            sys.__unraisablehook__(unraisable)
            return
        times[-1:] = [-_ECHO_SECONDS]
        timer = threading.Timer(0.01, signal.pthread_kill, (main_thread, signal.SIGTERM))
        timer.daemon = True
        timer.start()

    main_thread = threading.get_ident()
    signal.signal(signal.SIGINT, stop)
    signal.signal(signal.SIGTERM, stop)
    sys.unraisablehook = stop_later
    return lambda: bool(times)


def _again() -> str:
    without = " without --overwrite" if "--overwrite" in sys.argv else ""
    return f"run the same command again{without}"


def _explanation(error: BaseException) -> str:
    text = str(error)
    if _from_store(error):
        return f"cannot use the object store: {text}. Check the URL and your credentials."
    if isinstance(error, MemoryError):
        return f"out of memory. Use fewer workers, and {_again()}."
    if isinstance(error, OSError) and error.strerror:
        text = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    if isinstance(error, OSError) and any(cause in text for cause in _NO_ROOM):
        return f"{text}. Make room, and {_again()}."
    if isinstance(error, DamagedError) and "--overwrite" not in text and "again" not in text:
        if "/.gq-pending/" in text:
            return f"{text}. It is part of the checkpoint; add --overwrite to start afresh."
        return (
            f"{text}. Restore it from a copy, or repeat the command that wrote it with --overwrite."
        )
    return text


def _complain(message: str) -> None:
    print(printable(message), file=sys.stderr)
