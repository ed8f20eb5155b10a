/* One call of mels_encode, as the writer of a container sees it: samples to take, and a file in memory to fill. */
#ifndef MELS_ENCODE_JOB_H
#define MELS_ENCODE_JOB_H

#include "melstream_encode.h"

#include <stdbool.h>

/* A writer takes this many values at a time, which is at least one instant of any number of channels. */
enum { MELS_JOB_BLOCK = 2048 };

typedef struct mels_job {
    mels_encode_spec spec; /* checked, and with its defaults filled in */
    int64_t taken;         /* instants */
    unsigned char *file;
    size_t capacity;
    size_t size;
    size_t at;
    bool overflowed;
} mels_job;

/* The next instants, interleaved, with a full scale of 1. `*count` is 0 at the end. */
mels_status mels_job_take(mels_job *job, double values[MELS_JOB_BLOCK], int64_t *count, mels_error *error);

/* The same as integers of `bits` bits, rounded and clipped. */
mels_status mels_job_take_integers(mels_job *job, int bits, int32_t values[MELS_JOB_BLOCK], int64_t *count,
                                   mels_error *error);

/* Writes at `at`, and moves that on. Fails, and sets `overflowed`, if the bytes do not fit. */
bool mels_job_write(mels_job *job, const void *data, size_t bytes);

/* The writers. Each is defined by the file of its name. */
mels_status mels_write_flac(mels_job *job, mels_error *error);
mels_status mels_write_wav(mels_job *job, mels_error *error);

#endif
