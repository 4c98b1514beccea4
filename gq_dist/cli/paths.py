"""Checks where a command is to write, before it does any work."""

from collections.abc import Sequence
from pathlib import Path

from gq_dist.errors import InputError
from gq_dist.locations import is_remote, resolved, writable


def check_output(output: Path, inputs: Sequence[Path]) -> None:
    if not is_remote(output) and not output.parent.is_dir():
        raise InputError(f"Cannot write {output}: there is no folder {output.parent}.")
    target = writable(output)
    for path in inputs:
        # A job replaces the folders that gq wrote inside its output, and spares the user's files.
        inside = target in resolved(path).parents and (path / ".gq-job.json").exists()
        if inside or target == resolved(path):
            raise InputError(
                f"Writing {output} would replace the input {path}; choose another output."
            )
