#ifndef MELS_CLI_CORES_H
#define MELS_CLI_CORES_H

#include <stddef.h>

/* The cores that this process may use: its affinity, or its control group's quota if that is less. At least 1. */
size_t mels_cli_usable_cores(void);

#endif
