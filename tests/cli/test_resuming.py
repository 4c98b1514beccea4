"""A job that is stopped goes on from its checkpoint, to the same bytes."""

import signal
from pathlib import Path

import pytest

from tests.cli.commands import (
    FITS,
    PATIENCE,
    failed,
    flip,
    gq,
    refused,
    snapshot,
    stamps,
    started,
    stop_at,
    wait_for,
)

WORK = "run/.gq-pending/work"
ENCODE = "encode lloyd some.zarr --no-screen"
LABELS = ".gq-pending/*/labels/0*.npz"


def test_ingest_killed():
    command, parts = "ingest many.smi -o run", f"{WORK}/part-*.npz"
    stop_at(command, parts)
    parsed = stamps(parts)
    refused("info run", 1, "incomplete", "again")
    Path("run/zarr.json").touch()  # holds up the very last step, so that the work can be seen
    failed(command, 1, "in the way")
    Path("run/zarr.json").unlink()
    assert parsed.items() <= stamps(parts).items()
    gq(command)
    assert snapshot("run") == snapshot("many.zarr")


def test_lloyd_killed_in_each_phase():
    command = f"fit some.zarr {FITS['lloyd']} -o run"
    stop_at(command, f"{WORK}/warm-up-0.npz")
    stop_at(command, f"{WORK}/mappings-1-000002-*")
    first_start = stamps(f"{WORK}/main-0.npz")
    assert "continuing after step" in stop_at(command, f"run/{LABELS}")[1]
    assert stamps(f"{WORK}/main-0.npz") == first_start
    labelled = stamps(f"run/{LABELS}")
    gq(command)
    assert labelled.items() <= stamps("run/labels/*").items()
    assert snapshot("run") == snapshot("lloyd")


def test_sgg_on_a_file_killed_with_its_cluster():
    command = f"fit some.smi {FITS['sgg']} -o run"
    stop_at(command, f"{WORK}/../files/corpus.zarr/.gq-pending/job.json")
    stop_at(f"{command} --workers 2", f"{WORK}/main-0.npz")
    corpus = stamps(f"{WORK}/../files/corpus.zarr/zarr.json")
    assert "SGG: continuing after step" in gq(command)
    assert stamps("run/corpus.zarr/zarr.json") == corpus
    assert snapshot("run/labels") == snapshot("sgg/labels")
    assert Path("run/model.npz").read_bytes() == Path("sgg/model.npz").read_bytes()


def test_encode_killed_while_it_replaces_a_file():
    command, labels = f"{ENCODE} -o new.csv", f".new.csv.gq-work/{LABELS}"
    Path("new.csv").write_text("older")
    stop_at(f"{command} --overwrite", labels)
    assert Path("new.csv").read_text() == "older"
    flip(stored := next(Path().glob(labels)))
    failed(command, 1, stored.name, "checkpoint")  # so it is read, and not computed again
    flip(stored)
    gq(command)
    assert Path("new.csv").read_bytes() == Path("some.csv").read_bytes()
    assert not [*Path().glob(".gq-*"), *Path().glob("*.gq-work")]


def test_a_signal_leaves_a_checkpoint_and_no_process():
    command = f"fit some.zarr {FITS['sgg']} -o run"
    for number, phase in (signal.SIGINT, "spares"), (signal.SIGTERM, "main"):
        ending = stop_at(f"{command} --workers 2 -q", f"{WORK}/{phase}-0.npz", number)
        assert ending == (1, "Interrupted. To continue, run the same command again.\n")
    assert "continuing after step" in gq(command)
    assert snapshot("run") == snapshot("sgg")


@pytest.mark.parametrize(
    ("command", "output", "sign"),
    [
        (f"fit some.zarr {FITS['sgg']}", "run", f"{WORK}/*.npz"),
        (ENCODE, "new.csv", f".new.csv.gq-work/{LABELS}"),
    ],
)
def test_a_second_job_is_refused(command, output, sign):
    with started(f"{command} -o {output}") as first:
        wait_for(first, sign)
        first.send_signal(signal.SIGSTOP)
        failed(f"{command} -o {output} --overwrite", 1, f"another job is writing {output};")
        first.send_signal(signal.SIGCONT)
        first.communicate(timeout=PATIENCE)
    assert first.returncode == 0
    if output == "run":
        assert snapshot("run") == snapshot("sgg")
    else:
        assert Path(output).read_bytes() == Path("some.csv").read_bytes()


@pytest.mark.parametrize(
    ("command", "other"),
    [
        ("ingest few.smi -o few.zarr", "ingest some.smi -o few.zarr"),
        ("fit few.zarr -k 3 -o small", "fit few.zarr -k 2 -o small"),
        (f"{ENCODE} -o some.csv", "encode small few.smi -o some.csv"),
    ],
)
def test_a_finished_job_does_nothing_and_another_needs_overwrite(command, other):
    before = stamps("*"), stamps("*/*")
    assert "already complete" in gq(command)
    assert (stamps("*"), stamps("*/*")) == before
    refused(other, 2, "--overwrite")
    assert "already complete" not in gq(f"{other} --overwrite")
