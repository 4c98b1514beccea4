"""gq schema"""

from pathlib import Path
from typing import Annotated

import typer

from gq_dist.cli.console import show
from gq_dist.cli.options import Overwrite, path_argument, path_option
from gq_dist.cli.paths import check_output
from gq_dist.errors import InputError

app = typer.Typer()


@app.command()
def schema(
    path: Annotated[Path, path_argument("PATH", "A corpus or a run.")],
    output: Annotated[
        Path | None, path_option("-o", "--output", text="Write it here: .yaml or .json.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Print a schema as a file to edit and to give to --schema."""
    from gq_dist.api.request import stored_schema
    from gq_dist.graphs.schema_file import to_text
    from gq_dist.runtime.output import claim_file

    if (found := stored_schema(path)) is None:
        raise InputError(f"{path} is neither a corpus nor a run; gq ingest makes a corpus.")
    if output is None:
        show(to_text(found, as_json=False).rstrip())
        return
    check_output(output, [path])
    with claim_file(output, overwrite) as temporary:
        temporary.write_text(to_text(found, output.suffix.lower() == ".json"), "utf-8")
    show(f"Wrote the schema of {path} to {output}.")
