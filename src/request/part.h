/* A stretch of a recording as a source of its own, and the rule by which a recording falls into chunks. */
#ifndef MELS_REQUEST_PART_H
#define MELS_REQUEST_PART_H

#include "decode/adapter.h"
#include "request/recording.h"

typedef struct mels_part_spec {
    mels_stretch stretch;
    double speed;
    /* A chunk goes on with the decoding of the one before, and is told only of the damage that it touches. */
    bool is_chunk;
    bool is_later_chunk;
    const mels_adaptation *adaptation; /* NULL: it delivers the samples as they are */
    double max_seconds;                /* as in mels_source_spec, */
    int64_t spent;                     /* with this many samples counted already */

    /* Both are optional. `watch` is told of the position after each read, and may fail it. */
    mels_status (*watch)(void *user, int64_t position, mels_error *error);
    void (*closed)(void *user);
    void *user;
} mels_part_spec;

/* Refuses a speed outside the limits, and makes 0 into 1. */
mels_status mels_part_check_speed(double *speed, mels_error *error);

/* The rate that a part claims. Resampling from it makes the audio that much faster and higher. */
int32_t mels_part_rate(int32_t rate, double speed);

/* The recording's struct must outlive the part. Read one part at a time. */
mels_status mels_part_open(mels_recording *recording, const mels_part_spec *spec, mels_source **part,
                           mels_error *error);

/* The samples of the recording that the part has come past. */
int64_t mels_part_position(const mels_source *part);

/* Those that it has in all: by the header unless it has been read to its end, and -1 if that says nothing or has proved
 * too short. */
int64_t mels_part_length(const mels_source *part);

typedef struct mels_chunking {
    double length, step; /* seconds, both more than 0 */
    int64_t index;
} mels_chunking;

/* Refuses chunks of less than a sample, and prepares the recording for them. */
mels_status mels_chunking_prepare(mels_recording *recording, mels_chunking chunking, mels_error *error);

/* Finds a chunk of `whole`. The last is the first that reaches the end of the audio, and after it `*chunk` is empty and
 * starts at that end. An error goes to the report. */
mels_status mels_chunking_find(mels_recording *recording, mels_stretch whole, mels_chunking chunking,
                               mels_stretch *chunk, mels_report *report);

#endif
