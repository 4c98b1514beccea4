"""gq decode"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gq_dist.cli.console import counted, show
from gq_dist.cli.options import Overwrite, Run, option, path_option
from gq_dist.cli.paths import check_output
from gq_dist.cli.questions import Moved
from gq_dist.errors import InputError

if TYPE_CHECKING:
    from gq_dist.formats.writing import Written

app = typer.Typer()
_FORMATS = (
    ".graphml, .json, .jsonl, .sdf, .smi, .csv, .npy or .npz; add .gz, or .zip for a file a graph"
)


@app.command()
def decode(
    run: Run,
    output: Annotated[Path, path_option("-o", "--output", text=f"Where to write: {_FORMATS}.")],
    expected: Annotated[
        bool, option("--expected", text="Keep every vertex and edge, with its share of members.")
    ] = False,
    members: Annotated[
        list[int] | None, option(metavar="CLUSTER", text="Write this cluster's members instead.")
    ] = None,
    labels: Annotated[
        Path | None,
        path_option(
            "--labels", metavar="TABLE", text="Write a code graph for each row of these labels."
        ),
    ] = None,
    corpus: Moved = None,
    overwrite: Overwrite = False,
) -> None:
    """Write a run's code graphs in the terms of its input, or a cluster's members."""
    check_output(output, [run, *filter(None, [labels, corpus])])
    if members and (labels or expected):
        raise InputError("--members writes graphs as they were read; not --labels or --expected.")
    from gq_dist.api import decompression, writing
    from gq_dist.api.sources import training_corpus
    from gq_dist.learn.model import Model

    model = Model.load(run)
    if members:
        noun, tables = "member", decompression.members(model, training_corpus(run, corpus), members)
    elif labels:
        noun, tables = "graph", decompression.reconstructions(model, labels, expected)
    else:
        noun, tables = "code graph", iter([writing.code_table(model, expected)])
    written = writing.write_tables(tables, output, expected, overwrite)
    show(f"Wrote {counted(written.count, noun)} to {output}.", _skipped(written, noun))


def _skipped(written: "Written", noun: str) -> str:
    if not written.skipped:
        return ""
    lines = (f"  {each}" for each in written.skipped)
    count = counted(len(written.skipped), noun)
    heading = f"Left out {count}, as no valid molecule (.graphml holds any graph):"
    return "\n".join([heading, *lines])
