/* From the words of a row or a segment to the part of a file that they mean. */
#ifndef MELS_DATASET_TIMES_H
#define MELS_DATASET_TIMES_H

#include "text/text.h"

/* So that samples fit 64 bits at any rate. */
#define MELS_MOST_SECONDS 1e12

/* What is not given is -1. */
typedef struct mels_extent {
    double start, duration;
    int32_t channel;
} mels_extent;

#define MELS_WHOLE_FILE ((mels_extent){-1, -1, -1})

/* Each word is trimmed, and "" if it is not given. */
typedef struct mels_extent_words {
    const char *start, *duration, *end, *channel;
    const char *start_name, *duration_name, *end_name; /* of their columns, for messages */
} mels_extent_words;

/* Why a row cannot be used, or "". */
typedef char mels_problem[400];

/* Sets the problem, unless there is one already. */
void mels_reject(mels_problem problem, const char *format, ...) MELS_PRINTF(2, 3);

/* -1 unless it is a number from 0 to MELS_MOST_SECONDS. A comma may stand for the point. */
double mels_read_time(const char *word);

/* The times stay in `unit`, which is a MELS_TIME_. */
mels_extent mels_read_extent(const mels_extent_words *words, int64_t unit, mels_problem problem);

#endif
