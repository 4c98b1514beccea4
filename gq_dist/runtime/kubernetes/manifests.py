"""The objects that make a cluster. Deleting the DaskJob deletes all the rest."""

from typing import Any

from dask.utils import parse_bytes

from gq_dist.runtime.cluster_settings import KubernetesSettings
from gq_dist.runtime.nodes.crew import crew_command
from gq_dist.runtime.nodes.keys import Invitation

Manifest = dict[str, Any]

SCHEDULER_PORT, DASHBOARD_PORT = 8786, 8787
CLUSTER_LABEL, COMPONENT_LABEL = "dask.org/cluster-name", "dask.org/component"
_API = "kubernetes.dask.org/v1"
_KEY_FOLDER, _KEY_FILE = "/run/gq", "invitation.json"
_USER = 1000  # as in the Dockerfile


def scheduler_address(name: str) -> str:
    """The operator names the service."""
    return f"tls://{name}-scheduler:{SCHEDULER_PORT}"


def dask_job(name: str, settings: KubernetesSettings) -> Manifest:
    """The operator removes a job's cluster when its runner ends, and ours ends with the driver."""
    invitation = f"{_KEY_FOLDER}/{_KEY_FILE}"
    pod_command = ["python", "-P", "-m", "gq_dist.runtime.kubernetes.pods", invitation]
    runner = _pod(name, settings, "runner", [*pod_command, "runner"])
    worker = _pod(name, settings, "worker", crew_command(invitation, "python"), **_work(settings))
    worker["volumes"] += [
        {"name": f"data-{number}", "persistentVolumeClaim": {"claimName": claim}}
        for number, claim in enumerate(settings.volumes)
    ]
    port = {"name": "tcp-comm", "protocol": "TCP"}
    scheduler = _pod(
        name,
        settings,
        "scheduler",
        [*pod_command, "scheduler"],
        env=[{"name": "POD_IP", "valueFrom": {"fieldRef": {"fieldPath": "status.podIP"}}}],
        ports=[port | {"containerPort": SCHEDULER_PORT}],
        # By name, because the operator's schema takes no number here.
        readinessProbe={"tcpSocket": {"port": port["name"]}, "periodSeconds": 2},
        resources={"requests": {"cpu": "1", "memory": "2Gi"}},
    )
    service = {
        "type": "ClusterIP",
        "selector": {CLUSTER_LABEL: name, COMPONENT_LABEL: "scheduler"},
        "ports": [port | {"port": SCHEDULER_PORT, "targetPort": port["name"]}],
    }
    cluster = {
        "worker": {"replicas": settings.pods, "spec": worker},
        "scheduler": {"spec": scheduler, "service": service},
    }
    return {
        "apiVersion": _API,
        "kind": "DaskJob",
        "metadata": {"name": name},
        "spec": {
            "job": {"spec": runner | {"restartPolicy": "Never"}},
            "cluster": {"spec": cluster},
        },
    }


def secret(name: str, invitation: Invitation, owner_uid: str) -> Manifest:
    owner = {"apiVersion": _API, "kind": "DaskJob", "name": name, "uid": owner_uid}
    return {
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": name, "ownerReferences": [owner]},
        "immutable": True,
        "stringData": {_KEY_FILE: invitation.text()},
    }


def _work(settings: KubernetesSettings) -> Manifest:
    room = {"cpu": str(settings.cores), "memory": str(parse_bytes(settings.memory))}
    return {
        "resources": {"requests": room, "limits": room},
        "envFrom": [{"secretRef": {"name": name}} for name in settings.secrets],
        "volumeMounts": [
            {"name": f"data-{number}", "mountPath": path}
            for number, path in enumerate(settings.volumes.values())
        ],
    }


def _pod(
    name: str, settings: KubernetesSettings, role: str, command: list[str], **more: Any
) -> Manifest:
    key = {"name": "key", "mountPath": _KEY_FOLDER, "readOnly": True}
    container = {
        "name": role,
        "image": settings.image,
        "command": command,
        "terminationMessagePolicy": "FallbackToLogsOnError",
        "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
        **more,
        "volumeMounts": [key, *more.get("volumeMounts", [])],
    }
    account = settings.service_account
    return {
        "containers": [container],
        "volumes": [{"name": "key", "secret": {"secretName": name, "defaultMode": 0o440}}],
        "securityContext": {
            "runAsNonRoot": True,
            "runAsUser": _USER,
            "fsGroup": _USER,
            "fsGroupChangePolicy": "OnRootMismatch",
            "seccompProfile": {"type": "RuntimeDefault"},
        },
        **({"serviceAccountName": account} if account else {}),
    }
