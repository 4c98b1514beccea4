"""gq score"""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from gq_dist.cli.computing import Computing
from gq_dist.cli.console import counted, show
from gq_dist.cli.measuring import Measuring, Power
from gq_dist.cli.options import (
    Effort,
    Inputs,
    grouped,
    option,
    path_argument,
)
from gq_dist.cli.reading import Reading

app = typer.Typer()


@dataclass(frozen=True)
class Judging(Measuring):
    effort: Annotated[Effort, option(text="How hard the judge searches.")] = Effort.best


@app.command()
@grouped
def score(
    codebook: Annotated[Path, path_argument("CODEBOOK", "A run, or a file of code graphs.")],
    inputs: Inputs,
    power: Power = None,
    *,
    measuring: Judging,
    reading: Reading,
    computing: Computing,
) -> None:
    """Give any codebook's distortion and rate on some graphs, with gq's own search as the judge."""
    from gq_dist.api.inputs import read
    from gq_dist.api.judging import judged, rule_for
    from gq_dist.cli.opening import opened
    from gq_dist.cli.run_summary import rate_of
    from gq_dist.learn.model import KIND, Model
    from gq_dist.quantize.sums import entropy
    from gq_dist.runtime.output import output_kind

    settings = measuring.settings(power=power)
    is_run = codebook.is_dir() and output_kind(codebook) == KIND
    model, rule = Model.load(codebook) if is_run else None, settings.aligner
    source = reading.source(inputs, model)
    with computing.resources() as resources, opened(source, resources) as corpus:
        if model is None:
            codes = read(codebook, schema=corpus.schema, keep_salts=corpus.keep_salts, strict=True)
        else:
            codes, rule = model.codebook.codes, rule_for(model, rule)
        codes = codes.under(settings.schema_for(codes.schema))
        tally, count = judged(resources, corpus, codes, rule, settings.effort), len(corpus)
    show(
        f"Distortion: {tally.distortion:.6g} (the mean {rule.measure} of {counted(count, 'graph')} "
        f"at {settings.effort} effort)\n{rate_of(entropy(tally.sizes(len(codes))), len(codes))}"
    )
