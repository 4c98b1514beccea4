"""The promises about outputs, on a real S3 server."""

import os
import signal
from pathlib import Path

import pyarrow.parquet
import pytest
import zarr

import gq_dist
from gq_dist.locations import file_system, local_copy, zarr_store
from tests.cli.commands import gq, started
from tests.cluster.jobs import (
    FIT,
    OPTIONS,
    K,
    braked,
    history_of,
    is_midway,
    model_of,
    output_of,
    shipped,
    wait_until,
)
from tests.runtime.processes import ROOT


def test_the_workflow_continues_a_killed_fit_and_stores_no_credential(local, bucket):
    source, run = bucket / "some [1].smi", bucket / "out" / "run"
    source.write_bytes((local / "some.smi").read_bytes())
    printed = gq(["ingest", str(source), "-o", f"{bucket}out/corpus.zarr"])
    fit = f"fit {bucket}out/corpus.zarr {FIT} -o {run}"
    with started(f"{fit} --workers 2 --no-dashboard", **braked(2)) as driver:
        wait_until(lambda: is_midway(run) or driver.poll())
        Path("brake").write_text("inf")
        assert "another job is writing" in gq(fit, 1)
        os.killpg(driver.pid, signal.SIGKILL)
    assert "incomplete" in gq(f"info {run}", 1)

    arguments = str(source), str(bucket / "out"), K, *OPTIONS.split()
    environment = os.environ | {"GQ_CLUSTER": shipped("local", workers=2)}
    printed += output_of("workflows/pipeline-s3.sh", *arguments, cwd=ROOT, env=environment)
    assert model_of(run) == model_of(local / "run")
    assert history_of(run)["attempts"][-1]["steps_before"] > 0
    with local_copy(bucket / "out" / "labels.parquet") as file:
        labels = pyarrow.parquet.read_table(file)["cluster"].to_pylist()
    assert labels == list(gq_dist.load(str(run)).labels_[:])

    system, name = file_system(bucket)
    stored = system.find(name)
    assert not [each for each in stored if ".gq-pending" in each or "-lock" in each]
    everything = b"".join([printed.encode(), *map(system.cat_file, stored)])
    for variable in "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY":
        assert os.environ[variable].encode() not in everything

    (run / "model.npz").write_bytes((run / "model.npz").read_bytes()[1:])
    assert "model.npz is damaged" in gq(f"info {run}", 1)


@pytest.mark.parametrize(
    ("environment", "status", "cause"),
    [
        ({"AWS_SECRET_ACCESS_KEY": "mistyped"}, 1, "Forbidden"),
        ({"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}, 1, "credentials"),
    ],
)
def test_bad_credentials_are_one_message(local, bucket, environment, status, cause):
    command = f"ingest {local}/some.smi -o {bucket}corpus.zarr -q"
    (message,) = gq(command, status, **environment).splitlines()
    assert cause in message and "object store" in message


def test_a_mistyped_bucket_is_not_created(local, bucket):
    mistyped = f"{str(bucket).rstrip('/')}x"
    assert f"cannot write {mistyped}" in gq(f"ingest {local}/some.smi -o {mistyped}/c.zarr -q", 2)
    assert not file_system(bucket)[0].exists(mistyped)


def test_the_other_commands_take_urls(local, bucket):
    (bucket / "more.smi").write_text("CCO ethanol\nc1ccccc1 benzene\n")
    for command in [
        f"ingest {local}/some.smi -o {bucket}c.zarr",
        f"ingest {bucket}more.smi -o {bucket}c.zarr --append",
        f"fit {bucket}more.smi -k 2 -o {bucket}run",
        f"export {bucket}run -o {bucket}labels.zarr",
        f"decode {bucket}run -o {bucket}codes.graphml",
    ]:
        gq(command)
    assert "3,002 graphs" in gq(f"info {bucket}c.zarr --verify")
    assert "benzene" in gq(f"search {bucket}run {bucket}more.smi")
    labels = zarr.open_group(zarr_store(bucket / "labels.zarr"), mode="r")
    assert labels["id"][:].tolist() == ["ethanol", "benzene"]
    assert "<graphml" in (bucket / "codes.graphml").read_text()
