"""Means and other computed graphs as a command's output."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from gq_dist.api.writing import decoded_table, with_metadata, write_tables
from gq_dist.cli.console import counted, show, warn
from gq_dist.graphs.graph import Graph


def write_decoded(
    graphs: Sequence[Graph],
    ids: Sequence[str] | None,
    columns: dict[str, np.ndarray],
    output: Path,
    expected: bool,
    overwrite: bool,
) -> None:
    table = with_metadata(decoded_table(graphs, expected), **columns)
    if ids is not None:
        table = replace(table, ids=np.array(ids, object))
    written = write_tables([table], output, expected, overwrite)
    show(f"Wrote {counted(written.count, 'graph')} to {output}.")
    for skipped in written.skipped:
        warn(f"Left out, as no valid molecule (.graphml holds any graph): {skipped}")
