"""gq search"""

import tempfile
from contextlib import closing
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from gq_dist.cli.computing import Computing
from gq_dist.cli.console import show
from gq_dist.cli.measuring import Functions
from gq_dist.cli.options import Effort, Overwrite, Run, grouped, option, path_argument, path_option
from gq_dist.cli.paths import check_output
from gq_dist.cli.questions import Moved, Question, listing
from gq_dist.cli.reading import Reading
from gq_dist.errors import InputError

app = typer.Typer()


@app.command()
@grouped
def search(
    run: Run,
    files: Annotated[
        list[Path] | None, path_argument("QUERIES", "A corpus, or what ingest reads.")
    ] = None,
    smiles: Annotated[
        list[str] | None, option("--molecule", metavar="SMILES", text="A query; may be repeated.")
    ] = None,
    ids: Annotated[
        list[str] | None,
        option("--like", metavar="ID", text="A searched graph as a query; may be repeated."),
    ] = None,
    n: Annotated[int, option("-n", "--neighbours", min=1, text="How many for each query.")] = 10,
    output: Annotated[
        Path | None, path_option("-o", "--output", text="Write .csv, .parquet or .zarr.")
    ] = None,
    others: Annotated[
        list[Path] | None, path_option("--in", text="Search this, not the run's corpus.")
    ] = None,
    candidates: Annotated[
        int | None, option(min=1, text="Graphs to align with each query; by default 500 + 50 n.")
    ] = None,
    exhaustive: Annotated[bool, option("--exhaustive", text="Align it with all graphs.")] = False,
    effort: Annotated[Effort | None, option(text="By default the run's.")] = None,
    index: Annotated[
        Path | None, path_option("--index", text="Keep the index here, not in the run.")
    ] = None,
    corpus: Moved = None,
    overwrite: Overwrite = False,
    *,
    functions: Functions,
    reading: Reading,
    computing: Computing,
) -> None:
    """Find each query's nearest graphs in a corpus."""
    if sum(map(bool, (files, smiles, ids))) != 1:
        raise InputError("Give the queries in one way: as files, with --molecule, or with --like.")
    inputs = [run, *(files or []), *(others or []), *filter(None, [corpus])]
    for written in filter(None, [output, index]):
        check_output(written, inputs)
    from gq_dist.api.exports import check_suffix, joined, write_table
    from gq_dist.api.search import Request, Searcher

    if output is not None:
        check_suffix(output)
    chosen: Any = effort and effort.value
    request, question = Request(n, candidates, exhaustive, chosen), Question(reading)
    subject = question.subject(run, functions, others, corpus)
    if files:
        queries = question.graphs("queries", files, subject)
    elif smiles:
        queries = _molecules(question, smiles, subject)
    else:
        queries = subject.with_ids(ids or [])
    with (
        computing.resources() as resources,
        closing(Searcher(subject, index).blocks(resources, queries, request)) as found,
    ):
        blocks = (neighbours.table() for neighbours in found)
        if output is None:
            report = listing(joined(blocks), 4)
        else:
            with question.claim(output, overwrite, ids=ids, **asdict(request)) as table:
                report = f"{output} is already complete."
                if table is not None:
                    table.finish(partial(write_table, blocks, output))
                    report = f"Wrote the neighbours of {len(queries):,} graph(s) to {output}."
    show(report)


def _molecules(question: Question, smiles: list[str], subject: Any) -> Any:
    """Each is its own id, and goes through the reader that a file of them would."""
    if faulty := [text for text in smiles if len(text.split()) != 1]:
        raise InputError(f"--molecule takes one SMILES at a time, not {faulty[0]!r}.")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "queries.smi")
        file.write_text("smiles id\n" + "".join(f"{text} {text}\n" for text in smiles), "utf-8")
        plain = replace(question, reading=Reading(strict=question.reading.strict))
        return plain.graphs("queries", [file], subject)
