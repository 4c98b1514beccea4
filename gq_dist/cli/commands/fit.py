"""gq fit"""

from pathlib import Path
from typing import Annotated

import typer

from gq_dist.cli.computing import Computing
from gq_dist.cli.console import show
from gq_dist.cli.measuring import Learning
from gq_dist.cli.options import (
    Inputs,
    Overwrite,
    grouped,
    option,
    path_option,
)
from gq_dist.cli.paths import check_output
from gq_dist.cli.reading import Reading

app = typer.Typer()


@app.command()
@grouped
def fit(
    inputs: Inputs,
    k: Annotated[int, option("-k", "--clusters", text="The number of code graphs.")],
    output: Annotated[Path, path_option("-o", "--output", text="The run folder to write.")],
    dry_run: Annotated[
        bool, option("--dry-run", text="Only estimate time, memory and disk.")
    ] = False,
    overwrite: Overwrite = False,
    *,
    learning: Learning,
    reading: Reading,
    computing: Computing,
) -> None:
    """Learn a codebook and label every graph."""
    check_output(output, inputs)
    from gq_dist.api.runs import estimate_run, fit_run
    from gq_dist.cli import corpus_summary, run_summary, summaries

    settings = learning.for_clusters(k)
    source = reading.source(inputs)
    with computing.resources() as resources:
        if dry_run:
            estimate = estimate_run(resources, source, settings)
        else:
            fit_run(resources, source, settings, output, overwrite)
    if dry_run:
        show(estimate)
    else:
        left_out = corpus_summary.left_out_of(source.corpus, inputs[0])
        show(summaries.of_path(output), left_out, run_summary.after_fit(output))
