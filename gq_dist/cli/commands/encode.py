"""gq encode"""

from typing import Annotated

import typer

from gq_dist.cli.computing import Computing
from gq_dist.cli.console import show
from gq_dist.cli.labelling import Labelling
from gq_dist.cli.measuring import Functions
from gq_dist.cli.options import Inputs, Labels, Overwrite, Run, grouped, option
from gq_dist.cli.paths import check_output
from gq_dist.cli.reading import Reading

app = typer.Typer()


@app.command()
@grouped
def encode(
    run: Run,
    inputs: Inputs,
    output: Labels,
    screen: Annotated[bool, option(text="--no-screen tries every code graph.")] = True,
    overwrite: Overwrite = False,
    *,
    labelling: Labelling,
    reading: Reading,
    functions: Functions,
    computing: Computing,
) -> None:
    """Label new graphs with a run's codebook."""
    check_output(output, [run, *inputs])
    from gq_dist.api.label_jobs import encode_to
    from gq_dist.cli import corpus_summary

    model = functions.model(run)
    source = reading.source(inputs, model)
    with computing.resources() as resources:
        report = encode_to(resources, model, source, labelling.layout(), output, screen, overwrite)
    show(report, corpus_summary.left_out_of(source.corpus, inputs[0]))
