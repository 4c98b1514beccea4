"""gq export"""

import typer

from gq_dist.cli.console import show
from gq_dist.cli.options import Labels, Overwrite, Run
from gq_dist.cli.paths import check_output

app = typer.Typer()


@app.command()
def export(run: Run, output: Labels, overwrite: Overwrite = False) -> None:
    """Write the labels of the graphs that a run was fitted on."""
    check_output(output, [run])
    from gq_dist.api.exports import write_labels
    from gq_dist.cli import corpus_summary
    from gq_dist.learn.model import Model

    model = Model.load(run)
    report = f"{output} is already complete."
    if write_labels(model.labelling, output, model.fingerprint, overwrite):
        report = f"Wrote {len(model.labelling):,} labels to {output}."
    show(report, corpus_summary.left_out_of(corpus_summary.own_corpus(run), run))
