"""Starts munge, SLURM and SeaweedFS, then runs pytest. run.sh calls this inside its namespaces."""

import json
import os
import secrets
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.cluster.hosts import make_hosts

S3_PORT = 8333
SLURM_CONF = """
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket={state}/munge.socket,cred_expire=5
PluginDir={plugins}
StateSaveLocation={state}/controller
SlurmdSpoolDir={state}/node
SlurmctldPidFile={state}/slurmctld.pid
SlurmdPidFile={state}/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
MessageTimeout=60
ReturnToService=2
NodeName=localhost NodeAddr=127.0.0.1 CPUs=64 RealMemory=512000
PartitionName=main Nodes=ALL Default=YES
PartitionName=brief Nodes=ALL MaxTime=1
# A driver on a busy machine may need longer to stop than a one-minute limit leaves it.
PartitionName=lenient Nodes=ALL OverTimeLimit=10
"""


def main(services, options):
    with tempfile.TemporaryDirectory(prefix="gq-site-", ignore_cleanup_errors=True) as folder:
        state, slurm = Path(folder), services / "slurm" / "usr"
        state.chmod(0o755)
        programs = Path(sys.executable).absolute().parent, slurm / "bin", slurm / "sbin"
        os.environ["PATH"] = os.pathsep.join([*map(str, programs), os.environ["PATH"]])
        start_slurm(slurm, state)
        start_s3(services / "seaweedfs" / "bin" / "weed", state)
        make_hosts()
        os.environ["GQ_TEST_SITE"] = folder
        status = subprocess.call([sys.executable, "-m", "pytest", *options])
        if status:
            subprocess.call(["tail", "-n", "8", *state.glob("*.log")])
        return status


def start(state, *command):
    with (state / f"{Path(command[0]).name}.log").open("w") as log:
        subprocess.Popen(list(map(str, command)), stdout=log, stderr=log, cwd=state)


def start_slurm(usr, state):
    (plugins,) = usr.glob("lib/*/slurm-wlm")
    (state / "slurm.conf").write_text(SLURM_CONF.format(state=state, plugins=plugins))
    os.environ["SLURM_CONF"] = str(state / "slurm.conf")
    os.environ["LD_LIBRARY_PATH"] = f"{plugins}:{plugins.parent}"
    (state / "munge.key").touch(0o600)
    (state / "munge.key").write_bytes(secrets.token_bytes(128))
    files = {"socket": "socket", "key-file": "key", "pid-file": "pid", "seed-file": "seed"}
    places = [f"--{option}={state}/munge.{suffix}" for option, suffix in files.items()]
    subprocess.run(["munged", f"--log-file={state}/munged.log", *places], check=True)
    start(state, "slurmctld-wlm", "-D")
    start(state, "slurmd-wlm", "-D", "-d", usr / "sbin" / "slurmstepd-wlm")


def start_s3(weed, state):
    """gq gets a user's key. With an administrator's, this server would create any bucket named."""
    key, secret = secrets.token_hex(10), secrets.token_hex(20)
    users = [
        {"name": name, "credentials": [{"accessKey": name, "secretKey": secret}], "actions": may}
        for name, may in [(key, ["Read", "Write", "List"]), ("admin", ["Admin"])]
    ]
    (state / "s3.json").write_text(json.dumps({"identities": users}))
    (state / "s3").mkdir()
    for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_"))]:
        del os.environ[name]
    start(
        state,
        *(weed, "server", f"-dir={state}/s3", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"),
        *("-master.telemetry=false", "-master.volumeSizeLimitMB=64", "-volume.max=200"),
        *("-volume.minFreeSpace=0", "-s3", f"-s3.port={S3_PORT}", f"-s3.config={state}/s3.json"),
    )
    os.environ.update(
        AWS_ACCESS_KEY_ID=key,
        AWS_SECRET_ACCESS_KEY=secret,
        AWS_ENDPOINT_URL=f"http://127.0.0.1:{S3_PORT}",
        AWS_DEFAULT_REGION="us-east-1",
        AWS_EC2_METADATA_DISABLED="true",
        AWS_CONFIG_FILE=os.devnull,
        AWS_SHARED_CREDENTIALS_FILE=os.devnull,
        no_proxy="*",
    )


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), sys.argv[2:]))
