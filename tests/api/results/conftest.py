import csv
import random
from dataclasses import dataclass
from pathlib import Path

import pytest

import gq_dist as gq
from tests.cli.conftest import _LINKS

NOTES = ["=1+1", "", "plain", "-1.5e-3", "a,b\nc"]


@dataclass
class Library:
    """Small molecules, many of them more than once, in memory and on disk."""

    batch: gq.GraphBatch
    corpus: gq.Corpus
    model: gq.GraphKMeans
    run: Path


@pytest.fixture(scope="package")
def library(tmp_path_factory):
    pytest.importorskip("rdkit")
    from gq_dist.api.resources import Resources
    from gq_dist.api.runs import fit_run
    from gq_dist.cli.reading import Reading
    from gq_dist.learn.settings import Settings

    folder, draw = tmp_path_factory.mktemp("library"), random.Random(0)
    with (folder / "all.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["smiles", "id", "cluster", "../note"])
        for n in range(900):
            chain = "".join(draw.choices(_LINKS, k=draw.randint(1, 4)))
            writer.writerow([f"C{chain}C", f"m{n}", f"theirs{n % 3}", NOTES[n % 5]])
    corpus = gq.ingest(folder / "all.csv", folder / "all.zarr")
    source = Reading().source([folder / "all.zarr"])
    fit_run(Resources(), source, Settings(8, 0, starts=1, max_iter=5), folder / "run", False)
    return Library(corpus[:], corpus, gq.load(folder / "run"), folder / "run")


@pytest.fixture
def small_partitions(monkeypatch):
    for module in "data", "farthest":
        monkeypatch.setattr(f"gq_dist.learn.{module}.PARTITION_CELLS", 600)
