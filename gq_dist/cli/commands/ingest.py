"""gq ingest"""

from pathlib import Path
from typing import Annotated

import typer

from gq_dist.cli.computing import Computing
from gq_dist.cli.console import show
from gq_dist.cli.options import Overwrite, grouped, option, path_argument, path_option
from gq_dist.cli.paths import check_output
from gq_dist.cli.reading import Reading

app = typer.Typer()


@app.command()
@grouped
def ingest(
    sources: Annotated[
        list[Path],
        path_argument("SOURCE...", "Files, folders, zips or patterns of graphs; or corpora."),
    ],
    output: Annotated[Path, path_option("-o", "--output", text="The corpus to write.")],
    append: Annotated[
        bool, option("--append", text="Add to the corpus, keeping its schema.")
    ] = False,
    overwrite: Overwrite = False,
    *,
    reading: Reading,
    computing: Computing,
) -> None:
    """Read graphs into a corpus."""
    check_output(output, sources)
    from gq_dist.api.corpora import ingest_with
    from gq_dist.cli import corpus_summary

    repeated = output.exists() and not (overwrite or append)
    with computing.resources() as resources:
        corpus = ingest_with(resources, sources, output, reading.request(), overwrite, append)
    if repeated:  # or a damaged corpus would pass for complete
        corpus.verify()
    show(corpus_summary.of_corpus(corpus, output), corpus_summary.after_ingest(output, len(corpus)))
