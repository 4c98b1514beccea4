"""Paths and URLs, as one kind of thing."""

import os
from pathlib import Path
from typing import cast


def as_path(location: str | os.PathLike[str]) -> Path:
    """A URL becomes a `UPath`, which has the methods of a `Path`."""
    if isinstance(location, Path):
        return location
    if "://" not in str(location):
        return Path(location)
    from upath import UPath

    return cast(Path, UPath(location))
