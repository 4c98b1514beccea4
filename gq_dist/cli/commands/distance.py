"""gq distance"""

from pathlib import Path
from typing import Annotated

import typer

from gq_dist.cli.computing import Computing
from gq_dist.cli.console import show
from gq_dist.cli.measuring import Measuring
from gq_dist.cli.options import (
    Overwrite,
    grouped,
    option,
    path_option,
)
from gq_dist.cli.pairing import First, Pair, Second
from gq_dist.cli.paths import check_output
from gq_dist.cli.reading import Reading
from gq_dist.errors import InputError

app = typer.Typer()


@app.command()
@grouped
def distance(
    first: First,
    second: Second = None,
    output: Annotated[
        Path | None,
        path_option("-o", "--output", text="Write the matrix: .csv, .npy, .parquet or .zarr."),
    ] = None,
    pair: Pair = None,
    time_limit: Annotated[
        float | None, option(metavar="SECONDS", text="For each pair, with --effort exact.")
    ] = None,
    as_json: Annotated[bool, option("--json", text="Print a pair's figures as JSON.")] = False,
    overwrite: Overwrite = False,
    *,
    measuring: Measuring,
    reading: Reading,
    computing: Computing,
) -> None:
    """Give the distance, bounds and mapping of two graphs, or a matrix of distances."""
    paths = list(filter(None, (first, second)))
    if output is not None:
        check_output(output, paths)
    from gq_dist.api.distances import align
    from gq_dist.api.matrices import check_matrix_path, write_matrix
    from gq_dist.api.tables import KIND, claim_table
    from gq_dist.cli import pair_summary
    from gq_dist.cli.pairing import read_sides, two_graphs

    settings, sources = measuring.settings(), [reading.source([path]) for path in paths]
    if output is not None:
        check_matrix_path(output)
        inputs = [[source.fingerprint for source in sources], list(pair or ()), time_limit]
        job = {"kind": KIND, "distances": inputs, **settings.to_dict()}
        with claim_table(output, job, overwrite) as table, computing.resources() as resources:
            if table is not None:
                xs, ys = read_sides(sources, pair, resources)
                write_matrix(resources, xs, ys, settings, time_limit, output, table)
        show(
            f"{output} is already complete."
            if table is None
            else f"Wrote {len(xs):,} × {len(ys):,} distances to {output}."
        )
        return
    with computing.resources() as resources:
        xs, ys = read_sides(sources, pair, resources)
    if (graphs := two_graphs(xs, ys)) is None:
        raise InputError(
            f"There are {len(xs):,} × {len(ys):,} distances. Write them with -o matrix.csv, or "
            "choose two graphs with --pair ID ID."
        )
    found = align(*graphs, **settings.measuring, time_limit=time_limit)
    show(pair_summary.as_json(found) if as_json else pair_summary.as_text(found))
