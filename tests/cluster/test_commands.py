"""Every command gives on a cluster, with its files in S3, what it gives on one machine's disk."""

import re
from pathlib import Path

import pytest
import zarr

from gq_dist.locations import zarr_store
from tests.cli.commands import gq
from tests.cli.conftest import write_smiles
from tests.cluster.jobs import made_once, model_of, shipped

COMPUTING = [  # @ is the folder or the bucket
    "ingest @some.smi -o @corpus.zarr",
    "ingest @more.smi -o @corpus.zarr --append",
    "fit @some.smi -k 3 --effort fast --dry-run -o @run",
    "fit @corpus.zarr -k 3 --effort fast -o @run",
    "export @run --runner-up -o @labels.zarr",
    "encode @run @more.smi -o @new.csv",
    "search @run @more.smi -n 2 -o @neighbours.csv",
    "pick @run -n 4 --have @more.smi -o @picks.smi",
    "sweep @some.smi -k 2,3 --repeats 2 --effort fast -o @sweep.csv",
    "distance @more.smi @corpus.zarr -o @distances.npy",
    "geodesic @more.smi --pair m0 m1 -o @path.graphml",
    "mean @some.smi --effort fast -o @mean.graphml",
    "score @run @more.smi",
    "audit @run --sample 10",
    "report @run -o @report.html",
]
PLAIN = [
    "decode @run -o @codes.graphml",
    "schema @run -o @schema.yaml",
    "info @corpus.zarr --verify",
]
SAME_WORDS = "score", "audit"
SAME_BYTES = re.findall(r"-o @(\w+\.(?:csv|smi|npy|graphml|yaml))", " ".join(COMPUTING + PLAIN))


def run_all(folder, options="", **environment):
    printed = ""
    for line in COMPUTING + PLAIN:
        more = f" -q {options}" * (line in COMPUTING)
        said = gq(line.replace("@", f"{str(folder).rstrip('/')}/") + more, **environment)
        printed += said * line.startswith(SAME_WORDS)
    return printed


@pytest.fixture(scope="module")
def on_disk():
    def make():
        write_smiles("some.smi", 80, seed=3)
        write_smiles("more.smi", 6, seed=4)
        Path("printed").write_text(run_all(Path.cwd()))

    return made_once("commands", make)


@pytest.fixture
def blind_workers(dask, tmp_path):
    """They see neither the driver's working folder nor its TMPDIR."""
    hiding = [
        "unshare",
        "--mount",
        "sh",
        "-c",
        f'mount -t tmpfs none {tmp_path}; cd /; exec "$@"',
        "-",
    ]
    address = dask("scheduler --host=127.0.0.1 --port=0")
    dask(f"worker {address} --host=127.0.0.1 --nthreads=1 --no-nanny", hiding)
    return f"--scheduler {address}"


@pytest.fixture
def slurm_workers(slurm):
    return f"--cluster {shipped('slurm', jobs=1, cores=1)}"


@pytest.mark.parametrize("workers", ["blind_workers", "slurm_workers"])
def test_the_results_are_the_same(on_disk, bucket, workers, request, tmp_path):
    for name in "some.smi", "more.smi":
        (bucket / name).write_bytes((on_disk / name).read_bytes())
    printed = run_all(bucket, request.getfixturevalue(workers), TMPDIR=str(tmp_path))

    assert printed == (on_disk / "printed").read_text()
    assert model_of(bucket / "run") == model_of(on_disk / "run")
    assert len(SAME_BYTES) == 9
    for name in SAME_BYTES:
        assert (bucket / name).read_bytes() == (on_disk / name).read_bytes(), name
    ours, theirs = (
        zarr.open_group(zarr_store(each / "labels.zarr"), mode="r") for each in (bucket, on_disk)
    )
    for column in "id", "cluster", "distance":
        assert ours[column][:].tolist() == theirs[column][:].tolist()
    assert "<svg" in (bucket / "report.html").read_text()
    assert not [name for name in bucket.fs.find(bucket.path) if "gq-work" in name]
    assert not list(tmp_path.glob(".gq-*"))


def test_workers_that_cannot_see_the_input_say_so(blind_workers):
    write_smiles("some.smi", 80, seed=3)
    *_, message = gq(f"fit some.smi -k 3 -o run {blind_workers}", 1).splitlines()
    assert message.startswith("Error: the worker on localhost cannot see ")
