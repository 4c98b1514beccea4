"""Users' functions. A stored file holds only their names, so opening it never runs their code."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NoReturn

from gq_dist.errors import GQError, InputError

_FLAGS = {"costs": "--costs", "aligner": "--aligner", "geometry": "--feature-map"}


@dataclass(frozen=True)
class Absent:
    """Stands in for a function of a stored model until the user supplies it again."""

    name: str
    option: str

    def __call__(self, *arguments: Any) -> NoReturn:
        raise InputError(
            f"This model uses the function {self.name}, and a run stores no code. Give it again: "
            f"gq.load(run, {self.option}=...) or {_FLAGS[self.option]}."
        )


def name_of(function: Callable[..., Any]) -> str:
    if isinstance(function, Absent):
        return function.name
    return getattr(function, "__qualname__", type(function).__qualname__)


def call(role: str, function: Callable[..., Any], *arguments: Any) -> Any:
    """A failure is the input's fault, and says which call it was."""
    try:
        return function(*arguments)
    except GQError:
        raise
    except Exception as error:
        shown = ", ".join(f"{argument!r:.200}" for argument in arguments)
        raise InputError(
            f"{role} failed: {name_of(function)}({shown}) raised {type(error).__name__}: {error}"
        ) from error
