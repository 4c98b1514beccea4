"""gq pick"""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from gq_dist.cli.computing import Computing
from gq_dist.cli.console import counted, show
from gq_dist.cli.measuring import Functions
from gq_dist.cli.options import Overwrite, Run, grouped, option, path_option
from gq_dist.cli.paths import check_output
from gq_dist.cli.questions import Moved, Question, listing
from gq_dist.cli.reading import Reading

app = typer.Typer()


@app.command()
@grouped
def pick(
    run: Run,
    n: Annotated[int, option("-n", "--picks", min=1, text="How many graphs to pick.")],
    output: Annotated[
        Path | None,
        path_option("-o", "--output", text="Write a table, or graphs such as .smi or .graphml."),
    ] = None,
    have: Annotated[
        list[Path] | None, path_option("--have", text="Graphs that you have; may be repeated.")
    ] = None,
    diverse: Annotated[
        bool | None,
        option(
            "--diverse/--typical",
            text="Farthest first, the default with --have; or nearest to the code graphs.",
            show_default=False,
        ),
    ] = None,
    others: Annotated[
        list[Path] | None, path_option("--from", text="Pick from this, not the run's corpus.")
    ] = None,
    corpus: Moved = None,
    overwrite: Overwrite = False,
    *,
    functions: Functions,
    reading: Reading,
    computing: Computing,
) -> None:
    """Pick typical graphs, or a diverse subset."""
    from gq_dist.api.picks import check_format, picks_of, write_picks

    if output is not None:
        check_output(output, [run, *(have or []), *(others or []), *filter(None, [corpus])])
        check_format(output)
    question = Question(reading)
    subject = question.subject(run, functions, others, corpus)
    owned = question.graphs("have", have, subject) if have else None
    with computing.resources() as resources:
        if output is None:
            picks = picks_of(resources, subject, n, diverse, owned)
            report = listing(picks.table(), 3 + (picks.gaps is not None))
        else:
            with question.claim(output, overwrite, picks=n, diverse=diverse) as table:
                if table is None:
                    return show(f"{output} is already complete.")
                picks = picks_of(resources, replace(subject, work=table.work), n, diverse, owned)
                table.finish(partial(write_picks, picks, output))
            kind = "typical graph" if picks.gaps is None else "diverse graph"
            report = f"Wrote {counted(len(picks), kind)} to {output}."
    lack = "the rest are copies of these" + " or of what you have" * bool(have)
    short = f"Only {len(picks):,} could be picked: {lack}." * (len(picks) < n)
    show(report, short)
