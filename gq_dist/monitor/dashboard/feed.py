"""What the driver tells the page. The functions run on the scheduler."""

import time
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from gq_dist.runtime.nodes.dashboard import add_page

_WATCHED_SECONDS = 5.0


class Snapshot(NamedTuple):
    figures: dict[str, str]  # by caption
    steps: dict[str, list[Any]]  # the columns of the history
    sizes: list[int]
    drawings: str  # SVG


@dataclass
class Feed:
    latest: Snapshot | None = None
    looked_at: float = field(default=-_WATCHED_SECONDS)


_feeds: WeakKeyDictionary[Any, Feed] = WeakKeyDictionary()


def open_page(dask_scheduler: Any) -> bool:
    """False if the scheduler has no dashboard."""
    _feeds[dask_scheduler] = Feed()
    return add_page(dask_scheduler, f"{__package__}.page.build")


def post(snapshot: Snapshot | None, dask_scheduler: Any) -> bool:
    """Returns whether anyone is watching; if not, the driver need not draw."""
    feed = _feeds[dask_scheduler]
    feed.latest = snapshot or feed.latest
    return time.monotonic() - feed.looked_at < _WATCHED_SECONDS


def look(scheduler: Any) -> Snapshot | None:
    feed = _feeds[scheduler]
    feed.looked_at = time.monotonic()
    return feed.latest
