/* The library's locks. They are held across fork, so that a child never inherits one that is taken. */
#ifndef MELS_OS_LOCK_H
#define MELS_OS_LOCK_H

/* None is ever taken while another is held. */
typedef enum mels_lock_name { MELS_LOCK_CACHE, MELS_LOCK_PLANNER, MELS_LOCK_DECODE, MELS_LOCK_COUNT } mels_lock_name;

void mels_lock(mels_lock_name name);
void mels_unlock(mels_lock_name name);

#endif
