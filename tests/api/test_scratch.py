"""Temporary files go where the workers can see them."""

import tempfile
from pathlib import Path

import pytest

from gq_dist.api.resources import Resources
from gq_dist.errors import InputError
from gq_dist.locations import as_path, children

JOINED = {"scheduler": "tls://127.0.0.1:0"}


@pytest.fixture(autouse=True)
def _places(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "own"))
    Path("data").mkdir()
    Path("slurm.yaml").write_text("kind: slurm\nshared_folder: shared")
    Path("pods.yaml").write_text("kind: kubernetes\nimage: ours")


@pytest.mark.parametrize(
    ("where", "near", "parent"),
    [
        ({"workers": 2}, "data/a.smi", "own"),
        ({"cluster": "slurm.yaml"}, "data/a.smi", "shared"),
        ({"cluster": "pods.yaml"}, "memory://scratch/a.smi", "memory://scratch"),
        (JOINED, "data/a.smi", "data"),
        (JOINED, "/absent/a.smi", "."),
        (JOINED | {"work_dir": "memory://named"}, "data/a.smi", "memory://named"),
    ],
)
def test_the_place(where, near, parent):
    with Resources(**where).scratch(as_path(near)) as folder:
        assert folder.parent == as_path(parent).resolve()
        (folder / "file").write_text("text")
    assert folder not in children(folder.parent)


def test_a_place_that_cannot_be_written():
    with pytest.raises(InputError, match="--work-dir"), Resources(work_dir="pods.yaml/a").scratch():
        pass
