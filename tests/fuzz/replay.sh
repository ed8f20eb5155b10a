#!/usr/bin/env bash
# replay.sh PROGRAM NAME: runs a fuzz target on each of its seeds.
set -euo pipefail
corpus=$(mktemp -d)
trap 'rm -rf "$corpus"' EXIT
"$(dirname "$0")/$2.seeds" "$corpus"
"$1" -timeout=60 "$corpus"/*
