#include "give_up.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

_Noreturn void give_up(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("melstream-soak: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    _exit(EXIT_CANNOT_RUN);
}

/* The pages are touched at once, so that the tool's own buffers cannot look like growth later. */
void *allocate(size_t count, size_t size) {
    volatile char *block = calloc(count ? count : 1, size);
    if (!block)
        give_up("out of memory");
    for (size_t i = 0; i < count * size; i += 4096)
        block[i] = 0;
    return (void *)block;
}
