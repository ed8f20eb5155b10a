#!/usr/bin/env bash
# heap_callers.sh ARCHIVE: only base/memory.c and FFTW call the system's heap, so the caller's allocator misses nothing.
set -euo pipefail

callers=$(nm --undefined-only --print-file-name "$1" |
    grep -E ' U (malloc|calloc|realloc|free|aligned_alloc|posix_memalign|strn?dup|v?asprintf)$')
grep -q ':memory\.c\.o:' <<<"$callers"
if grep -vE ':(memory\.c|private_fftw)\.o:' <<<"$callers"; then
    echo "these should use base/memory.h"
    exit 1
fi
