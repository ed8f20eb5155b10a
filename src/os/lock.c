#include "os/lock.h"

#include <pthread.h>

static pthread_mutex_t locks[MELS_LOCK_COUNT] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER,
                                                 PTHREAD_MUTEX_INITIALIZER};

void mels_lock(mels_lock_name name) {
    pthread_mutex_lock(&locks[name]);
}

void mels_unlock(mels_lock_name name) {
    pthread_mutex_unlock(&locks[name]);
}

static void lock_all(void) {
    for (int i = 0; i < MELS_LOCK_COUNT; i++)
        pthread_mutex_lock(&locks[i]);
}

static void unlock_all(void) {
    for (int i = 0; i < MELS_LOCK_COUNT; i++)
        pthread_mutex_unlock(&locks[i]);
}

/* At load time: registering on first use would race with a fork in another thread. */
__attribute__((constructor)) static void hold_across_fork(void) {
    pthread_atfork(lock_all, unlock_all, unlock_all);
}
