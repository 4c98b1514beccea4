"""gq export"""

import typer

from gq_dist.cli.computing import Computing
from gq_dist.cli.console import show
from gq_dist.cli.labelling import Labelling
from gq_dist.cli.measuring import Functions
from gq_dist.cli.options import Labels, Overwrite, Run, grouped
from gq_dist.cli.paths import check_output
from gq_dist.cli.questions import Moved

app = typer.Typer()


@app.command()
@grouped
def export(
    run: Run,
    output: Labels,
    *,
    labelling: Labelling,
    corpus: Moved = None,
    overwrite: Overwrite = False,
    functions: Functions,
    computing: Computing,
) -> None:
    """Write the labels of the graphs that a run was fitted on."""
    check_output(output, [run, *filter(None, [corpus])])
    from gq_dist.api.label_jobs import export_to
    from gq_dist.api.subjects import Subject
    from gq_dist.cli import corpus_summary

    subject = Subject(functions.model(run), run, moved=corpus)
    with computing.resources() as resources:
        report = export_to(resources, subject, labelling.layout(), output, overwrite)
    show(report, corpus_summary.left_out_of(corpus_summary.own_corpus(run), run))
