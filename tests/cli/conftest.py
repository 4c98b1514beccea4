import random
import shutil
from contextlib import chdir
from pathlib import Path

import pytest

from tests.cli.commands import FITS, gq

_LINKS = ["C", "CC", "N", "O", "S", "C(=O)", "C(C)", "C(F)", "C=C", "c1ccc(cc1)", "C1CCN(CC1)"]


def write_smiles(path, count, seed):
    draw = random.Random(seed)
    chains = ("".join(draw.choices(_LINKS, k=draw.randint(1, 5))) for _ in range(count))
    Path(path).write_text("".join(f"C{chain}C m{n}\n" for n, chain in enumerate(chains)))


@pytest.fixture(scope="session")
def prepared(tmp_path_factory):
    """Inputs, and the outputs of jobs that nothing disturbed."""
    pytest.importorskip("rdkit")
    folder = tmp_path_factory.mktemp("prepared")
    with chdir(folder):
        write_smiles("few.smi", 60, seed=0)
        write_smiles("some.smi", 3000, seed=1)  # enough for a screen, and several partitions
        write_smiles("many.smi", 12_000, seed=2)  # two pieces to parse
        for name in "few", "some", "many":
            gq(f"ingest {name}.smi -o {name}.zarr")
        gq("fit few.zarr -k 3 -o small")
        for method, options in FITS.items():
            gq(f"fit some.zarr {options} -o {method}")
        gq("encode lloyd some.zarr --no-screen -o some.csv")
    return folder


@pytest.fixture(autouse=True)
def _in_a_copy(prepared, tmp_path, monkeypatch):
    shutil.copytree(prepared, tmp_path / "copy")
    monkeypatch.chdir(tmp_path / "copy")
