"""Where a call's tasks run, and where it keeps what does not fit in memory."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from gq_dist.api.scratch import TemporaryShelf, new_folder
from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.schema import Schema
from gq_dist.learn.data import Data
from gq_dist.learn.shelf import MemoryShelf, Shelf
from gq_dist.locations import as_path, is_remote, is_web, remove
from gq_dist.monitor.history import History
from gq_dist.runtime.cluster import connect, current_client, prepare
from gq_dist.runtime.cluster_settings import LocalSettings, QueueSettings
from gq_dist.runtime.events import Event, Listener, Note, ignore
from gq_dist.runtime.executor import Executor, InlineExecutor
from gq_dist.runtime.storage import StrPath

if TYPE_CHECKING:
    from distributed import Client

    from gq_dist.corpus.reader import Corpus

# Below these, this process finishes sooner than a cluster that it would have to start.
_CLUSTER_BYTES, _CLUSTER_CELLS = 1 << 20, 100_000


@dataclass
class Resources:
    """One cluster for a whole command, started when the first work needs it.

    With `dashboard=None` gq serves none, but adds its page to that of the user's own cluster.
    """

    workers: int | None = None
    cluster: StrPath | None = None
    scheduler: str | None = None
    dashboard: bool | None = True
    listener: Listener = ignore
    work_dir: StrPath | None = None
    history: History = field(default_factory=History, init=False)
    _executor: Executor | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        self._listeners: list[Listener] = [self.listener, self.history]
        self.listener = self._tell
        self._settings = prepare(self.workers, self.cluster)

    @contextmanager
    def running(self, worthwhile: bool) -> Iterator[Executor]:
        """An executor until the outermost such block ends, which is inside an output's claim."""
        asked = (self.workers, self.cluster, self.scheduler) != (None, None, None)
        if self._executor is not None:
            yield self._executor
        elif not (worthwhile or asked or current_client()):
            yield InlineExecutor()
        else:
            own = self._is_own()
            options = self.workers, self.cluster, self.scheduler, bool(self.dashboard)
            with connect(*options, self.listener) as executor, ExitStack() as stack:
                stack.callback(setattr, self, "_executor", None)
                self._executor = executor
                self.history.place = {"cluster": self._settings.kind if own else "joined"}
                if self.dashboard or (self.dashboard is None and not own):
                    self._show_page(executor.client, own, stack)
                yield executor

    @contextmanager
    def scratch(self, near: Path | None = None) -> Iterator[Path]:
        """A temporary folder that the workers see too, for work on the input `near`."""
        folder = new_folder(self._scratch_parent(near))
        try:
            yield folder
        finally:
            remove(folder)

    def shelf(self, source: GraphBatch | Corpus) -> Shelf:
        """For what is known of each of these graphs, for as long as the shelf is held."""
        if isinstance(source, GraphBatch):
            return MemoryShelf()
        return TemporaryShelf(self._scratch_parent(source.path))

    def for_bytes(self, size: int) -> AbstractContextManager[Executor]:
        return self.running(size >= _CLUSTER_BYTES)

    @contextmanager
    def data(self, source: GraphBatch | Corpus, schema: Schema) -> Iterator[Data]:
        """The graphs under `schema`. A batch is worked on in this process, on threads."""
        if isinstance(source, GraphBatch):
            batch = source.under(schema)
            yield Data(batch, schema.united(batch.schema), listener=self.listener)
            return
        source[:1].under(schema)  # says why, if they cannot be compared
        with self.running(source.vertex_count + source.edge_count >= _CLUSTER_CELLS) as executor:
            yield Data(source, schema, executor, self.listener)

    def _tell(self, event: Event) -> None:
        for listener in self._listeners:
            listener(event)

    def _show_page(self, client: Client, own: bool, stack: ExitStack) -> None:
        from gq_dist.monitor.dashboard.board import Board

        board = Board(self.history)
        self._listeners.append(board)
        stack.callback(self._listeners.remove, board)
        if stack.enter_context(board.shown(client)) and not own:
            self.listener(Note("The cluster's dashboard shows this job under Codebook."))

    def _scratch_parent(self, near: Path | None) -> Path:
        """Workers on other machines lack our /tmp, but they must see the input, `near`."""
        if self.work_dir is not None:
            return as_path(self.work_dir)
        if isinstance(self._settings, QueueSettings):
            return Path(self._settings.shared_folder).expanduser()
        if self._is_own() and isinstance(self._settings, LocalSettings):
            return Path(tempfile.gettempdir())
        if near is not None and _may_write_beside(near):
            return near.parent
        return Path.cwd()

    def _is_own(self) -> bool:
        """Whether gq starts the cluster, if there is to be one."""
        sized = (self.workers, self.cluster) != (None, None)
        return self.scheduler is None and (sized or not current_client())


def _may_write_beside(path: Path) -> bool:
    return not is_web(path) if is_remote(path) else os.access(path.parent, os.W_OK)
