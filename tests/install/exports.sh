#!/usr/bin/env bash
# exports.sh HEADERS SHARED [STATIC]: the shared library exports the headers' functions and nothing else, and the static
# one defines no global name outside the prefix.
set -euo pipefail

IFS=: read -ra headers <<<"$1"
declared=$(sed -nE 's/^MELS_API [^(]*(mels_[a-z0-9_]+)\(.*/\1/p' "${headers[@]}" | sort)
exported=$(nm --dynamic --defined-only "$2" | awk '{ print $3 }' | sort)
diff --unified=0 --label declared --label exported <(echo "$declared") <(echo "$exported")
echo "$(wc -l <<<"$exported") functions exported"

(($# == 3)) || exit 0
foreign=$(nm --extern-only --defined-only "$3" | awk 'NF == 3 && $3 !~ /^mels_/ { print $3 }')
if [[ -n $foreign ]]; then
    printf 'global names without the prefix:\n%s\n' "$foreign"
    exit 1
fi
