/* A source that can be read from any position: by going on, from its latest samples, or by opening it again. */
#ifndef MELS_CUTS_RECORDING_H
#define MELS_CUTS_RECORDING_H

#include "decode/decoder.h"

typedef struct mels_recording {
    mels_source *first;    /* the caller's */
    mels_source *current;  /* that one, or a later opening of our own */
    mels_source_info info; /* of `first`, before any read */
    size_t sample_bytes;
    int64_t position; /* of the next sample that `current` gives */
    bool ended, failed;

    char *ring; /* sample n lies at n % capacity */
    int64_t capacity;
    int64_t held; /* the samples before `position` that it has */

    mels_damage found;                /* the latest damage that was passed over */
    int64_t damage_start, damage_end; /* the samples that were being read then */
} mels_recording;

/* It can go back by `overlap` samples without being opened again. Close it even if this fails. */
mels_status mels_recording_open(mels_recording *recording, mels_source *source, int64_t overlap, mels_error *error);
void mels_recording_close(mels_recording *recording);

/* Errors of these lack the source's name, and go to the report, as do warnings. */

/* Reads up to `capacity` samples from `start`, in the source's own format. `*count` is 0 only past the end. */
mels_status mels_recording_read(mels_recording *recording, int64_t start, void *samples, int64_t capacity,
                                int64_t *count, mels_report *report);

/* Whether there is a sample at `position`. Afterwards it can still be read from `start`, within the overlap. */
mels_status mels_recording_reaches(mels_recording *recording, int64_t start, int64_t position, bool *reaches,
                                   mels_report *report);

#endif
