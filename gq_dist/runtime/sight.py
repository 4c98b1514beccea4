"""Finds out, once a task has failed, whether its worker could not see the files."""

import socket
from pathlib import Path

from distributed import Client

from gq_dist.errors import GQError

_MOST_PATHS = 8


class Sight:
    """The first few paths that the tasks of a call were given."""

    def __init__(self) -> None:
        self._paths: dict[Path, None] = {}

    def note(self, path: Path) -> None:
        if len(self._paths) < _MOST_PATHS:
            self._paths[path] = None

    def require(self, client: Client) -> None:
        """A task may have been about to write its path, so its folder counts too."""
        if not self._paths:
            return
        places = [each for path in self._paths for each in (path, path.parent)]
        seen_here = [place for place in places if _unseen([place]) is None]
        for answer in client.run(_unseen, seen_here, on_error="ignore").values():
            if answer is not None:
                raise GQError(
                    f"{answer}. Every worker must see the corpus and the output at the same path "
                    "as the driver, on a shared file system or in an object store."
                )


def _unseen(places: list[Path]) -> str | None:
    for place in places:
        try:
            place.stat()
        except Exception as error:  # an object store's client has errors of its own
            cause = getattr(error, "strerror", None) or f"{type(error).__name__}: {error}"
            return f"the worker on {socket.gethostname()} cannot see {place} ({cause})"
    return None
