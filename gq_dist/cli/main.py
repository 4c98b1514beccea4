"""The `gq` command line."""

from importlib import import_module
from pkgutil import iter_modules
from typing import Annotated

import typer

import gq_dist
from gq_dist.cli import commands
from gq_dist.cli.failures import run_reporting
from gq_dist.cli.options import option

app = typer.Typer(
    help="k-means and vector quantization for attributed graphs.",
    epilog="To continue an interrupted command, run it again.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for found in iter_modules(commands.__path__):
    app.add_typer(import_module(f"{commands.__name__}.{found.name}").app)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"gq_dist {gq_dist.__version__}")
        raise typer.Exit


@app.callback()
def _gq(
    version: Annotated[
        bool, option("--version", text="Print the version.", callback=_show_version, is_eager=True)
    ] = False,
) -> None:
    pass


def main() -> None:
    run_reporting(app)
