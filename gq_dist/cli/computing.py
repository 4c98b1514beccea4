"""The options of every command that computes."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from gq_dist.cli.options import option, path_option

if TYPE_CHECKING:
    from gq_dist.api.resources import Resources
    from gq_dist.runtime.events import Listener


@dataclass(frozen=True)
class Computing:
    workers: Annotated[
        int | None, option(min=1, text="Worker processes; by default one for each allowed core.")
    ] = None
    cluster: Annotated[
        Path | None, path_option(metavar="FILE.yaml", text="Start the cluster in this file.")
    ] = None
    scheduler: Annotated[
        str | None, option(metavar="ADDRESS", text="Join a running Dask cluster.")
    ] = None
    work_dir: Annotated[
        Path | None, path_option("--work-dir", text="For temporary files; workers must see it.")
    ] = None
    dashboard: Annotated[bool, option(text="Serve the Dask dashboard while the job runs.")] = True
    quiet: Annotated[bool, option("--quiet", "-q", text="Show no progress.")] = False

    def __post_init__(self) -> None:
        if self.cluster is not None:
            from gq_dist.runtime.cluster import prepare

            prepare(self.workers, self.cluster)

    @contextmanager
    def resources(self) -> Iterator["Resources"]:
        from gq_dist.api.resources import Resources
        from gq_dist.monitor.progress import show_progress

        with show_progress(self.quiet) as listener, self._requeueing(listener):
            dashboard = self.dashboard and not self.quiet
            where = self.workers, self.cluster, self.scheduler
            yield Resources(*where, dashboard, listener, self.work_dir)

    def _requeueing(self, listener: "Listener") -> AbstractContextManager[None]:
        from gq_dist.runtime.cluster_file import settings_for

        if not (settings := settings_for(self.cluster, None)).requeue:
            return nullcontext()
        from gq_dist.runtime.queues.requeue import requeueing

        return requeueing(settings.most_requeues, listener)
