#!/usr/bin/env bash
# replay.sh PROGRAM NAME: runs a fuzz target on each of its seeds, and on a few fixed inputs of its own making.
set -euo pipefail
seeds=$(dirname "$0")/$2.seeds
corpus=$(mktemp -d)
trap 'rm -rf "$corpus"' EXIT
if [[ -x $seeds ]]; then
    "$seeds" "$corpus"
    [[ $(ls "$corpus") ]]
fi
"$1" -seed=1 -runs=200 -timeout=60 "-artifact_prefix=$corpus/" "$corpus"
