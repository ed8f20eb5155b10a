/* A program that we start, read from and always reap. It works with SIGCHLD ignored and with descriptors 0 to 2 closed,
 * and needs no signal handler. */
#ifndef MELS_OS_CHILD_H
#define MELS_OS_CHILD_H

#include <stdbool.h>

/* Where ffmpeg finds the file that it is given, and by which of its protocols. */
#if defined(_WIN32)
#define MELS_CHILD_PROTOCOL "fd" /* standard input, with seeking; since ffmpeg 6 */
#define MELS_CHILD_INPUT ""
#else
#define MELS_CHILD_PROTOCOL "file"
#define MELS_CHILD_INPUT "/dev/fd/3"
#endif

typedef struct mels_child {
    int pid;    /* 0: never started, or gone */
    int parent; /* a forked copy of the host must leave the child alone */
    int output; /* pipes from its standard output and error, or -1 */
    int log;
    int borrowed;    /* the input, where the child shares its offset; or -1 */
    void *process;   /* its handle, on Windows */
    int exit_status; /* -1 until it has exited, and if the host, or the system on its behalf, reaped it first */
    int signal;      /* that ended it, or 0 */
} mels_child;

#define MELS_NO_CHILD ((mels_child){.output = -1, .log = -1, .borrowed = -1, .exit_status = -1})

/* Runs `arguments[0]` from PATH with no shell, and with the file `input` at MELS_CHILD_INPUT. It gets our environment
 * without the variables that begin with one of `hidden`, a list that NULL ends. Returns 0 or an errno. */
int mels_child_start(mels_child *child, const char *const arguments[], const char *const hidden[], int input);

/* Reaps it if it has ended. Never waits. */
bool mels_child_has_ended(mels_child *child);

/* Kills it if need be, reaps it and closes the pipes. */
void mels_child_stop(mels_child *child);

#endif
