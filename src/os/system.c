#include "os/system.h"

#include <stdlib.h>
#include <unistd.h>

const char *mels_os_variable(const char *name) {
    const char *value = secure_getenv(name);
    return value && *value ? value : NULL;
}

int mels_os_process(void) {
    return getpid();
}
