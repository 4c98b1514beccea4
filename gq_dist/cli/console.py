"""Progress on stderr while a command works, and its result on stdout afterwards."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gq_dist.api.resources import Resources
from gq_dist.monitor.progress import show_progress
from gq_dist.monitor.text import printable


@contextmanager
def resources_for(
    workers: int | None, cluster: Path | None, scheduler: str | None, dashboard: bool, quiet: bool
) -> Iterator[Resources]:
    with show_progress(quiet) as listener:
        yield Resources(workers, cluster, scheduler, dashboard and not quiet, listener)


def show(*paragraphs: str) -> None:
    text = printable("\n\n".join(filter(None, paragraphs)))
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)
