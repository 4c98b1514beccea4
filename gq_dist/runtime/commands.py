"""Running other programs: a batch system's commands, and kubectl."""

import shlex
import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

from gq_dist.errors import GQError

_PATIENCE_SECONDS = 120
# Runs the last line that it was sent, once it is told to or once nobody can tell it any more.
_JANITOR = """
trap '' HUP INT TERM
while IFS= read -r line && [ -n "$line" ]; do last=$line; done
eval "$last"
"""


class CommandError(GQError):
    """Another program is missing, failed or did not answer."""


def output_of(
    command: Sequence[str],
    given: str = "",
    environment: Mapping[str, str] | None = None,
    folder: str | None = None,
) -> str:
    try:
        done = subprocess.run(
            command,
            input=given,
            env=environment,
            cwd=folder,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_PATIENCE_SECONDS,
            start_new_session=True,  # or Ctrl-C could lose the id of a job just submitted
        )
    except OSError as error:
        raise CommandError(f"cannot run {command[0]}: {error.strerror}") from None
    except subprocess.TimeoutExpired:
        raise CommandError(f"{command[0]} did not answer in {_PATIENCE_SECONDS} s") from None
    if done.returncode:
        raise CommandError(f"{command[0]} failed: {' '.join(done.stderr.split())}")
    return done.stdout


@contextmanager
def janitor(environment: Mapping[str, str] | None = None) -> Iterator[Callable[..., None]]:
    """Gives a function that sets the commands to run when the block ends, or this process dies."""
    process = subprocess.Popen(
        ["/bin/sh", "-c", _JANITOR],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=environment,
        text=True,
        start_new_session=True,
    )

    def at_the_end(*commands: Sequence[str]) -> None:
        print("; ".join(map(shlex.join, commands)), file=process.stdin, flush=True)

    try:
        yield at_the_end
    finally:
        with suppress(subprocess.TimeoutExpired):  # it goes on without us
            process.communicate("\n", timeout=_PATIENCE_SECONDS)
