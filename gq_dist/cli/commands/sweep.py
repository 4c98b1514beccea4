"""gq sweep"""

from contextlib import ExitStack
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from gq_dist.cli.computing import Computing
from gq_dist.cli.console import show
from gq_dist.cli.measuring import Learning
from gq_dist.cli.options import Inputs, Overwrite, grouped, option, path_option
from gq_dist.cli.paths import check_output
from gq_dist.cli.questions import Question, listing
from gq_dist.cli.reading import Reading
from gq_dist.errors import InputError

app = typer.Typer()


@app.command()
@grouped
def sweep(
    inputs: Inputs,
    ks: Annotated[
        str, option("-k", "--clusters", metavar="K,K,...", text="The k to try.")
    ] = "2,4,8,16,32",
    outputs: Annotated[
        list[Path] | None,
        path_option("-o", "--output", text="A table, or a plot (.svg); may be repeated."),
    ] = None,
    repeats: Annotated[int, option(min=2, text="Seeds for each k, and as many resamples.")] = 3,
    held_out: Annotated[float, option(text="The share of graphs that no fit sees.")] = 0.2,
    sample: Annotated[
        int | None, option(min=2, text="The most graphs to use; by default 10,000 or 50 k.")
    ] = None,
    *,
    learning: Learning,
    overwrite: Overwrite = False,
    reading: Reading,
    computing: Computing,
) -> None:
    """Fit several k, and compare their distortion and stability."""
    from gq_dist.api.sweeps import is_plot, sweep_of, write_sweep
    from gq_dist.cli.opening import opened
    from gq_dist.learn.sweep import Plan

    for output in outputs or []:
        check_output(output, inputs)
        is_plot(output)
    plan, settings = Plan(_numbers(ks), repeats, held_out, sample), learning.for_clusters(1)
    source, question = reading.source(inputs), Question(reading)
    asked = {"input": source.fingerprint, "plan": asdict(plan), "settings": settings.to_dict()}
    with computing.resources() as resources, ExitStack() as stack:
        claims = {
            output: claim
            for output in dict.fromkeys(outputs or [])
            if (claim := stack.enter_context(question.claim(output, overwrite, **asked)))
        }
        if outputs and not claims:
            return show("\n".join(f"{output} is already complete." for output in outputs))
        work = next((claim.work for claim in claims.values()), None)
        with opened(source, resources) as corpus:
            found = sweep_of(resources, corpus, settings, plan, work)
        for output, claim in claims.items():
            claim.finish(partial(write_sweep, found, output))
    split = f"Fitted on {found.fitted:,} graphs; the distortion is of {found.held_out:,} others."
    show(listing(found.table(), 8), split, found.verdict)


def _numbers(text: str) -> list[int]:
    try:
        return [int(k) for k in text.split(",")]
    except ValueError:
        raise InputError("-k takes whole numbers with commas between them: -k 2,4,8") from None
