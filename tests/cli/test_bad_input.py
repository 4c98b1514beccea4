"""Bad input gets one message that names the cause, and leaves no output."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from tests.cli.commands import gq, refused


@pytest.fixture(autouse=True)
def _bad_files(_in_a_copy):
    Path("broken.smi").write_text("CCO a\nC1CC b\nCCN c\n")
    random = np.random.default_rng(0)
    atlas = random.random((8, 8)) + 0.01 * random.random((12, 8, 8))
    np.save("atlas.npy", atlas)
    atlas[3, 1, 2] = np.nan
    np.save("nan.npy", atlas)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("ingest absent.smi -o new.zarr", "absent.smi does not exist"),
        ("ingest broken.smi -o new.zarr --strict", "line 2"),
        ("encode small broken.smi -o new.csv --strict", "line 2"),
        ("fit nan.npy -k 2 -o run --strict", "NaN"),
        ("fit few.smi -k 61 -o run", "61 clusters from 60"),
        ("fit few.zarr -k 0 -o run", "number of clusters"),
        ("fit few.zarr -k 2 --order 3 -o run", "order"),
        ("encode small few.zarr -o new.xlsx", ".csv, .parquet or .zarr"),
        ("fit few.zarr -k 2 -o absent/run", "no folder absent"),
        ("fit small -k 2 -o run", "small is a run"),
        ("ingest small -o new.zarr", "small is a run"),
        ("export few.zarr -o new.csv", "not a run, but a corpus"),
        ("encode small atlas.npy -o new.csv", "element"),
        ("fit atlas.npy -k 2 -o run", "--aligned"),
        ("encode small few.zarr -o few.zarr --overwrite", "replace the input"),
        ("encode small some.csv -o some.csv --overwrite", "replace the input"),
    ],
)
def test_is_refused(command, cause):
    refused(command, 2, cause)


@pytest.mark.parametrize("command", ["fit few.zarr -k 2", "encode small few.zarr"])
def test_a_read_only_folder(command):
    prefix = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    if prefix and not shutil.which("setpriv"):
        pytest.skip("root may write anywhere")
    Path("locked").mkdir(0o555)
    refused(f"{command} -o locked/new.csv", 2, "cannot write locked/new.csv", prefix=prefix)


def test_strict_also_holds_for_a_finished_fit():
    assert "1 record could not be read" in gq("fit broken.smi -k 2 -o run")
    refused("fit broken.smi -k 2 -o run --strict", 2, "line 2")
    refused("fit run/corpus.zarr -k 1 -o run --overwrite", 2, "replace the input")
