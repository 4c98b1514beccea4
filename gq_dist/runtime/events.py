"""What a job tells whoever is listening."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any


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


@dataclass(frozen=True)
class Stepped:
    """A learning loop has finished a step."""

    stage: str
    step: int  # counted from 1 in each stage
    most_steps: int
    distortion: float
    sizes: Sequence[int]  # of the regions, among the graphs that this step saw
    changed: int | None  # graphs that moved to another region, where that is known
    codes: Sequence[Any]  # the code graphs after the step


Event = Note | Advanced | Stepped
Listener = Callable[[Event], None]


def ignore(event: Event) -> None:
    """The listener of a job that nobody watches."""
