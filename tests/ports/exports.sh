#!/usr/bin/env bash
# Reads the names that a DLL or a dylib exports, which must be the functions of the public headers and nothing else.
set -euo pipefail

cd "$(dirname "$0")/../../include"
declared=$(find . -name '*.h' ! -name '*_cuda.h' -exec sed -nE 's/^MELS_API [^(]*(mels_[a-z0-9_]+)\(.*/\1/p' {} + | sort)
sort | diff --unified=0 --label declared --label exported <(echo "$declared") -
