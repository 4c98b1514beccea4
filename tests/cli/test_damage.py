"""Damage gets one error that says what to do, and doing that repairs it."""

import shutil
from pathlib import Path

import pytest

from tests.cli.commands import FITS, failed, flip, gq, refused, snapshot, stop_at
from tests.runtime.faults import room_for

FIT = f"fit some.zarr {FITS['lloyd']} -o run"


@pytest.mark.parametrize("spoil", [flip, Path.unlink])
def test_a_damaged_corpus(spoil):
    spoil(next(Path("few.zarr/edges").glob("c*")))
    refused("fit few.zarr -k 2 -o run", 1, "few.zarr/edges", "--overwrite")
    refused("encode small few.zarr -o new.csv", 1, "few.zarr/edges", "--overwrite")
    refused("ingest few.smi -o few.zarr", 1, "few.zarr/edges", "--overwrite")


@pytest.mark.parametrize(
    ("spoil", "name", "command"),
    [
        (flip, "model.npz", "encode small few.zarr -o new.csv"),
        (flip, "labels/000000000000.npz", "export small -o new.zarr"),
        (Path.unlink, "labels/000000000000.npz", "info small --verify"),
    ],
)
def test_a_damaged_run(spoil, name, command):
    spoil(Path("small", name))
    refused(command, 1, name, "--overwrite")


def test_overwrite_repairs_a_run(prepared):
    flip("small/labels/000000000000.npz")
    refused("fit few.zarr -k 3 -o small", 1, "labels", "--overwrite")
    gq("fit few.zarr -k 3 -o small --overwrite")
    assert snapshot("small") == snapshot(prepared / "small")


def test_a_damaged_checkpoint_or_a_changed_corpus():
    work = Path("run/.gq-pending/work")
    stop_at(FIT, f"{work}/mappings-0-000001-*")
    shutil.rmtree("run/.gq-lock")
    mappings = list(work.glob("mappings-*"))
    for path in mappings:
        flip(path)
    failed(FIT, 1, "mappings-", "checkpoint", "--overwrite")
    flip(work / "main-0.npz")
    refused(FIT, 1, "main-0.npz", "checkpoint", "--overwrite")
    shutil.move("some.zarr", "original.zarr")
    shutil.copytree("few.zarr", "some.zarr")
    refused(FIT, 2, "unfinished", "input changed", "--overwrite")
    gq("fit some.zarr -k 2 -o run --overwrite")


@pytest.mark.parametrize(
    "command",
    [
        "ingest some.smi -o new.zarr",
        "fit few.zarr -k 3 -o new",
        "encode small some.zarr -o new.csv",
        "export lloyd -o new.parquet",
        "export lloyd -o new.zarr",
    ],
)
def test_a_full_disk(command):
    before = snapshot()
    with room_for(2000):
        failed(command, 1, "new", "File too large", "Make room", PYTHONDONTWRITEBYTECODE="1")
    assert before.items() <= snapshot().items()
    assert not any(Path().glob("new*/.gq-job.json"))
    assert not any(path.is_file() for path in Path().glob("new*"))
    gq(command)
