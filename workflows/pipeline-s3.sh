#!/usr/bin/env bash
# pipeline.sh with the corpus, the run and the report in an object store, on Kubernetes unless
# GQ_CLUSTER names another cluster file. From the project's root, with gq on the PATH or in .venv:
#
#     workflows/pipeline-s3.sh s3://bucket/molecules.smi s3://bucket/results 256
#
# Credentials come from ~/.aws, the AWS_ variables or the machine's role; the workers need their
# own. Set AWS_ENDPOINT_URL for a store other than Amazon's. The sbatch scripts take URLs too.
set -euo pipefail

if [[ ${1:-} != *://* || ${2:-} != *://* ]]; then
    echo "Usage: pipeline-s3.sh SOURCE_URL OUTPUT_URL K [options of gq fit]" >&2
    exit 2
fi
export GQ_CLUSTER=${GQ_CLUSTER:-cluster_configs/kubernetes.yaml}
exec workflows/pipeline.sh "$@"
