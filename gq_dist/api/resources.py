"""Where a call's tasks run, and where it keeps what does not fit in memory."""

from __future__ import annotations

import os
import secrets
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.schema import Schema
from gq_dist.learn.data import Data
from gq_dist.learn.shelf import FolderShelf, MemoryShelf, Shelf
from gq_dist.locations import as_path, is_remote, make_folder, remove
from gq_dist.runtime.cluster import connect, current_client
from gq_dist.runtime.events import Listener, ignore
from gq_dist.runtime.executor import Executor, InlineExecutor

if TYPE_CHECKING:
    from gq_dist.corpus.reader import Corpus

# Below these, this process finishes sooner than a cluster that it would have to start.
_CLUSTER_BYTES, _CLUSTER_CELLS = 1 << 20, 100_000


@dataclass
class Resources:
    """One cluster for a whole command, started when the first work needs it."""

    workers: int | None = None
    cluster: Path | None = None
    scheduler: str | None = None
    dashboard: bool = True
    listener: Listener = ignore
    _executor: Executor | None = field(default=None, init=False)

    @contextmanager
    def running(self, worthwhile: bool) -> Iterator[Executor]:
        """An executor until the outermost such block ends, which is inside an output's claim."""
        asked = (self.workers, self.cluster, self.scheduler) != (None, None, None)
        if self._executor is not None:
            yield self._executor
        elif not (worthwhile or asked or current_client()):
            yield InlineExecutor()
        else:
            options = self.workers, self.cluster, self.scheduler, self.dashboard, self.listener
            with connect(*options) as self._executor:
                try:
                    yield self._executor
                finally:
                    self._executor = None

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


def shelf_for(source: GraphBatch | Corpus, work_dir: str | os.PathLike[str] | None) -> Shelf:
    """A user's workers may run on other machines, which see the corpus but not our /tmp."""
    if isinstance(source, GraphBatch):
        return MemoryShelf()
    if work_dir is not None:
        make_folder(as_path(work_dir))
        return TemporaryShelf(as_path(work_dir))
    parent = source.path.parent
    beside = current_client() and (is_remote(parent) or os.access(parent, os.W_OK))
    return TemporaryShelf(parent if beside else None)
