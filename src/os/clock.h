/* The time, for waits that have a limit. */
#ifndef MELS_OS_CLOCK_H
#define MELS_OS_CLOCK_H

#include <stdint.h>

/* Milliseconds since some moment in the past. It never goes back. */
int64_t mels_clock_ms(void);

#endif
