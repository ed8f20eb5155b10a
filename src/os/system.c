#include "os/system.h"

#include <stdlib.h>
#include <unistd.h>

const char *mels_os_variable(const char *name) {
    /* A program that runs with another's rights takes no orders from its user's environment. */
#if defined(__linux__)
    const char *value = secure_getenv(name);
#else
    const char *value = getuid() == geteuid() && getgid() == getegid() ? getenv(name) : NULL;
#endif
    return value && *value ? value : NULL;
}

int mels_os_process(void) {
    return getpid();
}
