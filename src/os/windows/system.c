#include "os/system.h"

#include "os/windows/win32.h"

#include <stdlib.h>

/* The value is in the program's code page, so a path is never read through this. */
const char *mels_os_variable(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

int mels_os_process(void) {
    return (int)GetCurrentProcessId();
}
