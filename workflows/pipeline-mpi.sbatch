#!/usr/bin/env bash
# pipeline.sh inside one SLURM allocation, for sites where a job may not submit others. From the
# project's root, with gq and mpirun on the PATH:
#
#     sbatch workflows/pipeline-mpi.sbatch molecules.smi results 256
#
#SBATCH --job-name=gq-mpi
#SBATCH --ntasks=34
#SBATCH --mem-per-cpu=2G
#SBATCH --time=04:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

export GQ_CLUSTER=${GQ_CLUSTER:-cluster_configs/mpi.yaml}
export GQ_LAUNCHER=${GQ_LAUNCHER:-mpirun -n $SLURM_NTASKS}
exec workflows/pipeline.sh "$@"
