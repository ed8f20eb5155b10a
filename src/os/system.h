/* What the library asks of the process that it runs in. */
#ifndef MELS_OS_SYSTEM_H
#define MELS_OS_SYSTEM_H

/* An environment variable, or NULL if it is unset or empty. */
const char *mels_os_variable(const char *name);

/* Never 0, and different in a child after fork. */
int mels_os_process(void);

#endif
