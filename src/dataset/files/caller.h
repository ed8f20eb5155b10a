/* The callbacks that both visits have. */
#ifndef MELS_DATASET_CALLER_H
#define MELS_DATASET_CALLER_H

#include "base/error.h"
#include "text/text.h"

typedef struct mels_caller {
    void *user;
    void (*warn)(void *user, const char *message);
    int (*cancelled)(void *user);
} mels_caller;

static inline mels_status mels_caller_poll(const mels_caller *caller, mels_error *error) {
    return caller->cancelled && caller->cancelled(caller->user) ? MELS_FAIL_CANCELLED(error) : MELS_OK;
}

#define MELS_WARN_CALLER(caller, ...)                                                                                  \
    do {                                                                                                               \
        char warning[MELS_MESSAGE_BYTES];                                                                              \
        mels_format(warning, sizeof warning, __VA_ARGS__);                                                             \
        if ((caller)->warn)                                                                                            \
            (caller)->warn((caller)->user, warning);                                                                   \
    } while (0)

#endif
