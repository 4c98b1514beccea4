"""Where a call's tasks run, and where it keeps what does not fit in memory."""

from __future__ import annotations

import os
import secrets
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.schema import Schema
from gq_dist.learn.data import Data
from gq_dist.learn.shelf import FolderShelf, MemoryShelf, Shelf
from gq_dist.locations import as_path, is_remote, make_folder, remove
from gq_dist.monitor.history import History
from gq_dist.runtime.cluster import connect, current_client, prepare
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
            own = self.scheduler is None and (asked or not current_client())
            options = self.workers, self.cluster, self.scheduler, bool(self.dashboard)
            with connect(*options, self.listener) as executor, ExitStack() as stack:
                stack.callback(setattr, self, "_executor", None)
                self._executor = executor
                self.history.place = {"cluster": self._settings.kind if own else "joined"}
                if self.dashboard or (self.dashboard is None and not own):
                    self._show_page(executor.client, own, stack)
                yield executor

    def scratch(self) -> AbstractContextManager[str]:
        """A temporary folder that the workers see too. Those on other machines lack our /tmp."""
        remote = self.scheduler or self._settings.kind != "local"
        parent = Path(getattr(self._settings, "shared_folder", ".")).expanduser()
        return tempfile.TemporaryDirectory(prefix=".gq-work-", dir=parent if remote else None)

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


class TemporaryShelf(FolderShelf):
    """Removed when the process that made it no longer holds it."""

    def __init__(self, parent: Path | None) -> None:
        if parent is not None and is_remote(parent):
            make_folder(folder := parent / f".gq-work-{secrets.token_hex(8)}")
        else:
            folder = Path(tempfile.mkdtemp(prefix=".gq-work-", dir=parent)).resolve()
        super().__init__(folder)
        weakref.finalize(self, remove, folder)

    def __reduce__(self) -> tuple[type, tuple[Path]]:
        return FolderShelf, (self.folder,)


def shelf_for(
    source: GraphBatch | Corpus, work_dir: StrPath | None, cluster: StrPath | None = None
) -> Shelf:
    """The workers of a client or a cluster file may run where our /tmp cannot be seen."""
    if isinstance(source, GraphBatch):
        return MemoryShelf()
    if work_dir is not None:
        make_folder(as_path(work_dir))
        return TemporaryShelf(as_path(work_dir))
    parent = source.path.parent
    beside = (cluster or current_client()) and (is_remote(parent) or os.access(parent, os.W_OK))
    return TemporaryShelf(parent if beside else None)
