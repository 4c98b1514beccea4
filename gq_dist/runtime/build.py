"""Which gq_dist this is. Workers with other code would give another model, or none,
and Dask's protocol changes between its versions."""

import hashlib
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path

from gq_dist.errors import GQError


@cache
def this_build() -> str:
    """The digest tells apart two checkouts of one version."""
    digest = hashlib.sha256()
    for file in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(file.read_bytes())
    beside = "Python {}.{} and Dask {}".format(*sys.version_info[:2], version("distributed"))
    return f"gq_dist {version('gq_dist')} ({digest.hexdigest()[:8]}) with {beside}"


def require_build(wanted: str, who: str) -> None:
    if this_build() != wanted:
        raise other_build_error(who, this_build(), wanted)


def other_build_error(who: str, found: str, wanted: str) -> GQError:
    return GQError(f"{who} runs {found}, but the driver runs {wanted}; install the same everywhere")
