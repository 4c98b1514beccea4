"""What a job tells whoever is listening."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Note:
    """Something the user should be told."""

    text: str


@dataclass(frozen=True)
class Advanced:
    """A stage has finished `done` units so far, out of `total` if that is known."""

    stage: str
    done: int
    total: int | None = None
    unit: str = "graphs"
    detail: str = ""


Event = Note | Advanced
Listener = Callable[[Event], None]


def ignore(event: Event) -> None:
    """The listener of a job that nobody watches."""
