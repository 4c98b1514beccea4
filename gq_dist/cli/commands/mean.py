"""gq mean"""

from typing import Annotated

import typer

from gq_dist.cli.computing import Computing
from gq_dist.cli.console import counted, show, table, warn
from gq_dist.cli.measuring import Measuring, Power, Seed
from gq_dist.cli.options import (
    Expected,
    GraphFile,
    Inputs,
    Overwrite,
    grouped,
    option,
)
from gq_dist.cli.paths import check_output
from gq_dist.cli.reading import Reading

app = typer.Typer()


@app.command()
@grouped
def mean(
    inputs: Inputs,
    output: GraphFile,
    by: Annotated[
        str | None, option(metavar="COLUMN", text="One mean for each value of this metadata.")
    ] = None,
    weights: Annotated[
        str | None, option(metavar="COLUMN", text="Weigh each graph by this metadata.")
    ] = None,
    expected: Expected = False,
    power: Power = None,
    seed: Seed = 0,
    overwrite: Overwrite = False,
    *,
    measuring: Measuring,
    reading: Reading,
    computing: Computing,
) -> None:
    """Write the mean graph of some graphs, or of each group of them."""
    check_output(output, inputs)
    import numpy as np

    from gq_dist.api.means import centroids
    from gq_dist.cli.graph_output import write_decoded
    from gq_dist.cli.opening import opened
    from gq_dist.formats.writing import format_of

    format_of(output)
    settings, source = measuring.settings(seed=seed, power=power), reading.source(inputs)
    with computing.resources() as resources, opened(source, resources) as corpus:
        groups = centroids(resources, corpus, settings, by, weights)
        ungrouped = len(corpus) - sum(group.size for group in groups.values())
    if ungrouped:
        warn(f"Left out {counted(ungrouped, 'graph')} without a value for {by}.")
    rows = [
        (f"{g.size:,}", f"{g.graph.order}", f"{g.distortion:.6g}", n) for n, g in groups.items()
    ]
    show("\n".join(table([("graphs", "order", "distortion", by or ""), *rows], 3)))
    graphs, sizes, distortions = zip(*groups.values(), strict=True)
    columns = {"size": np.array(sizes), "distortion": np.array(distortions)}
    write_decoded(graphs, [name or "mean" for name in groups], columns, output, expected, overwrite)
