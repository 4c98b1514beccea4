"""Claims a table, or another lone file, for a job that can then be continued or found finished.

A folder records its own job. A lone file cannot, so two hidden names stand beside it:

    .NAME.gq-work/        the claim and the checkpoint, while the job is unfinished
    .NAME.gq-job.json     the job that wrote the file, and the file's digest
"""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from gq_dist.api.exports import Columns, check_suffix, is_folder, write_table
from gq_dist.errors import DamagedError, GQError, InputError
from gq_dist.locations import is_remote, occupied, stamp
from gq_dist.runtime.output import Job, Output, claim_file, claim_output
from gq_dist.runtime.storage import file_digest, read_json, write_json

KIND = "table"
VERSION = 1  # of the checkpoints of labels, picks and sweeps, and of the record of a lone file
Writer = Callable[[Path], object]  # writes the content to the path that it is given


class Table(NamedTuple):
    """Work that remains to be done for a table."""

    work: Path
    resumed: bool
    replacing: bool  # this attempt, or the one that it continues, may replace older files
    finish: Callable[[Writer], None]


def claim_table(path: Path, job: Job, overwrite: bool) -> AbstractContextManager[Table | None]:
    """Gives None if the table is complete already."""
    job = json.loads(json.dumps({**job, "version": VERSION}))  # as it will be read back
    return (_claim_folder if is_folder(path) else _claim_lone_file)(path, job, overwrite)


def save_table(blocks: Callable[[], Iterable[Columns]], path: Path, overwrite: bool) -> bool:
    """For rows that are quick to make, and need no checkpoint. False if `path` has them already."""
    check_suffix(path)
    if not is_folder(path):
        before = stamp(path)
        with claim_file(path, overwrite) as temporary:
            write_table(blocks(), path, temporary)
        return stamp(path) != before
    digest = hashlib.sha256()
    for block in blocks():
        digest.update(json.dumps({name: each.tolist() for name, each in block.items()}).encode())
    with claim_output(path, {"kind": KIND, "rows": digest.hexdigest()}, overwrite) as output:
        if output.finished:
            return False
        try:
            write_table(blocks(), path, output.path)
        except BaseException:
            output.discard()  # the next attempt could reuse none of it
            raise
        output.finish()
    return True


@contextmanager
def _claim_folder(path: Path, job: Job, overwrite: bool) -> Iterator[Table | None]:
    def finish(write: Writer) -> None:
        write(output.path)
        output.finish()

    with claim_output(path, job, overwrite) as output:
        if output.finished:
            yield None
        else:
            yield Table(output.work, output.resumed, _may_replace(output, overwrite), finish)


@contextmanager
def _claim_lone_file(path: Path, job: Job, overwrite: bool) -> Iterator[Table | None]:
    work, receipt = (path.with_name(f".{path.name}.gq-{end}") for end in ("work", "job.json"))

    def is_complete() -> bool:
        with suppress(DamagedError):
            return path.is_file() and read_json(receipt) == [job, file_digest(path)]
        return False

    def finish(write: Writer) -> None:
        with claim_file(path, replacing) as temporary:
            write(temporary)
            write_json(receipt, [job, file_digest(temporary)])  # first, so the file never lacks it

    if path.exists() and not path.is_file():
        raise InputError(f"{path} exists and is not a regular file; choose another output")
    if not overwrite and not occupied(work) and is_complete():
        yield None
        return
    try:
        with _naming(path, work), claim_output(work, job, overwrite) as output:
            replacing = _may_replace(output, overwrite)
            if not replacing and is_complete():
                yield None
            elif not replacing and path.exists():
                output.discard()
                raise InputError(
                    f"{path} exists and is not this job's output; add --overwrite to replace it"
                )
            else:
                yield Table(output.work, output.resumed, replacing, finish)
            output.discard()
    finally:
        if not is_remote(work):
            with suppress(OSError):
                work.rmdir()


def _may_replace(output: Output, overwrite: bool) -> bool:
    """--overwrite starts afresh, so the attempt that continues without it inherits its leave."""
    marker = output.work / "overwrite"
    if overwrite:
        marker.touch()
    return marker.exists()


@contextmanager
def _naming(path: Path, work: Path) -> Iterator[None]:
    """The user asked for `path`, and has never heard of `work`."""
    try:
        yield
    except GQError as error:
        if not isinstance(error, DamagedError):
            error.args = (str(error).replace(str(work), str(path)),)
        raise
    except OSError as error:
        if error.filename == str(work):
            error.filename = str(path)
        raise
