"""Runs the real `gq`, and reads and spoils what it writes."""

import csv
import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from tests.runtime.processes import has_ended, wait_until

GQ = str(Path(sys.executable).with_name("gq"))
PATIENCE = 300  # seconds; enough to compile every kernel
FITS = {
    "lloyd": "-k 9 --effort fast --method lloyd --n-init 2 --max-iter 4",
    "sgg": "-k 9 --effort fast --method sgg --n-init 1 --max-iter 20",
}


@contextmanager
def started(command, prefix=(), **environment):
    """`gq command` in a process group of its own. A text is split at spaces."""
    with subprocess.Popen(
        [*prefix, GQ, *(command.split() if isinstance(command, str) else command)],
        env=os.environ | environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def gq(command, status=0, **options):
    """All that a command printed, which must end with `status`."""
    with started(command, **options) as process:
        output, errors = process.communicate(timeout=PATIENCE)
    assert process.returncode == status, errors
    assert "Traceback" not in errors
    return errors + output


def refused(command, status, *words, **options):
    """The command must fail with one line that holds these words, and change no file."""
    before = snapshot()
    failed(command, status, *words, **options)
    assert snapshot() == before


def failed(command, status, *words, **options):
    quiet = " -q" if command.startswith(("ingest", "fit", "encode")) else ""
    (message,) = gq(command + quiet, status, **options).splitlines()
    assert message.startswith("Error: ")
    for word in words:
        assert word in message


def wait_for(process, pattern):
    """Until a file that matches `pattern` appears."""

    def appeared():
        assert process.poll() is None, f"ended before {pattern}: {process.stderr.read()}"
        with suppress(FileNotFoundError):
            return any(Path().glob(pattern))

    wait_until(appeared)


def stop_at(command, pattern, number=signal.SIGKILL):
    """Signal the group when `pattern` appears; returns the exit status and the messages."""
    with started(command) as process:
        wait_for(process, pattern)
        family = psutil.Process(process.pid).children(recursive=True)
        os.killpg(process.pid, number)
        process.wait(PATIENCE)
        if number == signal.SIGKILL:
            wait_until(lambda: all(map(has_ended, family)))
        assert all(map(has_ended, family))
        return process.returncode, process.stderr.read()


def snapshot(folder="."):
    """The content of each file, and None for each folder."""
    return {
        str(path.relative_to(folder)): _content(path) if path.is_file() else None
        for path in Path(folder).rglob("*")
    }


def _content(file):
    """A run also notes where its corpus was, and when its steps were taken."""
    if file.name == "corpus.json":
        return json.loads(file.read_text())["content"]["fingerprint"]
    if file.name == "history.json":
        return json.loads(file.read_text())["content"]["settings"]
    return file.read_bytes()


def stamps(pattern):
    """For each file's name, what changes if it is written again but not if it is moved."""
    found = {path.name: path.stat() for path in Path().glob(pattern)}
    assert found
    return {name: (status.st_ino, status.st_mtime_ns) for name, status in found.items()}


def flip(path):
    content = bytearray(Path(path).read_bytes())
    content[len(content) // 2] ^= 4
    Path(path).write_bytes(content)


def rows(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))[1:]
