"""The options of every command that computes."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from gq_dist.cli.options import option

if TYPE_CHECKING:
    from gq_dist.api.resources import Resources


@dataclass(frozen=True)
class Computing:
    workers: Annotated[
        int | None, option(min=1, text="Worker processes; by default one for each core.")
    ] = None
    cluster: Annotated[
        Path | None, option(metavar="FILE.yaml", text="Start the cluster in this file.")
    ] = None
    scheduler: Annotated[
        str | None, option(metavar="ADDRESS", text="Join a running Dask cluster.")
    ] = None
    dashboard: Annotated[bool, option(text="Serve the Dask dashboard while the job runs.")] = True
    quiet: Annotated[bool, option("--quiet", "-q", text="Show no progress.")] = False

    @contextmanager
    def resources(self) -> Iterator["Resources"]:
        from gq_dist.api.resources import Resources
        from gq_dist.monitor.progress import show_progress

        with show_progress(self.quiet) as listener:
            dashboard = self.dashboard and not self.quiet
            yield Resources(self.workers, self.cluster, self.scheduler, dashboard, listener)
