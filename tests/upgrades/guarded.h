/* Structs that the library fills for an old program, each followed by bytes that must stay as they are. */
#ifndef GUARDED_H
#define GUARDED_H

#include <string.h>

enum { GUARD_BYTES = 256, GUARD = 0xa5, OVERRUN = 99 };

#define GUARDED(type, name)                                                                                            \
    struct {                                                                                                           \
        type value;                                                                                                    \
        unsigned char guard[GUARD_BYTES];                                                                              \
    }(name) = {.value.size = sizeof(type)};                                                                            \
    memset((name).guard, GUARD, GUARD_BYTES)

static int is_intact(const unsigned char *guard) {
    return guard[0] == GUARD && memcmp(guard, guard + 1, GUARD_BYTES - 1) == 0;
}

#endif
