#include "os/lock.h"

#include "os/windows/win32.h"

static SRWLOCK locks[MELS_LOCK_COUNT]; /* SRWLOCK_INIT is zero */

void mels_lock(mels_lock_name name) {
    AcquireSRWLockExclusive(&locks[name]);
}

void mels_unlock(mels_lock_name name) {
    ReleaseSRWLockExclusive(&locks[name]);
}
