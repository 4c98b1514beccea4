"""The driver's side: creates the pods, and reaches the scheduler through `kubectl port-forward`."""

import json
import re
import secrets
import socket
import subprocess
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from gq_dist.errors import GQError, InputError
from gq_dist.runtime.attendance import FIRST_REMARK_SECONDS, LOOK_SECONDS, Cluster
from gq_dist.runtime.build import this_build
from gq_dist.runtime.cluster_settings import KubernetesSettings
from gq_dist.runtime.commands import CommandError, janitor, output_of
from gq_dist.runtime.events import Listener, Note
from gq_dist.runtime.kubernetes import manifests
from gq_dist.runtime.kubernetes.manifests import DASHBOARD_PORT, SCHEDULER_PORT
from gq_dist.runtime.nodes import driver
from gq_dist.runtime.nodes.dashboard import serve_dashboard
from gq_dist.runtime.nodes.keys import Invitation, Keys
from gq_dist.runtime.nodes.network import LOOPBACK

_HOPELESS = re.compile("CrashLoopBackOff|ImagePullBackOff|InvalidImageName|ContainerConfigError")


@contextmanager
def kubernetes_cluster(
    settings: KubernetesSettings, dashboard: bool, listener: Listener
) -> Iterator[Cluster]:
    name, keys = f"gq-{secrets.token_hex(4)}", Keys.new()
    pods = _Pods(name, ["kubectl", *([f"--namespace={n}"] if (n := settings.namespace) else [])])
    invitation = Invitation(manifests.scheduler_address(name), keys, this_build(), settings.cores)
    delete = [*pods.kubectl, "delete", "daskjob", name, "--wait=false"]
    with janitor() as at_the_end:
        at_the_end(delete)
        uid = pods.create(manifests.dask_job(name, settings))
        pods.create(manifests.secret(name, invitation, uid))
        listener(Note(f"Created the DaskJob {name}. Work starts with its first worker."))
        scheduler = pods.ready_scheduler(settings.wait_minutes, listener)
        ports = [SCHEDULER_PORT, DASHBOARD_PORT] if dashboard else [SCHEDULER_PORT]
        with (
            pods.forwarded(scheduler, ports, lambda kill: at_the_end(kill, delete)) as ours,
            driver.own_client(f"tls://{LOOPBACK}:{ours[SCHEDULER_PORT]}", keys) as client,
        ):
            link = tunnel = None
            if dashboard:
                *_, prefix = client.run_on_scheduler(serve_dashboard, DASHBOARD_PORT)
                link = driver.dashboard_link(ours[DASHBOARD_PORT], prefix)
                tunnel = driver.ssh_tunnel(socket.gethostname(), ours[DASHBOARD_PORT])
            yield Cluster(client, pods.tend, settings.wait_minutes, link, tunnel)


class _Pods:
    def __init__(self, name: str, kubectl: list[str]) -> None:
        self.name, self.kubectl = name, kubectl

    def create(self, manifest: manifests.Manifest) -> str:
        """Returns the object's uid. `apply` would copy the key into an annotation."""
        command = [*self.kubectl, "create", "--filename=-", "--output=jsonpath={.metadata.uid}"]
        try:
            return output_of(command, json.dumps(manifest)).strip()
        except CommandError as error:
            raise InputError(f"cannot create a {manifest['kind']}: {error}") from None

    def ready_scheduler(self, wait_minutes: int, listener: Listener) -> str:
        started, said = time.monotonic(), ""
        while True:
            pods, status = self._look("scheduler")
            for pod in pods:
                if any(each["ready"] for each in pod["status"].get("containerStatuses", [])):
                    return str(pod["metadata"]["name"])
            if (waited := time.monotonic() - started) > 60 * wait_minutes:
                raise GQError(f"the scheduler did not start in {wait_minutes} minute(s) ({status})")
            if waited > FIRST_REMARK_SECONDS and status != said:
                listener(Note(f"Waiting for the scheduler ({(said := status)})."))
            time.sleep(LOOK_SECONDS)

    def tend(self, workers: int) -> str:
        """Kubernetes itself replaces the pods that end."""
        return "" if workers else self._look("worker")[1]

    @contextmanager
    def forwarded(
        self, pod: str, ports: list[int], on_start: Callable[[list[str]], None]
    ) -> Iterator[dict[int, int]]:
        """Gives our loopback port for each of the pod's. `on_start` gets the command to end it."""
        command = [*self.kubectl, "port-forward", f"--address={LOOPBACK}", f"pod/{pod}"]
        process = subprocess.Popen(
            [*command, *(f":{port}" for port in ports)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )
        assert process.stdout is not None
        try:
            on_start(["kill", str(process.pid)])
            ours, line = {}, ""
            for line in process.stdout:
                if found := re.match(r"Forwarding from \S+:(\d+) -> (\d+)", line):
                    ours[int(found[2])] = int(found[1])
                if len(ours) == len(ports):
                    break
            else:
                raise GQError(f"kubectl cannot reach the scheduler: {line.strip()}")
            # It prints a line for each connection, and would block on a full pipe.
            threading.Thread(target=process.stdout.read, daemon=True).start()
            yield ours
        finally:
            on_start(["true"])
            process.kill()
            process.wait()

    def _look(self, component: str) -> tuple[list[Any], str]:
        selector = f"{manifests.CLUSTER_LABEL}={self.name},{manifests.COMPONENT_LABEL}={component}"
        command = [*self.kubectl, "get", "pods", f"--selector={selector}", "--output=json"]
        try:
            pods = json.loads(output_of(command))["items"]
        except CommandError as error:
            return [], str(error)
        statuses = Counter(_status(pod["status"]) for pod in pods)
        status = "; ".join(f"{count} pod(s) {each}" for each, count in statuses.items())
        if pods and all(map(_HOPELESS.search, statuses)):
            raise GQError(f"the {component} does not start: {status}")
        return pods, status or "it has no pod yet; is the Dask operator running?"


def _status(status: Any) -> str:
    for container in status.get("containerStatuses", []):
        if waiting := container.get("state", {}).get("waiting"):
            ended = container.get("lastState", {}).get("terminated", {})
            lines = (ended.get("message") or waiting.get("message", "")).strip().splitlines()
            return ": ".join([waiting.get("reason", "waiting"), *lines[-1:]])
    causes = [each["message"] for each in status.get("conditions", []) if each.get("message")]
    return ": ".join([status.get("phase", "Pending"), *causes[:1]])
