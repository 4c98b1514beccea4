"""Clusters whose members are hosts of their own, and speak TLS."""

import os
import re
import sys
from contextlib import suppress
from pathlib import Path
from subprocess import STDOUT, Popen

from gq_dist.runtime.nodes.keys import Keys
from tests.cli.commands import gq
from tests.cluster.hosts import HOSTS, on
from tests.cluster.jobs import (
    FIT,
    OPTIONS,
    PATIENCE,
    K,
    braked,
    is_held,
    model_of,
    output_of,
    release,
    shipped,
    wait_until,
)
from tests.runtime.processes import ROOT

KNOCK = """
import socket, ssl, sys
context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
with socket.create_connection(tuple(sys.argv[1].split(":"))) as plain:
    try:
        print("greeted" if context.wrap_socket(plain).recv(1) else "refused")
    except (ssl.SSLError, ConnectionResetError):
        print("refused")
"""
# No PBS runs here. These stand-ins run each job's real script, on a host of its own.
PBS = {
    "qsub": """
        cat >"$HERE/job-$$"
        if rm "$HERE/turn" 2>/dev/null; then host=two; else host=one; touch "$HERE/turn"; fi
        ip netns exec $host bash "$HERE/job-$$" >/dev/null 2>&1 &
        echo $! | tee -a "$HERE/$(sed -n 's/^#PBS -N //p' "$HERE/job-$$")"
    """,
    "qselect": 'cat "$HERE/$2"',
    "qstat": """
        shift
        printf 'Job Id: %s\\n    job_state = R\\n    Resource_List.walltime = 04:00:00\\n' "$@"
    """,
    "qdel": 'kill "$@"',
}


def tls_settings(name):
    """A new key, as the environment that tells Dask about it."""
    keys, file = Keys.new(), Path(f"{name}.pem").absolute()
    file.touch(0o600)
    file.write_text(keys.key + keys.certificate)
    roles = [f"{role}__CERT" for role in ("CLIENT", "SCHEDULER", "WORKER")]
    return {f"DASK_DISTRIBUTED__COMM__TLS__{each}": str(file) for each in ["CA_FILE", *roles]}


def knock(address):
    """What a client without a certificate gets."""
    return output_of(*on("scheduler"), sys.executable, "-c", KNOCK, address).strip()


def ports_of(host, program):
    """Where the processes whose command line names `program` listen on this host."""
    found = []
    for line in output_of(*on(host), "ss", "-Hltnp").splitlines():
        with suppress(TypeError, OSError):  # the process has just ended
            command = Path("/proc", re.search(r"pid=(\d+)", line)[1], "cmdline").read_text()
            found += [line.split()[3]] * (program in command)
    return found


def test_a_fit_on_a_user_s_cluster_with_mixed_cpus(local, dask, tmp_path):
    tls = tls_settings("ours")
    listen = {host: f"--protocol=tls --host={address}" for host, address in HOSTS.items()}
    address = dask(f"scheduler --port=8786 {listen['scheduler']}", on("scheduler"), **tls)
    generic = {"NUMBA_CPU_NAME": "generic", "GQ_CACHE_DIR": str(tmp_path / "generic")}
    for host, cpu in ("one", {}), ("two", generic):
        dask(f"worker {address} --nthreads=1 --no-nanny {listen[host]}", on(host), **tls | cpu)

    fit = f"fit {local}/corpus.zarr {FIT} --scheduler {address} -o"
    assert "under Codebook" in gq(f"{fit} run", prefix=on("driver"), **tls)
    assert model_of("run") == model_of(local / "run")
    assert list(Path("generic").glob("align*/*/*.nbc"))

    assert knock(address.removeprefix("tls://")) == "refused"
    stranger = tls_settings("theirs") | {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "3s"}
    refusal = gq(f"{fit} other", 1, prefix=on("driver"), **stranger)
    assert "cannot connect to a Dask scheduler" in refusal


def test_the_pbs_workflow_opens_only_tls_ports_to_other_hosts(local, tmp_path):
    for name, script in PBS.items():
        Path(name).write_text(f"#!/bin/sh\nHERE={tmp_path}\n{script}\n")
        Path(name).chmod(0o755)
    environment = braked(1) | {
        "PBS_JOBID": "1.server",
        "PBS_O_WORKDIR": str(ROOT),
        "PBS_O_PATH": f"{tmp_path}:{os.environ['PATH']}",
        "GQ_SOURCE": str(local / "some.smi"),
        "GQ_OUTPUT": str(tmp_path / "out"),
        "GQ_K": K,
        "GQ_OPTIONS": OPTIONS,
        "GQ_CLUSTER": shipped(
            "pbs", jobs=2, cores=1, interface="eth0", shared_folder=str(tmp_path)
        ),
    }
    command, log = [*on("driver"), "bash", ROOT / "workflows" / "pipeline.pbs"], Path("driver.log")
    with log.open("w") as file:
        job = Popen(command, env=os.environ | environment, stdout=file, stderr=STDOUT)
    try:
        wait_until(
            lambda: job.poll() or (is_held() and all(ports_of(h, "crew") for h in ("one", "two")))
        )
        ports = [port for host in HOSTS for port in ports_of(host, "gq_dist.runtime")]
        (dashboard,) = (port for port in ports if port.startswith("127.0.0.1:"))
        assert f"Dashboard: http://{dashboard}/" in log.read_text()
        ports.remove(dashboard)
        assert sorted(port.split(":")[0] for port in ports) == sorted(HOSTS.values())[1:]
        assert set(map(knock, ports)) == {"refused"}
    finally:
        release()
        assert job.wait(PATIENCE) == 0, log.read_text()
    assert model_of("out/run") == model_of(local / "run")
    assert Path("out/report.html").exists() and "not be requeued" not in log.read_text()
