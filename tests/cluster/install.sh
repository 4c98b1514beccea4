#!/usr/bin/env bash
# Fetches the programs that these tests need. It takes root, Debian and micromamba.
#
# SLURM and SeaweedFS are only unpacked into the given folder, so they add no service, and no
# sbatch on the PATH makes this machine look like a login node.
set -euo pipefail
mkdir -p "$1"
services=$(cd "$1" && pwd)
apt=(apt-get --yes -qq --no-install-recommends -o Acquire::Retries=3 -o DPkg::Lock::Timeout=120)
export DEBIAN_FRONTEND=noninteractive

micromamba create --yes --quiet --prefix "$services/seaweedfs" --override-channels \
    --channel conda-forge seaweedfs

"${apt[@]}" update
if ! command -v chromium >/dev/null || ! command -v ip >/dev/null; then
    if [ ! -e /usr/sbin/policy-rc.d ]; then  # Debian would start what these depend on
        trap 'rm /usr/sbin/policy-rc.d' EXIT
        install <(printf '#!/bin/sh\nexit 101\n') /usr/sbin/policy-rc.d
    fi
    "${apt[@]}" install chromium iproute2 >/dev/null
fi

mkdir -p "$services/debs/partial"
"${apt[@]}" -o Dir::Cache::archives="$services/debs" -o APT::Sandbox::User=root \
    install --download-only --reinstall munge slurm-client slurmctld slurmd slurm-wlm-basic-plugins
for package in "$services"/debs/*.deb; do
    dpkg --extract "$package" "$services/slurm"
done
rm -r "$services/debs"
