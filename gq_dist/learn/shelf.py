"""Where a job keeps named bundles of arrays: in memory, or in a folder that workers share."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from gq_dist.locations import children, remove_files
from gq_dist.runtime.lock import confirm_claims
from gq_dist.runtime.storage import read_arrays, write_arrays

Arrays = Mapping[str, np.ndarray]
Header = Mapping[str, Any]


class Shelf(Protocol):
    def put(self, name: str, arrays: Arrays, header: Header) -> None: ...

    def get(self, name: str) -> tuple[Arrays, Header]: ...

    def has(self, name: str) -> bool: ...

    def drop(self, prefix: str) -> None: ...


@dataclass(eq=False)
class MemoryShelf:
    bundles: dict[str, tuple[Arrays, Header]] = field(default_factory=dict)

    def put(self, name: str, arrays: Arrays, header: Header) -> None:
        self.bundles[name] = arrays, header

    def get(self, name: str) -> tuple[Arrays, Header]:
        return self.bundles[name]

    def has(self, name: str) -> bool:
        return name in self.bundles

    def drop(self, prefix: str) -> None:
        self.bundles = {n: kept for n, kept in self.bundles.items() if not n.startswith(prefix)}


@dataclass(eq=False)
class FolderShelf:
    """The folder must exist. A bundle is there whole or not at all."""

    folder: Path

    def put(self, name: str, arrays: Arrays, header: Header) -> None:
        write_arrays(self._path(name), arrays, header)

    def get(self, name: str) -> tuple[Arrays, Header]:
        return read_arrays(self._path(name))

    def has(self, name: str) -> bool:
        return self._path(name).exists()

    def drop(self, prefix: str) -> None:
        confirm_claims()
        bundles = (path for path in children(self.folder) if path.suffix == ".npz")
        remove_files(path for path in bundles if path.name.startswith(prefix))

    def _path(self, name: str) -> Path:
        return self.folder / f"{name}.npz"


class LateShelf:
    """Memory for `seconds`, and from then on `lasting`: a short job needs no checkpoints.

    It is for one process, and for a shelf that starts empty.
    """

    def __init__(self, lasting: Shelf, seconds: float) -> None:
        self._lasting, self._deadline = lasting, time.monotonic() + seconds
        self._early = MemoryShelf()
        self._now: Shelf = self._early

    def put(self, name: str, arrays: Arrays, header: Header) -> None:
        self._early.bundles.pop(name, None)  # so that bundles move in the order of their writing
        self._now.put(name, arrays, header)
        if self._now is self._early and time.monotonic() >= self._deadline:
            for kept, bundle in self._early.bundles.items():
                self._lasting.put(kept, *bundle)
            self._now = self._lasting

    def get(self, name: str) -> tuple[Arrays, Header]:
        return self._now.get(name)

    def has(self, name: str) -> bool:
        return self._now.has(name)

    def drop(self, prefix: str) -> None:
        self._now.drop(prefix)
