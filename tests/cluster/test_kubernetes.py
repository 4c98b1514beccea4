"""No Kubernetes runs here. The manifests meet the operator's schemas, and their commands work."""

import json
import os
import sys
from dataclasses import replace
from importlib.metadata import distribution
from pathlib import Path

import jsonschema
import psutil
import pytest
import yaml

from gq_dist.runtime.cluster_file import read_cluster_file
from gq_dist.runtime.kubernetes import manifests
from gq_dist.runtime.nodes.keys import Invitation, Keys
from tests.cli.commands import gq
from tests.cluster.jobs import FIT, model_of, shipped, wait_until
from tests.runtime.processes import ROOT

CRD = "dask_kubernetes/operator/deployment/helm/dask-kubernetes-operator/crds/{}.yaml"


def strict(schema):
    """Kubernetes drops unknown fields, where JSON Schema would let them pass."""
    if not isinstance(schema, dict):
        return schema
    closed = {"additionalProperties": False} if "properties" in schema else {}
    if schema.get("x-kubernetes-int-or-string"):
        return {"type": ["integer", "string"]}
    return closed | {key: strict(value) for key, value in schema.items()}


def validate(manifest):
    file = distribution("dask-kubernetes").locate_file(CRD.format(manifest["kind"].lower()))
    crd = yaml.load(file.read_text(), yaml.CSafeLoader)["spec"]
    (version,) = crd["versions"]
    assert manifest["apiVersion"] == f"{crd['group']}/{version['name']}"
    assert manifest["kind"] == crd["names"]["kind"]
    schema = strict(version["schema"]["openAPIV3Schema"]["properties"]["spec"])
    jsonschema.Draft4Validator(schema).validate(manifest["spec"])


def test_the_job_and_the_cluster_made_of_it_meet_the_operator_s_schemas():
    from dask_kubernetes.operator.controller.controller import build_cluster_spec

    plain = read_cluster_file(ROOT / "cluster_configs" / "kubernetes.yaml")
    for settings in plain, replace(plain, secrets=["s3"], volumes={"a": "/a"}, service_account="b"):
        validate(job := manifests.dask_job("gq-1", settings))
        cluster = job["spec"]["cluster"]["spec"]
        validate(build_cluster_spec("gq-1", cluster["worker"], cluster["scheduler"], {}, {}))
    job["spec"]["job"]["spec"]["containers"][0]["comand"] = []
    with pytest.raises(jsonschema.ValidationError, match="comand"):
        validate(job)


def test_the_secret_survives_the_api_s_own_model():
    from kubernetes.client import ApiClient, V1OwnerReference, V1Secret

    secret = manifests.secret("gq-1", Invitation("tls://a:1", Keys.new(), "build", 1), "a-uid")
    assert ApiClient().sanitize_for_serialization(V1Secret.from_dict(secret)) == secret
    assert V1OwnerReference.from_dict(secret["metadata"]["ownerReferences"][0]).uid == "a-uid"


def test_the_pods_commands_finish_a_fit_and_the_runner_then_ends(local, tmp_path):
    kubectl = tmp_path / "kubectl"
    kubectl.write_text(
        f'#!/bin/sh\nexec {sys.executable} -P {Path(__file__).parent}/kubectl.py "$@"'
    )
    kubectl.chmod(0o755)
    config = shipped("kubernetes", pods=1, cores=2)
    command = f"fit {local}/corpus.zarr {FIT} -o run --cluster {config}"
    printed = gq(command, PATH=f"{tmp_path}:{os.environ['PATH']}")
    assert model_of("run") == model_of(local / "run")
    assert "Dashboard: http://127.0.0.1:8787/" in printed
    name = json.loads(Path("DaskJob.json").read_text())["metadata"]["name"]
    assert json.loads(Path("delete.json").read_text())[:2] == ["daskjob", name]
    assert "PRIVATE KEY" not in printed + Path("DaskJob.json").read_text()

    runner, *others = (pod["pid"] for pod in json.loads(Path("pods.json").read_text()))
    wait_until(lambda: not psutil.pid_exists(runner))
    assert "Traceback" not in Path("runner.log").read_text()
    psutil.Process(others[0]).kill()  # the scheduler, without which the workers end
    wait_until(lambda: not any(map(psutil.pid_exists, others)))
