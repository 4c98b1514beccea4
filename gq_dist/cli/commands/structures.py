"""gq structures"""

import json
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from gq_dist.cli.console import show
from gq_dist.cli.options import (
    Overwrite,
    path_argument,
    path_option,
)
from gq_dist.cli.paths import check_output
from gq_dist.errors import InputError

app = typer.Typer()


class Kind(StrEnum):
    vectors = "vectors"
    points = "points"
    sequences = "sequences"
    trees = "trees"
    hypergraphs = "hypergraphs"


@app.command()
def structures(
    kind: Annotated[Kind, typer.Argument(help="What the file holds.")],
    file: Annotated[Path, path_argument("FILE.jsonl", "One structure on each line, as JSON.")],
    output: Annotated[Path, path_option("-o", "--output", text="The corpus to write.")],
    overwrite: Overwrite = False,
) -> None:
    """Encode vectors, point patterns, sequences, trees or hypergraphs as a corpus of graphs."""
    check_output(output, [file])
    from gq_dist.api import structures
    from gq_dist.api.corpora import ingest
    from gq_dist.cli.corpus_summary import after_ingest, of_corpus

    graphs = getattr(structures, f"from_{kind.value}")(list(_values(file)))
    corpus = ingest(graphs, output, overwrite=overwrite)
    show(of_corpus(corpus, output), after_ingest(output, len(corpus)))


def _values(file: Path) -> Iterator[Any]:
    if not file.is_file():
        raise InputError(f"{file} is not a file.")
    with file.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            try:
                if line.strip():
                    yield json.loads(line)
            except (ValueError, RecursionError) as error:
                raise InputError(f"{file}, line {number} is not JSON: {error}") from None
