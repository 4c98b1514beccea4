#!/usr/bin/env bash
# pipeline.sh as a small SLURM job that submits its own workers, and requeues itself until it is
# done. From the project's root, with gq on the PATH or in .venv:
#
#     sbatch workflows/pipeline.sbatch molecules.smi results 256
#
#SBATCH --job-name=gq-driver
#SBATCH --cpus-per-task=2
#SBATCH --mem=8G
#SBATCH --time=04:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

export GQ_CLUSTER=${GQ_CLUSTER:-cluster_configs/slurm.yaml}
exec workflows/pipeline.sh "$@"
