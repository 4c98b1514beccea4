#!/usr/bin/env bash
# Ingest, fit, encode and report. Running it again continues it.
#
#     workflows/pipeline.sh SOURCE OUTPUT K [options of gq fit]
#
# SOURCE and OUTPUT may be URLs. GQ_CLUSTER names a cluster file, GQ_LAUNCHER is a command such as
# mpirun to start gq with, and GQ_NEW names other graphs to encode in place of SOURCE's.
# The option --overwrite starts all four steps afresh.
set -euo pipefail

if [ $# -lt 3 ]; then
    echo "Usage: pipeline SOURCE OUTPUT K [options of gq fit]" >&2
    exit 2
fi
source=$1 output=${2%/} k=$3
shift 3

PATH=$PATH:$PWD/.venv/bin
afresh=
for option in "$@"; do
    if [ "$option" = --overwrite ]; then afresh=$option; fi
done

run() {
    ${GQ_LAUNCHER:-} gq "$@" ${GQ_CLUSTER:+--cluster "$GQ_CLUSTER"}
}

[[ $output == *://* ]] || mkdir -p "$output"
run ingest "$source" -o "$output/corpus.zarr" $afresh
run fit "$output/corpus.zarr" -k "$k" -o "$output/run" "$@"
run encode "$output/run" "${GQ_NEW:-$output/corpus.zarr}" -o "$output/labels.parquet" $afresh
run report "$output/run" -o "$output/report.html" $afresh
