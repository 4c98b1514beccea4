"""Stands in for kubectl, the API server and the kubelet: it runs each pod's command as a process.

The operator's own code makes the pods of the DaskJob. State is in the working folder.
"""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

POD_IP = "127.0.0.3"


def create():
    manifest = json.load(sys.stdin)
    Path(f"{manifest['kind']}.json").write_text(json.dumps(manifest))
    print("a-uid", end="")
    if manifest["kind"] == "Secret":  # the pods were waiting for it
        ((file, text),) = manifest["stringData"].items()
        name = manifest["metadata"]["name"]
        Path(file).write_text(text.replace(f"//{service_name(name)}:", f"//{POD_IP}:"))
        pids = [start(pod) for pod in pods(json.loads(Path("DaskJob.json").read_text()))]
        Path("pods.json").write_text(json.dumps(pids))


def service_name(cluster):
    from dask_kubernetes.operator.controller.controller import build_scheduler_service_spec

    return build_scheduler_service_spec(cluster, {}, {}, {})["metadata"]["name"]


def pods(job):
    from dask_kubernetes.operator.controller import controller

    name, cluster = job["metadata"]["name"], job["spec"]["cluster"]["spec"]
    worker = name, "default", name, "uuid", cluster["worker"]["spec"], {}, {}
    deployments = [
        controller.build_scheduler_deployment_spec(name, cluster["scheduler"]["spec"], {}, {}),
        *[controller.build_worker_deployment_spec(*worker)] * cluster["worker"]["replicas"],
    ]
    runner = controller.build_job_pod_spec(
        name, name, "default", job["spec"]["job"]["spec"], {}, {}
    )
    return [runner, *(each["spec"]["template"] for each in deployments)]


def start(pod):
    (container,) = pod["spec"]["containers"]
    mounted = container["volumeMounts"][0]["mountPath"]
    command = [word.replace(mounted, ".") for word in container["command"]]
    with Path(f"{container['name']}.log").open("a") as log:
        environment = os.environ | {"POD_IP": POD_IP}
        process = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
    return {"pid": process.pid, "labels": pod["metadata"]["labels"]}


def get(selector):
    wanted = dict(pair.split("=") for pair in selector.removeprefix("--selector=").split(","))
    status = {"phase": "Running", "containerStatuses": [{"ready": False}]}
    with suppress(OSError), socket.create_connection((POD_IP, 8786)):
        status["containerStatuses"] = [{"ready": True}]
    pods = json.loads(Path("pods.json").read_text())
    matching = [pod for pod in pods if wanted.items() <= pod["labels"].items()]
    print(
        json.dumps({"items": [{"metadata": {"name": "pod"}, "status": status} for _ in matching]})
    )


def forward(ports):
    """The pod's loopback is ours already."""
    for port in ports:
        print(f"Forwarding from 127.0.0.1{port} -> {port[1:]}", flush=True)
    time.sleep(600)


verb, *rest = sys.argv[1:]
if verb == "create":
    create()
elif verb == "get":
    get(rest[1])
elif verb == "port-forward":
    forward(rest[2:])
else:
    Path(f"{verb}.json").write_text(json.dumps(rest))
