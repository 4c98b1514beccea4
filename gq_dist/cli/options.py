"""What the commands' signatures share."""

import dataclasses
import inspect
from collections.abc import Callable
from enum import StrEnum
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from gq_dist.locations import as_path


def option(*names: str, text: str, **settings: Any) -> Any:
    return typer.Option(*names, help=text, **settings)


def path_option(*names: str, text: str, metavar: str = "PATH") -> Any:
    """Typer's own paths would fold the slashes of a URL."""
    return option(*names, text=text, parser=as_path, metavar=metavar)


def path_argument(metavar: str, text: str) -> Any:
    return typer.Argument(metavar=metavar, help=text, parser=as_path)


def grouped(command: Callable[..., None]) -> Callable[..., None]:
    """Shows each parameter that is a dataclass as one option for each of its fields."""
    own = inspect.signature(command).parameters
    groups: dict[str, Any] = {
        name: each.annotation
        for name, each in own.items()
        if dataclasses.is_dataclass(each.annotation)
    }
    shown = [
        parameter.replace(kind=parameter.KEYWORD_ONLY)
        for name, each in own.items()
        for parameter in (
            inspect.signature(groups[name]).parameters.values() if name in groups else [each]
        )
    ]

    @wraps(command)
    def spread(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(**{f.name: values.pop(f.name) for f in dataclasses.fields(group)})
        command(**values)

    spread.__signature__ = inspect.Signature(shown)  # type: ignore[attr-defined]
    spread.__annotations__ = {parameter.name: parameter.annotation for parameter in shown}
    return spread


class Effort(StrEnum):
    fast = "fast"
    default = "default"
    best = "best"
    exact = "exact"


Inputs = Annotated[list[Path], path_argument("INPUT...", "A corpus, or what ingest reads.")]
Run = Annotated[Path, path_argument("RUN", "A folder that gq fit wrote.")]
Labels = Annotated[
    Path, path_option("-o", "--output", text="Where to write: .csv, .parquet or .zarr.")
]
GraphFile = Annotated[
    Path, path_option("-o", "--output", text="Where to write, in a format that gq decode writes.")
]
Expected = Annotated[
    bool, option("--expected", text="Keep every vertex, edge and label, with its share.")
]
Overwrite = Annotated[bool, option("--overwrite", text="Start afresh, and replace the output.")]
