"""A stock Dask cluster whose members are hosts of their own: network namespaces on a bridge."""

import os
import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from gq_dist.runtime.nodes.keys import Keys
from tests.cli.commands import gq
from tests.cluster.jobs import FIT, model_of, output_of, wait_until

HOSTS = {name: f"10.77.0.{n}" for n, name in enumerate(["scheduler", "one", "two", "driver"], 1)}
ADDRESS = f"tls://{HOSTS['scheduler']}:8786"
KNOCK = f"""
import socket, ssl
context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
with socket.create_connection(("{HOSTS["scheduler"]}", 8786)) as plain:
    try:
        print("greeted" if context.wrap_socket(plain).recv(1) else "refused")
    except (ssl.SSLError, ConnectionResetError):
        print("refused")
"""


def on(host):
    return ["ip", "netns", "exec", host]


def tls_settings(name):
    """A new key, as the environment that tells Dask about it."""
    keys, file = Keys.new(), Path(f"{name}.pem").absolute()
    file.touch(0o600)
    file.write_text(keys.key + keys.certificate)
    roles = [f"{role}__CERT" for role in ("CLIENT", "SCHEDULER", "WORKER")]
    return {f"DASK_DISTRIBUTED__COMM__TLS__{each}": str(file) for each in ["CA_FILE", *roles]}


@pytest.fixture
def start():
    """Makes the hosts, and gives a function that starts a command of Dask's on one of them."""

    def start(host, command, **environment):
        listen = ["--protocol=tls", f"--host={HOSTS[host]}", "--dashboard-address=127.0.0.1:0"]
        with Path(f"{host}.log").open("w") as log:
            process = subprocess.Popen(
                [*on(host), sys.executable, "-m", "dask", *command.split(), *listen],
                env=os.environ | {"OMP_NUM_THREADS": "1"} | environment,
                stderr=log,
            )
        stack.callback(process.wait)
        stack.callback(process.kill)
        ready = "Scheduler at" if host == "scheduler" else "Registered to"
        wait_until(lambda: ready in Path(f"{host}.log").read_text() or process.poll())
        assert process.poll() is None, Path(f"{host}.log").read_text()

    lines = ["link add bridge0 type bridge", "link set bridge0 up"]
    for host, address in HOSTS.items():
        lines += [
            f"netns add {host}",
            f"link add to-{host} type veth peer name eth0 netns {host}",
            f"link set to-{host} master bridge0 up",
            f"-n {host} address add {address}/24 dev eth0",
            f"-n {host} link set eth0 up",
            f"-n {host} link set lo up",
        ]
    for line in lines:
        output_of("ip", *line.split())
    with ExitStack() as stack:
        yield start


def test_a_fit_over_tls_on_mixed_cpus(local, start, tmp_path):
    tls, worker = tls_settings("ours"), f"worker {ADDRESS} --nthreads=1 --no-nanny"
    fit = f"fit {local}/corpus.zarr {FIT} --scheduler {ADDRESS} -o"
    start("scheduler", "scheduler --port=8786", **tls)
    start("one", worker, **tls)
    start("two", worker, NUMBA_CPU_NAME="generic", GQ_CACHE_DIR=str(tmp_path / "generic"), **tls)

    assert "under Codebook" in gq(f"{fit} run", prefix=on("driver"), **tls)
    assert model_of("run") == model_of(local / "run")
    assert list(Path("generic").glob("align_listed-*/*/*.nbc"))

    assert output_of(*on("driver"), sys.executable, "-c", KNOCK) == "refused\n"
    stranger = tls_settings("theirs") | {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "3s"}
    refusal = gq(f"{fit} other", 1, prefix=on("driver"), **stranger)
    assert re.search("cannot connect to a Dask scheduler", refusal)
