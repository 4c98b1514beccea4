"""Map and reduce on a Dask cluster."""

import secrets
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import closing, contextmanager, suppress
from itertools import count, islice
from queue import SimpleQueue
from typing import Any
from weakref import WeakSet

import dask
from dask.highlevelgraph import HighLevelGraph
from dask.task_spec import Task, TaskRef
from dask.typing import Key
from distributed import Client, Future, KilledWorker
from distributed.client import ClosedClientError

from gq_dist.errors import GQError
from gq_dist.runtime.build import this_build
from gq_dist.runtime.dask_tasks import Call, Failure, Parcel, run_combine, run_task, unwrap
from gq_dist.runtime.executor import Item, Result, Shared
from gq_dist.runtime.packing import pack
from gq_dist.runtime.sight import Sight

TASKS_PER_WORKER = 4  # in flight at once
FAN_IN = 4  # results that one inner node of a reduction combines
_RECOUNT_SECONDS = 2.0

_Key = tuple[str, int]


class DaskExecutor:
    """Runs the tasks on the workers of `client`. See `Executor` for the contract.

    Workers that are not `local` may run other code, or see other files, and that is checked.
    """

    def __init__(self, client: Client, local: bool = False) -> None:
        self.client, self.local = client, local
        self.aborted: Exception | None = None
        self.graphs: list[_Graph] = []  # of the calls under way
        self._workers = 1
        self._recount_at = 0.0

    @property
    def workers(self) -> int:
        if time.monotonic() >= self._recount_at:
            with _explained(self):
                self._workers = max(1, sum(self.client.nthreads().values()))
            self._recount_at = time.monotonic() + _RECOUNT_SECONDS
        return self._workers

    def map(
        self,
        name: str,
        task: Callable[[Item, Shared], Result],
        items: Iterable[Item],
        shared: Shared,
    ) -> Iterator[Result]:
        remaining = iter(items)
        in_flight: deque[Future] = deque()
        with closing(_Graph(self, name, Call(task, shared))) as graph:
            while True:
                for item in islice(remaining, self._room(len(in_flight))):
                    graph.add_task(item)
                in_flight.extend(graph.submit())
                if not in_flight:
                    return
                yield graph.fetch(in_flight.popleft())

    def reduce(
        self,
        name: str,
        task: Callable[[Item, Shared], Result],
        items: Iterable[Item],
        shared: Shared,
        combine: Callable[[list[Result]], Result],
        on_done: Callable[[Item], None],
    ) -> Result:
        remaining = iter(items)
        upcoming = list(islice(remaining, 1))  # one ahead, so that the root goes with the last task
        if not upcoming:
            raise ValueError(f"{name}: there is nothing to reduce")
        unreported: dict[_Key, Item] = {}
        ended: SimpleQueue[Future] = SimpleQueue()
        in_flight = 0
        with closing(_Graph(self, name, Call(task, shared, combine))) as graph:
            tree = _Tree(graph)
            while upcoming or in_flight:
                for _ in range(self._room(in_flight) if upcoming else 0):
                    key = graph.add_task(upcoming[0])
                    unreported[key] = upcoming[0]
                    tree.add(key)
                    if not (upcoming := list(islice(remaining, 1))):
                        tree.add_root()
                        break
                for future in tree.submit():
                    future.add_done_callback(ended.put)
                    in_flight += 1
                future = ended.get()
                in_flight -= 1
                if future.status in ("error", "cancelled") or future.type is Failure:
                    graph.fetch(future)  # raises the cause
                if future.key in unreported:
                    on_done(unreported.pop(future.key))
            return graph.fetch(tree.root)

    def abort(self, error: Exception) -> None:
        """From another thread, make the calls under way, and all later ones, raise `error`."""
        self.aborted = error
        for graph in list(self.graphs):
            with suppress(Exception):  # the call is ending, or the scheduler has gone
                self.client.cancel(list(graph.sent))

    def _room(self, in_flight: int) -> int:
        return max(0, TASKS_PER_WORKER * self.workers - in_flight)


class _Graph:
    """The growing task graph of one call. Tasks added together are sent in one message."""

    def __init__(self, executor: DaskExecutor, name: str, call: Call) -> None:
        self._executor, self._client = executor, executor.client
        self._sight = Sight()
        self._name = name
        self._suffix = secrets.token_hex(16)
        self._numbers = count()
        self._unsent: dict[Key, Task] = {}
        self.sent: WeakSet[Future] = WeakSet()
        # A task's result, unlike scattered data, is rebuilt when the workers that hold it die.
        build = None if executor.local else this_build()
        self._parcel = TaskRef(self._add(f"{name}-shared", Parcel, self._pack(call), build))
        self._parcel_future: Future | None = None
        executor.graphs.append(self)

    def add_task(self, item: Any) -> _Key:
        # As a data producer the task goes to the next free worker. Otherwise Dask would send
        # every task to the one worker that already holds the parcel.
        return self._add(self._name, run_task, self._parcel, self._pack(item), _data_producer=True)

    def add_combine(self, keys: list[_Key]) -> _Key:
        return self._add(f"{self._name}-combine", run_combine, self._parcel, *map(TaskRef, keys))

    def submit(self) -> list[Future]:
        """Send the tasks added since the last time, and return their futures in that order."""
        if all(key == self._parcel.key for key in self._unsent):
            return []
        tasks, self._unsent = self._unsent, {}
        # Dask would hash the contents of a plain dict to name it.
        graph = HighLevelGraph({self._name: tasks}, {self._name: set()})
        # A large graph is intended here: it holds the only copy of the shared value.
        no_warning = {"distributed.admin.large-graph-warning-threshold": "1 PB"}
        with _explained(self._executor), dask.config.set(no_warning):
            futures = self._client.get(graph, list(tasks), sync=False)
        self.sent.update(futures)
        if self._parcel_future is None:
            self._parcel_future = futures.pop(0)
        return futures

    def fetch(self, future: Future) -> Any:
        """A task's result. Its error is raised once the other tasks already sent have ended."""
        with _explained(self._executor):
            outcome = future.result()
            if isinstance(outcome, Failure):
                # Dask cannot stop a running task, which could write after the caller clears up.
                for other in list(self.sent):
                    other.exception()
                self._sight.require(self._client)
        return unwrap(outcome)

    def close(self) -> None:
        """Release every result, which cancels the tasks that have not started."""
        self._executor.graphs.remove(self)
        for future in list(self.sent):
            with suppress(RuntimeError):  # the client's loop has stopped
                future.release()

    def _pack(self, value: Any) -> bytes:
        return pack(value, None if self._executor.local else self._sight.note)

    def _add(self, label: str, function: Callable[..., Any], *args: Any, **options: Any) -> _Key:
        key = (f"{label}-{self._suffix}", next(self._numbers))
        self._unsent[key] = Task(key, function, *args, **options)
        return key


class _Tree:
    """Adds combining tasks as the leaves arrive, like carries in a counter of base FAN_IN."""

    def __init__(self, graph: _Graph) -> None:
        self._graph = graph
        self._levels: list[list[_Key]] = []
        self._kept: dict[_Key, Future] = {}  # Dask keeps a result only while it has a future

    def add(self, key: _Key, level: int = 0) -> None:
        if level == len(self._levels):
            self._levels.append([])
        if len(self._levels[level]) == FAN_IN:
            self.add(self._graph.add_combine(self._levels[level]), level + 1)
            self._levels[level] = []
        self._levels[level].append(key)

    def add_root(self) -> None:
        if len(keys := self._uncombined()) > 1:
            self._levels = [[self._graph.add_combine(keys)]]

    def submit(self) -> list[Future]:
        futures = self._graph.submit()
        known = self._kept | {future.key: future for future in futures}
        self._kept = {key: known[key] for key in self._uncombined()}
        return futures

    @property
    def root(self) -> Future:
        (future,) = self._kept.values()
        return future

    def _uncombined(self) -> list[_Key]:
        return [key for level in self._levels for key in level]


@contextmanager
def _explained(executor: DaskExecutor) -> Iterator[None]:
    """Turn a failure of the cluster itself into one message."""
    lost = "lost the connection to the Dask scheduler; run the same command again to continue"
    if executor.aborted:
        raise executor.aborted
    if executor.client.status != "running":
        raise GQError(lost)
    try:
        yield
    except KilledWorker as error:
        name = dask.utils.key_split(error.task)
        raise GQError(
            f"{error.allowed_failures + 1} workers in turn died while running one '{name}' task. "
            "The usual cause is too little memory: use fewer workers, or give each more"
        ) from None
    except (CancelledError, ClosedClientError, OSError) as error:
        raise executor.aborted or GQError(lost) from error
    except ImportError as error:
        raise GQError(f"a worker cannot import gq_dist ({error}); install it there") from None
