"""gq geodesic"""

from typing import Annotated

import typer

from gq_dist.cli.computing import Computing
from gq_dist.cli.measuring import Measuring
from gq_dist.cli.options import (
    Expected,
    GraphFile,
    Overwrite,
    grouped,
    option,
)
from gq_dist.cli.pairing import First, Pair, Second
from gq_dist.cli.paths import check_output
from gq_dist.cli.reading import Reading
from gq_dist.errors import InputError

app = typer.Typer()


@app.command()
@grouped
def geodesic(
    first: First,
    output: GraphFile,
    second: Second = None,
    pair: Pair = None,
    steps: Annotated[int, option(min=1, max=10_000, text="Equal steps from one to the other.")] = 4,
    expected: Expected = False,
    overwrite: Overwrite = False,
    *,
    measuring: Measuring,
    reading: Reading,
    computing: Computing,
) -> None:
    """Write the graphs along the shortest path between two graphs."""
    paths = list(filter(None, (first, second)))
    check_output(output, paths)
    import numpy as np

    from gq_dist.api.geodesics import geodesic
    from gq_dist.cli.graph_output import write_decoded
    from gq_dist.cli.pairing import read_sides, two_graphs

    settings, sources = measuring.settings(), [reading.source([path]) for path in paths]
    with computing.resources() as resources:
        graphs = two_graphs(*read_sides(sources, pair, resources))
    if graphs is None:
        raise InputError("A geodesic joins two graphs; choose them with --pair ID ID.")
    times = np.arange(steps + 1) / steps
    points = geodesic(*graphs, times, **settings.measuring)
    write_decoded(points, None, {"t": times}, output, expected, overwrite)
