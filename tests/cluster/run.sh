#!/usr/bin/env bash
# Runs pytest beside SLURM and an S3 server: run.sh PYTHON SERVICES_FOLDER [options of pytest]
#
# All of it happens in namespaces of its own. Their network is loopback alone, and when pytest ends
# the kernel ends every process in them.
set -euo pipefail
exec unshare --net --uts --mount --ipc --pid --fork --kill-child --mount-proc bash -ec '
    hostname localhost
    ip link set lo up
    ip address add 127.0.0.2/8 dev lo  # without a second address, SLURM resolves no name
    mount -t tmpfs tmpfs /run
    "$0" -m tests.cluster.site "$@"
    exit  # this shell stays, to collect orphans
' "$@"
