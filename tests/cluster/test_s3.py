"""The promises about outputs, on a real S3 server."""

import os
import signal
from subprocess import STDOUT

import pyarrow.parquet
import pytest

import gq_dist
from gq_dist.locations import file_system, local_copy
from tests.cli.commands import gq, started
from tests.cluster.jobs import (
    FIT,
    OPTIONS,
    K,
    braked,
    is_held,
    model_of,
    output_of,
    shipped,
    wait_until,
)
from tests.runtime.processes import ROOT


def stamps_in(bucket):
    system, name = file_system(bucket)
    return {file: facts["LastModified"] for file, facts in system.find(name, detail=True).items()}


def test_the_workflow_continues_a_killed_fit_and_stores_no_credential(local, bucket):
    source, run = bucket / "some [1].smi", bucket / "out" / "run"
    source.write_bytes((local / "some.smi").read_bytes())
    printed = gq(["ingest", str(source), "-o", f"{bucket}out/corpus.zarr"])
    fit = f"fit {bucket}out/corpus.zarr {FIT} -o {run}"
    with started(f"{fit} --workers 2 --no-dashboard", **braked(2)) as driver:
        wait_until(lambda: is_held() or driver.poll())
        assert "another job is writing" in gq(fit, 1)
        os.killpg(driver.pid, signal.SIGKILL)
    assert "incomplete" in gq(f"info {run}", 1)

    pipeline = "workflows/pipeline-s3.sh", str(source), str(bucket / "out"), K, *OPTIONS.split()
    environment = os.environ | {"GQ_CLUSTER": shipped("local", workers=2)}
    printed += output_of(*pipeline, cwd=ROOT, env=environment, stderr=STDOUT)
    assert model_of(run) == model_of(local / "run")
    assert "Lloyd: continuing after step 2." in printed
    before = stamps_in(bucket)
    again = output_of(*pipeline, cwd=ROOT, env=environment, stderr=STDOUT)
    assert again.count("is already complete") == 3 and stamps_in(bucket) == before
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
