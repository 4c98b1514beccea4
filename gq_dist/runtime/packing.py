"""Values as opaque bytes, which Dask neither hashes nor looks inside."""

import io
import pickle
from typing import Any

import cloudpickle
import numpy as np

_PROTOCOL = 5


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        # numba compiles a kernel again for an array that is read-only or in another layout.
        if type(value) in (np.ndarray, np.memmap):
            return np.require(value, requirements=["C", "W", "E"]).__reduce_ex__(_PROTOCOL)
        return super().reducer_override(value)


def pack(value: Any) -> bytes:
    """Serialise `value` so that each array in it unpacks writable and C-contiguous."""
    stream = io.BytesIO()
    _Pickler(stream, protocol=_PROTOCOL).dump(value)
    return stream.getvalue()


def unpack(packed: bytes) -> Any:
    return pickle.loads(packed)
