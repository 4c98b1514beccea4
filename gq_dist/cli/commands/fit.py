"""gq fit"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from gq_dist.cli.computing import Computing
from gq_dist.cli.console import show
from gq_dist.cli.options import (
    Effort,
    Inputs,
    Overwrite,
    grouped,
    option,
    path_option,
)
from gq_dist.cli.paths import check_output
from gq_dist.cli.reading import Reading

app = typer.Typer()


class Method(StrEnum):
    auto = "auto"
    lloyd = "lloyd"
    sgg = "sgg"


@app.command()
@grouped
def fit(
    inputs: Inputs,
    k: Annotated[int, option("-k", "--clusters", text="The number of code graphs.")],
    output: Annotated[Path, path_option("-o", "--output", text="The run folder to write.")],
    seed: Annotated[int, option(text="The same seed gives the same model.")] = 0,
    method: Annotated[Method, option(text="auto chooses by the size of the job.")] = Method.auto,
    effort: Annotated[Effort, option(text="How hard to search for mappings.")] = Effort.default,
    order: Annotated[int | None, option(text="Pad all graphs to this many vertices.")] = None,
    aligned: Annotated[
        bool | None,
        option(
            "--aligned/--no-aligned",
            text="Whether vertices correspond already.",
            show_default=False,
        ),
    ] = None,
    n_init: Annotated[
        int | None, option(min=1, text="Starts; by default several for a small job.")
    ] = None,
    max_iter: Annotated[
        int | None, option(min=1, text="The most iterations or minibatches.")
    ] = None,
    tol: Annotated[float | None, option(text="Stop when a step changes less than this.")] = None,
    batch_size: Annotated[int | None, option(min=1, text="Graphs in a minibatch.")] = None,
    dry_run: Annotated[
        bool, option("--dry-run", text="Only estimate time, memory and disk.")
    ] = False,
    overwrite: Overwrite = False,
    *,
    reading: Reading,
    computing: Computing,
) -> None:
    """Learn a codebook and label every graph."""
    check_output(output, inputs)
    from gq_dist.api.runs import estimate_run, fit_run
    from gq_dist.cli import corpus_summary, run_summary, summaries
    from gq_dist.learn.settings import Settings

    choices: Any = method.value, effort.value
    settings = Settings(
        k, seed, choices[0], choices[1], order, aligned, n_init, max_iter, tol, batch_size
    )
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
