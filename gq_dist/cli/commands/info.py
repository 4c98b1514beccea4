"""gq info"""

from pathlib import Path
from typing import Annotated

import typer

from gq_dist.cli.console import show
from gq_dist.cli.options import option, path_argument

app = typer.Typer()


@app.command()
def info(
    path: Annotated[Path, path_argument("PATH", "A corpus or a run.")],
    everything: Annotated[
        bool, option("--all", text="List every cluster or skipped record.")
    ] = False,
    verify: Annotated[bool, option("--verify", text="Read all of it and check it.")] = False,
) -> None:
    """Describe a corpus or a run."""
    from gq_dist.cli import summaries

    show(summaries.of_path(path, everything, verify))
