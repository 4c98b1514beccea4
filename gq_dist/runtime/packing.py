"""Values as opaque bytes, which Dask neither hashes nor looks inside."""

import io
import pickle
from collections.abc import Callable
from typing import Any

import cloudpickle
import numpy as np

from gq_dist.locations import is_path

_PROTOCOL = 5


class _Pickler(cloudpickle.Pickler):
    on_path: Callable[[Any], None] | None = None

    def reducer_override(self, value: Any) -> Any:
        # numba compiles a kernel again for an array that is read-only or in another layout.
        if type(value) in (np.ndarray, np.memmap):
            return np.require(value, requirements=["C", "W", "E"]).__reduce_ex__(_PROTOCOL)
        if self.on_path and not isinstance(value, type) and is_path(value):
            self.on_path(value)
        return super().reducer_override(value)


def pack(value: Any, on_path: Callable[[Any], None] | None = None) -> bytes:
    """Serialise `value` so that each array in it unpacks writable and C-contiguous.

    `on_path` is called with each path in it.
    """
    stream = io.BytesIO()
    pickler = _Pickler(stream, protocol=_PROTOCOL)
    pickler.on_path = on_path
    pickler.dump(value)
    return stream.getvalue()


def unpack(packed: bytes) -> Any:
    return pickle.loads(packed)
