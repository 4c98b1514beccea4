"""What runs on a Dask worker."""

import socket
import threading
from collections.abc import Callable
from typing import Any, NamedTuple

from tblib import pickling_support

from gq_dist.runtime.build import require_build
from gq_dist.runtime.packing import pack, unpack

_unpacking = threading.Lock()


class Call(NamedTuple):
    """What all the tasks of one map or reduce have in common."""

    task: Callable[[Any, Any], Any]
    shared: Any
    combine: Callable[[list[Any]], Any] | None = None


class Parcel:
    """A packed `Call`. It travels packed, and each worker unpacks its copy once."""

    def __init__(self, packed: bytes, build: str | None = None) -> None:
        self._packed, self._build = packed, build
        self._call: Call | None = None

    def __reduce__(self) -> tuple[type, tuple[bytes, str | None]]:
        return Parcel, (self._packed, self._build)

    def __sizeof__(self) -> int:
        return len(self._packed)

    def open(self) -> Call:
        with _unpacking:
            if self._call is None:
                if self._build:
                    require_build(self._build, f"the worker on {socket.gethostname()}")
                self._call = unpack(self._packed)
            return self._call


class Failure:
    """An exception returned as a result: a worker would log a raised one with its traceback."""

    def __init__(self, error: Exception) -> None:
        try:
            pickling_support.install(error)  # keeps the traceback and the causes
            self.packed = pack(error)
            unpack(self.packed)
        except Exception:
            substitute = RuntimeError(f"{type(error).__name__}: {error}")
            self.packed = pack(substitute)


Outcome = bytes | Failure


def run_task(parcel: Parcel, item: bytes) -> Outcome:
    try:
        call = parcel.open()
        return pack(call.task(unpack(item), call.shared))
    except Exception as error:
        return Failure(error)


def run_combine(parcel: Parcel, *outcomes: Outcome) -> Outcome:
    try:
        combine = parcel.open().combine
        assert combine is not None
        return pack(combine([unwrap(outcome) for outcome in outcomes]))
    except Exception as error:
        return Failure(error)


def unwrap(outcome: Outcome) -> Any:
    """Return a task's result, or raise its exception."""
    if isinstance(outcome, Failure):
        raise unpack(outcome.packed)
    return unpack(outcome)
