"""Outputs that are whole or say that they are not.

A job writes inside a hidden folder of its output, and `finish` moves the result into place, so
an older output stays readable until its replacement is complete.

    .gq-job.json            the job that finished and the names it wrote; written last
    .gq-lock/               the claim of a live job
    .gq-pending/job.json    the job under way
    .gq-pending/files/      what it has written
    .gq-pending/work/       its scratch space
"""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gq_dist.errors import DamagedError, GQError, InputError
from gq_dist.locations import (
    as_path,
    children,
    copy_within_store,
    is_remote,
    make_folder,
    occupied,
    remove,
    writable,
)
from gq_dist.runtime import storage
from gq_dist.runtime.lock import confirm_claims, exclusive
from gq_dist.runtime.queues.system import batch_job, was_requeued
from gq_dist.runtime.storage import StrPath

Job = Mapping[str, Any]  # JSON values; "kind" names the output, for example "corpus" or "run"
_Record = dict[str, Any]

_FORMAT = "gq_dist job record"
_VERSION = 1
_HIDDEN = ".gq-"
_RECORD = ".gq-job.json"
_LOCK = ".gq-lock"
_PENDING = ".gq-pending"
_PENDING_RECORD = f"{_PENDING}/job.json"
_FILES = f"{_PENDING}/files"
_WORK = f"{_PENDING}/work"


@dataclass
class Output:
    """A claimed output folder."""

    destination: Path
    job: Job
    finished: bool = False  # the job is complete, and there is nothing left to do
    resumed: bool = False  # `path` and `work` hold what an interrupted attempt left
    marks: dict[str, str] = field(default_factory=dict)  # recorded beside the job

    @property
    def path(self) -> Path:
        """Where the files are: a staging folder until `finish`, and then the destination."""
        return self.destination if self.finished else self.destination / _FILES

    @property
    def work(self) -> Path:
        """Scratch space that outlasts interruptions, until `finish`."""
        return self.destination / _WORK

    def finish(self) -> None:
        """Flush the files to the disk, move them into place and mark the output complete."""
        if self.finished:
            return
        if not is_remote(self.path):
            _flush_tree(self.path)
        names = [entry.name for entry in children(self.path) if not _is_temporary(entry)]
        replaces = _replaced_names(self.destination, names)
        _write_record(
            self.destination / _PENDING_RECORD,
            self.job,
            names=names,
            replaces=replaces,
            **self.marks,
        )
        _install(self.destination)
        self.finished = True

    def discard(self) -> None:
        """Remove what this job has written, which leaves an older output as it was."""
        _discard_pending(self.destination)


@contextmanager
def claim_output(path: StrPath, job: Job, overwrite: bool) -> Iterator[Output]:
    """Claim a folder for `job`: start it, continue it, or find that it has finished.

    An `InputError` in the block removes what a fresh job wrote. It spares a resumed job, since a
    typing mistake in the second command must not cost the work of the first.
    """
    folder = writable(path)
    output = Output(folder, json.loads(json.dumps(dict(job))))  # as it will be read back
    _refuse_foreign(folder, path)
    overwrite = overwrite and not _overwritten_before_requeue(output)
    output.marks = {"overwritten_by": batch} if overwrite and (batch := batch_job()) else {}
    if not overwrite and not occupied(folder / _PENDING) and _has_finished(output):
        output.finished = True  # found without the lock, so the folder may be read-only
        yield output
        return
    with exclusive(folder / _LOCK, as_path(path)), storage.naming_errors(path, folder / _FILES):
        _open_claim(output, overwrite, path)
        try:
            yield output
        except InputError:
            if not (output.resumed or output.finished):
                _discard_pending(folder)
            raise
        except BaseException:
            # With nothing to resume, a record would only make the next job ask for --overwrite.
            if not output.finished and not _has_progress(output):
                _discard_pending(folder)
            raise


@contextmanager
def claim_file(path: StrPath, overwrite: bool) -> Iterator[Path]:
    """Give a local temporary file to write, which becomes `path` if the block succeeds.

    A lone file has nowhere to record its job, so its bytes are the record: an existing file with
    the same bytes is left as it is, and one with other bytes needs `overwrite`.
    """
    if as_path(path).exists() and not as_path(path).is_file():
        raise InputError(f"{path} exists and is not a regular file; choose another output")
    target = writable(path)
    # Fixed names, so that the next job clears up after a killed one.
    stem = _HIDDEN + hashlib.sha256(os.fsencode(target.name)).hexdigest()[:16]
    with (
        exclusive(target.with_name(f"{stem}-lock"), as_path(path)),
        storage.stand_in(target, f"{stem}-partial{target.suffix}") as temporary,
    ):
        temporary.unlink(missing_ok=True)
        yield temporary
        if overwrite or not target.exists():
            storage.publish(temporary, target)
        elif storage.file_digest(temporary) != storage.file_digest(target):
            raise InputError(f"{path} exists with other content; add --overwrite to replace it")


def holding(path: StrPath) -> AbstractContextManager[None]:
    """Keep other jobs out of a finished output while the block adds to it."""
    return exclusive(writable(path) / _LOCK, as_path(path))


def output_kind(path: StrPath) -> str | None:
    """The kind of output at `path`, finished or not; None if gq did not write it."""
    record = _read_record(as_path(path) / _RECORD) or _read_record(as_path(path) / _PENDING_RECORD)
    return record["job"].get("kind") if record else None


def require_finished(path: StrPath, kind: str) -> Job:
    """Check that `path` is a complete output of this kind, and return the job that wrote it."""
    if not as_path(path).exists():
        raise InputError(f"{path} does not exist")
    found = output_kind(path)
    if found is not None and found != kind:
        raise InputError(f"{path} is not a {kind}, but a {found}")
    if record := _read_record(as_path(path) / _RECORD):
        return record["job"]
    if _has_bookkeeping(as_path(path)):
        raise DamagedError(f"{path} is incomplete, run the same command again to finish it")
    raise InputError(f"{path} is not a {kind} that gq wrote: it has no {_RECORD}")


def _open_claim(output: Output, overwrite: bool, shown: StrPath) -> None:
    folder = output.destination
    try:
        _install(folder)
        pending = _read_record(folder / _PENDING_RECORD)
    except DamagedError:
        if not overwrite:
            raise
        pending = None
    if not overwrite:
        if _has_finished(output):
            output.finished = True
            if not pending:
                _discard_pending(folder)
            return
        if pending and pending["job"] == output.job:
            output.resumed, output.marks = True, _marks(pending)
        elif other := pending or _read_record(folder / _RECORD):
            state = "an unfinished" if pending else "the output of a"
            differences = "; ".join(_differences(other["job"], output.job))
            raise InputError(
                f"{shown} holds {state} different job ({differences}); "
                "add --overwrite to replace it, or choose another output"
            )
    if not output.resumed:
        _discard_pending(folder)
    make_folder(output.path)
    make_folder(output.work)
    _write_record(folder / _PENDING_RECORD, output.job, **output.marks)


def _overwritten_before_requeue(output: Output) -> bool:
    """A requeued job repeats its commands, and with --overwrite it would never get further."""
    if was_requeued():
        with suppress(DamagedError):
            folder = output.destination
            if record := _read_record(folder / _PENDING_RECORD) or _read_record(folder / _RECORD):
                return (record.get("overwritten_by"), record["job"]) == (batch_job(), output.job)
    return False


def _install(folder: Path) -> None:
    """Move a complete pending job, if any, into place. Safe to repeat after a kill at any point."""
    pending = _read_record(folder / _PENDING_RECORD)
    if not pending or "names" not in pending:
        return
    remove(folder / _RECORD)
    storage.sync(folder)
    names, replaces = set(pending["names"]), set(pending["replaces"])
    for old in children(folder):
        # What is staged on a disk is moved, and so tells which names are in place already.
        is_due = old.name in names and (is_remote(folder) or (folder / _FILES / old.name).exists())
        if is_due or old.name in replaces - names:
            remove(old)
    if is_remote(folder):  # a move would go file by file, and could not be repeated
        copy_within_store(folder / _FILES, folder)
    else:
        for staged in children(folder / _FILES):
            if staged.name in names:
                staged.rename(folder / staged.name)
    storage.sync(folder)
    _write_record(folder / _RECORD, pending["job"], names=pending["names"], **_marks(pending))
    _discard_pending(folder)


def _replaced_names(folder: Path, names: list[str]) -> list[str]:
    """What the older output wrote. Files that the user put beside it are not ours to remove."""
    try:
        old = _read_record(folder / _RECORD)
    except DamagedError:
        return names
    replaces = old["names"] if old else []
    for entry in children(folder):
        if entry.name in names and entry.name not in replaces and occupied(entry):
            raise GQError(f"{entry} is in the way; move it and run the command again")
    return replaces


def _has_finished(output: Output) -> bool:
    try:
        record = _read_record(output.destination / _RECORD)
    except DamagedError as error:
        raise DamagedError(f"{error}; add --overwrite to start afresh") from None
    return record is not None and record["job"] == output.job


def _has_progress(output: Output) -> bool:
    installing = "names" in (_read_record(output.destination / _PENDING_RECORD) or {})
    return installing or any(map(occupied, children(output.path) + children(output.work)))


def _has_bookkeeping(folder: Path) -> bool:
    return (folder / _RECORD).exists() or occupied(folder / _PENDING)


def _refuse_foreign(folder: Path, shown: StrPath) -> None:
    if not folder.exists() or _has_bookkeeping(folder):
        return
    if not folder.is_dir() or any(e.name != _LOCK and occupied(e) for e in children(folder)):
        raise InputError(
            f"{shown} exists and is not a folder that gq wrote, so even --overwrite will not "
            "replace it; move it, or choose another output"
        )


def _differences(old: Job, new: Job, prefix: str = "") -> Iterator[str]:
    if old.get("kind") != new.get("kind"):
        yield f"a {old.get('kind')}, not a {new.get('kind')}"
        return
    for key in {**old, **new}:
        before, now = old.get(key), new.get(key)
        if isinstance(before, dict) and isinstance(now, dict):
            yield from _differences(before, now, f"{prefix}{key}.")
        elif before != now:
            change = f"was {json.dumps(before)}, now {json.dumps(now)}"
            yield f"{prefix}{key} {change if len(change) <= 60 else 'changed'}"


def _read_record(path: Path) -> _Record | None:
    if not path.exists():
        return None
    record = storage.read_json(path)
    storage.check_format(record, _FORMAT, _VERSION, path)
    # These names get deleted, and the folder may have come from someone else.
    for name in record.get("names", []) + record.get("replaces", []):
        if name in ("", "..") or Path(name).name != name:
            raise DamagedError(f"{path} is damaged: it lists {name!r}")
    return record


def _marks(record: _Record) -> dict[str, str]:
    return {name: record[name] for name in ["overwritten_by"] if name in record}


def _write_record(path: Path, job: Job, **more: Any) -> None:
    storage.write_json(path, {"format": _FORMAT, "version": _VERSION, "job": job, **more})


def _flush_tree(folder: Path) -> None:
    for entry in folder.iterdir():
        if _is_temporary(entry):
            remove(entry)
        elif entry.is_dir():
            _flush_tree(entry)
        else:
            storage.sync(entry)
    storage.sync(folder)


def _discard_pending(folder: Path) -> None:
    confirm_claims()
    remove(folder / _PENDING_RECORD)  # first, so that a half-removed job is never resumed
    remove(folder / _PENDING)
    for leftover in filter(_is_temporary, children(folder)):
        if leftover.suffix == ".json":
            remove(leftover)


def _is_temporary(entry: Path) -> bool:
    """Whether a killed writer left it."""
    return entry.name.startswith(storage.TEMPORARY_PREFIX)
