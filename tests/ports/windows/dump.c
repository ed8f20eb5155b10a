/* Makes a program for Windows of tests/decode/dump.c. */
#include "soak/heap.h"

#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <stdlib.h>

/* Standard input stays in text mode, as it is in a user's program. */
__attribute__((constructor)) static void leave_line_ends_alone(void) {
    _set_fmode(_O_BINARY);
    _setmode(_fileno(stdout), _O_BINARY);
}

/* The heap is not counted here, and the tests that read the count are not run. */
int64_t heap_bytes(void) {
    return 0;
}
