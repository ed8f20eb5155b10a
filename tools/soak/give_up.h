/* Ending the program when it cannot go on. */
#ifndef MELS_SOAK_GIVE_UP_H
#define MELS_SOAK_GIVE_UP_H

#include "melstream.h"

enum { EXIT_FLAT = 0, EXIT_GROWTH_OR_DRIFT = 1, EXIT_CANNOT_RUN = 2 };

_Noreturn void give_up(const char *format, ...) __attribute__((format(printf, 1, 2)));
void *allocate(size_t count, size_t size);

#define OR_GIVE_UP(call, error) ((call) == MELS_OK ? (void)0 : give_up("%s", (error).message))

#endif
