"""What a user is told about pods that do not start. kubectl is a script here."""

import json
import os

import pytest

from gq_dist.errors import GQError
from gq_dist.runtime.cluster import connect

CRASHING = {
    "state": {"waiting": {"reason": "CrashLoopBackOff"}},
    "lastState": {"terminated": {"message": "Starting\nError: the image runs gq_dist 99\n"}},
}
NO_IMAGE = {"state": {"waiting": {"reason": "ImagePullBackOff", "message": "not found"}}}


@pytest.mark.parametrize(
    ("container", "cause"), [(CRASHING, "image runs gq_dist 99$"), (NO_IMAGE, "BackOff: not found")]
)
def test_a_pod_that_cannot_start_is_explained_and_removed(tmp_path, monkeypatch, container, cause):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    pod = {"status": {"phase": "Pending", "containerStatuses": [container | {"ready": False}]}}
    (tmp_path / "pods").write_text(json.dumps({"items": [pod]}))
    (tmp_path / "kubectl").write_text('#!/bin/sh\ncat >/dev/null; echo "$@" >>calls; cat pods')
    (tmp_path / "kubectl").chmod(0o755)
    (tmp_path / "k.yaml").write_text("kind: kubernetes\nimage: mine\nnamespace: lab")
    with pytest.raises(GQError, match=f"does not start: .*{cause}"), connect(cluster="k.yaml"):
        pass
    last_call = (tmp_path / "calls").read_text().splitlines()[-1]
    assert last_call.startswith("--namespace=lab delete daskjob gq-")
