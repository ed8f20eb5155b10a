/* Shared libraries that are loaded only when they are needed. They then stay loaded. */
#ifndef MELS_OS_LIBRARY_H
#define MELS_OS_LIBRARY_H

#include <stdbool.h>

/* Loads one of melstream's own: the file that the environment variable names; or else `name` beside the program or
 * library that this code is in, in the lib folder of its installation, or in the system's folders. The working
 * folder is not searched. NULL on failure. */
void *mels_library_load(const char *name, const char *variable);

/* A library that the process has loaded already, or NULL. */
void *mels_library_loaded(const char *name);

/* Stores the address of a function in the pointer at `function`. */
bool mels_library_bind(void *library, const char *name, void *function);

/* Why this thread's last load or bind failed. */
const char *mels_library_problem(void);

#endif
