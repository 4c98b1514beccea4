"""The `gq` command line. Commands import what they need, so that `--help` answers at once."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

import gq_dist
from gq_dist.cli.failures import run_reporting
from gq_dist.cli.paths import check_output

app = typer.Typer(
    help="k-means and vector quantization for attributed graphs.",
    epilog="To continue an interrupted command, run it again.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


class Method(StrEnum):
    auto = "auto"
    lloyd = "lloyd"
    sgg = "sgg"


class Effort(StrEnum):
    fast = "fast"
    default = "default"
    best = "best"
    exact = "exact"


def _option(*names: str, text: str, **settings: Any) -> Any:
    return typer.Option(*names, help=text, **settings)


Inputs = Annotated[
    list[Path], typer.Argument(metavar="INPUT...", help="A corpus, or what ingest reads.")
]
Run = Annotated[Path, typer.Argument(help="A folder that gq fit wrote.")]
Labels = Annotated[Path, _option("-o", "--output", text="Where to write: .csv, .parquet or .zarr.")]
Overwrite = Annotated[bool, _option("--overwrite", text="Start afresh, and replace the output.")]
Strict = Annotated[bool, _option("--strict", text="Stop at a record that cannot be read.")]
KeepSalts = Annotated[
    bool, _option("--keep-salts", text="Do not reduce molecules to their parent.")
]
Quiet = Annotated[bool, _option("--quiet", "-q", text="Show no progress.")]
Workers = Annotated[
    int | None, _option(min=1, text="Worker processes; by default one for each core.")
]
Cluster = Annotated[
    Path | None, _option(metavar="FILE.yaml", text="Start the cluster in this file.")
]
Scheduler = Annotated[str | None, _option(metavar="ADDRESS", text="Join a running Dask cluster.")]
Dashboard = Annotated[bool, _option(text="Serve the Dask dashboard while the job runs.")]


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"gq_dist {gq_dist.__version__}")
        raise typer.Exit


@app.callback()
def _gq(
    version: Annotated[
        bool, _option("--version", text="Print the version.", callback=_show_version, is_eager=True)
    ] = False,
) -> None:
    pass


@app.command()
def ingest(
    sources: Annotated[
        list[Path],
        typer.Argument(
            metavar="SOURCE...", help="SMILES files or tables, TUDatasets, .npy stacks."
        ),
    ],
    output: Annotated[Path, _option("-o", "--output", text="The corpus to write.")],
    strict: Strict = False,
    keep_salts: KeepSalts = False,
    workers: Workers = None,
    cluster: Cluster = None,
    scheduler: Scheduler = None,
    dashboard: Dashboard = True,
    overwrite: Overwrite = False,
    quiet: Quiet = False,
) -> None:
    """Read graphs into a corpus."""
    check_output(output, sources)
    from gq_dist.api.corpora import ingest_with
    from gq_dist.cli import summaries
    from gq_dist.cli.console import resources_for, show

    repeated = output.exists() and not overwrite
    with resources_for(workers, cluster, scheduler, dashboard, quiet) as resources:
        corpus = ingest_with(resources, sources, output, None, strict, keep_salts, overwrite)
    if repeated:  # or a damaged corpus would pass for complete
        corpus.verify()
    show(summaries.of_corpus(corpus, output), summaries.after_ingest(output, len(corpus)))


@app.command()
def info(
    path: Annotated[Path, typer.Argument(help="A corpus or a run.")],
    everything: Annotated[
        bool, _option("--all", text="List every cluster or skipped record.")
    ] = False,
    verify: Annotated[bool, _option("--verify", text="Read all of it and check it.")] = False,
) -> None:
    """Describe a corpus or a run."""
    from gq_dist.cli import summaries
    from gq_dist.cli.console import show

    show(summaries.of_path(path, everything, verify))


@app.command()
def fit(
    inputs: Inputs,
    k: Annotated[int, _option("-k", "--clusters", text="The number of code graphs.")],
    output: Annotated[Path, _option("-o", "--output", text="The run folder to write.")],
    seed: Annotated[int, _option(text="The same seed gives the same model.")] = 0,
    method: Annotated[Method, _option(text="auto chooses by the size of the job.")] = Method.auto,
    effort: Annotated[Effort, _option(text="How hard to search for mappings.")] = Effort.default,
    order: Annotated[int | None, _option(text="Pad all graphs to this many vertices.")] = None,
    aligned: Annotated[
        bool | None,
        _option(
            "--aligned/--no-aligned",
            text="Whether vertices correspond already.",
            show_default=False,
        ),
    ] = None,
    n_init: Annotated[
        int | None, _option(min=1, text="Starts; by default several for a small job.")
    ] = None,
    max_iter: Annotated[
        int | None, _option(min=1, text="The most iterations or minibatches.")
    ] = None,
    tol: Annotated[float | None, _option(text="Stop when a step changes less than this.")] = None,
    batch_size: Annotated[int | None, _option(min=1, text="Graphs in a minibatch.")] = None,
    dry_run: Annotated[
        bool, _option("--dry-run", text="Only estimate time, memory and disk.")
    ] = False,
    strict: Strict = False,
    keep_salts: KeepSalts = False,
    workers: Workers = None,
    cluster: Cluster = None,
    scheduler: Scheduler = None,
    dashboard: Dashboard = True,
    overwrite: Overwrite = False,
    quiet: Quiet = False,
) -> None:
    """Learn a codebook and label every graph."""
    check_output(output, inputs)
    from gq_dist.api.runs import Source, estimate_run, fit_run
    from gq_dist.cli import summaries
    from gq_dist.cli.console import resources_for, show
    from gq_dist.learn.settings import Settings

    choices: Any = method.value, effort.value
    settings = Settings(
        k, seed, choices[0], choices[1], order, aligned, n_init, max_iter, tol, batch_size
    )
    source = Source.of(inputs, strict, keep_salts)
    with resources_for(workers, cluster, scheduler, dashboard, quiet) as resources:
        if dry_run:
            estimate = estimate_run(resources, source, settings)
        else:
            fit_run(resources, source, settings, output, overwrite)
    if dry_run:
        show(estimate)
    else:
        left_out = summaries.left_out_of(source.corpus, inputs[0])
        show(summaries.of_path(output), left_out, summaries.after_fit(output))


@app.command()
def encode(
    run: Run,
    inputs: Inputs,
    output: Labels,
    screen: Annotated[bool, _option(text="--no-screen tries every code graph.")] = True,
    strict: Strict = False,
    workers: Workers = None,
    cluster: Cluster = None,
    scheduler: Scheduler = None,
    dashboard: Dashboard = True,
    overwrite: Overwrite = False,
    quiet: Quiet = False,
) -> None:
    """Label new graphs with a run's codebook."""
    check_output(output, [run, *inputs])
    from gq_dist.api.runs import Source, encode_to
    from gq_dist.cli import summaries
    from gq_dist.cli.console import resources_for, show
    from gq_dist.learn.model import Model

    model = Model.load(run)
    source = Source.of(inputs, strict, model.keep_salts)
    with resources_for(workers, cluster, scheduler, dashboard, quiet) as resources:
        report = encode_to(resources, model, source, output, screen, overwrite)
    show(report, summaries.left_out_of(source.corpus, inputs[0]))


@app.command()
def export(run: Run, output: Labels, overwrite: Overwrite = False) -> None:
    """Write the labels of the graphs that a run was fitted on."""
    check_output(output, [run])
    from gq_dist.api.exports import write_labels
    from gq_dist.cli import summaries
    from gq_dist.cli.console import show
    from gq_dist.learn.model import Model

    model = Model.load(run)
    report = f"{output} is already complete."
    if write_labels(model.labelling, output, model.fingerprint, overwrite):
        report = f"Wrote {len(model.labelling):,} labels to {output}."
    show(report, summaries.left_out_of(summaries.own_corpus(run), run))


def main() -> None:
    run_reporting(app)
