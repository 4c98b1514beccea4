"""gq audit"""

from typing import Annotated

import typer

from gq_dist.cli.computing import Computing
from gq_dist.cli.console import show
from gq_dist.cli.measuring import Functions
from gq_dist.cli.options import (
    Run,
    grouped,
    option,
)
from gq_dist.cli.questions import Moved

app = typer.Typer()


@app.command()
@grouped
def audit(
    run: Run,
    sample: Annotated[int, option(min=1, text="How many graphs to check.")] = 1000,
    everything: Annotated[bool, option("--all", text="List every cluster.")] = False,
    corpus: Moved = None,
    *,
    functions: Functions,
    computing: Computing,
) -> None:
    """Check on a sample how well a run meets the Lloyd-Max conditions."""
    from gq_dist.api.subjects import Subject
    from gq_dist.cli.run_summary import of_audit
    from gq_dist.learn.audit import audit

    subject = Subject(functions.model(run), run, moved=corpus)
    pairs = sample * (len(subject.model.codebook) + 100)  # a full search, in default alignments
    with computing.resources() as resources, subject.data(resources, pairs) as data:
        found = audit(data, subject.model, sample)
    show(of_audit(found, everything))
