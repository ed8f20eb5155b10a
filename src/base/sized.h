/* Public structs begin with their size, so that a caller and the library may come from different releases. */
#ifndef MELS_BASE_SIZED_H
#define MELS_BASE_SIZED_H

#include "melstream.h"

/* Refuses NULL and an unset size. */
mels_status mels_sized_check(const void *theirs, const char *type, mels_error *error);

/* Copies the caller's struct over ours, of `bytes` bytes. Fields that the caller's release lacks keep the values that
 * they have in ours. Refuses NULL, an unset size, and fields of a later release unless they are zero. */
mels_status mels_sized_read(void *ours, size_t bytes, const void *theirs, const char *type, mels_error *error);

/* Copies as much of ours as the caller's struct holds, and leaves its size alone. `theirs` may be NULL. */
void mels_sized_write(void *theirs, const void *ours, size_t bytes);

/* One of an array of the caller's structs, which may be longer or shorter than ours. */
static inline void *mels_sized_at(const void *theirs, size_t index) {
    return (char *)theirs + index * *(const size_t *)theirs;
}

#endif
