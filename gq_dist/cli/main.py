"""The `gq` command line."""

import gc
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

import gq_dist
from gq_dist.cli.failures import run_reporting
from gq_dist.cli.options import option

# In the order that a user needs them. Each is a module of `gq_dist.cli.commands`.
SECTIONS = {
    "Learn a codebook": ["ingest", "fit", "sweep"],
    "See what it found": ["info", "report", "export", "decode"],
    "Use it": ["encode", "search", "pick"],
    "Compare graphs, without a codebook": ["distance", "mean", "geodesic"],
    "Check a codebook": ["audit", "score"],
    "Prepare special input": ["schema", "structures"],
}
_ALLOCATIONS_BETWEEN_COLLECTIONS = 10_000
_NAMES = [name for names in SECTIONS.values() for name in names]


class _Commands(TyperGroup):
    """Imports only the command that is run, and lists them in sections."""

    def list_commands(self, ctx: Any) -> list[str]:
        return _NAMES

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        for name in [cmd_name] if cmd_name in _NAMES else _NAMES:  # all, to suggest a spelling
            module = import_module(f"gq_dist.cli.commands.{name}")
            self.commands.update(typer.main.get_group(_holding(module.app)).commands)
        return self.commands.get(cmd_name)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, _NAMES))
        for title, names in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl(
                    [(name.ljust(width), self.get_command(ctx, name).help) for name in names]
                )


def _holding(command: typer.Typer) -> typer.Typer:
    holder = typer.Typer(rich_markup_mode=None)
    holder.add_typer(command)
    return holder


app = typer.Typer(
    cls=_Commands,
    help="k-means and vector quantization for attributed graphs.",
    epilog="gq COMMAND --help lists its options. To continue an interrupted command, run it again.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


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
    # Imports make many objects that stay. Tracing them often, and at exit, slows a small job.
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    try:
        run_reporting(app)
    finally:
        gc.freeze()
