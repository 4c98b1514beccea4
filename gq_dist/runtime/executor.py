"""Map and reduce, wherever the tasks run."""

from collections.abc import Callable, Iterable, Iterator
from typing import Protocol, TypeVar

Item = TypeVar("Item")
Shared = TypeVar("Shared")
Result = TypeVar("Result")


class Executor(Protocol):
    """Runs `task(item, shared)` for each item.

    A task may run twice, so it must be harmless to repeat, and it must not change `shared`.
    `items` is consumed a few at a time. `name` labels the tasks for whoever watches them.
    A task's exception is raised as it is, and by then no task of that call is still running.
    """

    @property
    def workers(self) -> int:
        """How many tasks can run at once; at least 1."""

    def map(
        self,
        name: str,
        task: Callable[[Item, Shared], Result],
        items: Iterable[Item],
        shared: Shared,
    ) -> Iterator[Result]:
        """Yield the results in item order. Closing the iterator cancels what is outstanding."""

    def reduce(
        self,
        name: str,
        task: Callable[[Item, Shared], Result],
        items: Iterable[Item],
        shared: Shared,
        combine: Callable[[list[Result]], Result],
        on_done: Callable[[Item], None],
    ) -> Result:
        """Combine the results of one or more items, calling `on_done` once for each item.

        The grouping is arbitrary, so `combine` must be exact, associative and commutative. It
        must not change its arguments, and a lone result is returned without it.
        """


class InlineExecutor:
    """Runs the tasks in this process, one after another."""

    workers = 1

    def map(
        self,
        name: str,
        task: Callable[[Item, Shared], Result],
        items: Iterable[Item],
        shared: Shared,
    ) -> Iterator[Result]:
        return (task(item, shared) for item in items)

    def reduce(
        self,
        name: str,
        task: Callable[[Item, Shared], Result],
        items: Iterable[Item],
        shared: Shared,
        combine: Callable[[list[Result]], Result],
        on_done: Callable[[Item], None],
    ) -> Result:
        results: list[Result] = []
        for item in items:
            results.append(task(item, shared))
            if len(results) > 1:
                results = [combine(results)]
            on_done(item)
        if not results:
            raise ValueError(f"{name}: there is nothing to reduce")
        return results[0]
