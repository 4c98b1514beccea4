"""gq report"""

from pathlib import Path
from typing import Annotated

import typer

from gq_dist.cli.computing import Computing
from gq_dist.cli.console import show
from gq_dist.cli.measuring import Functions
from gq_dist.cli.options import Overwrite, Run, grouped, option, path_option
from gq_dist.cli.paths import check_output
from gq_dist.cli.questions import Moved
from gq_dist.cli.reading import Metadata, MetadataId

app = typer.Typer()


@app.command()
@grouped
def report(
    run: Run,
    output: Annotated[Path, path_option("-o", "--output", text="The HTML file to write.")],
    corpus: Moved = None,
    clusters: Annotated[int, option(min=1, text="Show at most so many, the largest.")] = 2048,
    typical: Annotated[int, option(min=0, text="Typical members of each cluster.")] = 3,
    outliers: Annotated[int, option(min=0, text="Outliers of each cluster.")] = 2,
    audit: Annotated[
        int | None, option(min=0, text="Graphs to audit; by default as many as are quick.")
    ] = None,
    metadata: Metadata = None,
    metadata_id: MetadataId = None,
    overwrite: Overwrite = False,
    *,
    functions: Functions,
    computing: Computing,
) -> None:
    """Draw a run's code graphs and their members on one page."""
    check_output(output, [run, metadata] if metadata else [run])
    from gq_dist.api.reports import report_on
    from gq_dist.api.subjects import Subject
    from gq_dist.monitor.report.findings import Extent

    subject = Subject(functions.model(run), run, moved=corpus)
    extent = Extent(clusters, typical, outliers, audit)
    with computing.resources() as resources:
        page = report_on(subject, resources, extent, run.resolve().name, metadata, metadata_id)
    page.save(output, overwrite=overwrite)
    alone = page.why_no_graphs and f" It shows no members: {page.why_no_graphs}"
    show(f"Wrote {output}.{alone or ''}")
