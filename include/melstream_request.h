/* Requests: "take this part of this audio, and say what happened". It is part of libmelstream, and is the way in which
 * the command and Python read every file.
 *
 *     mels_source_spec file = {.size = sizeof file, .path = "talk.mp3"};
 *     mels_request request = {.size = sizeof request, .source = &file, .offset = 12.5, .duration = 4};
 *     mels_outcome outcome = MELS_INIT(mels_outcome);
 *     mels_engine_run(engine, &request, &outcome, 1, NULL, &error);
 *     ... outcome.features holds outcome.frames frames ...
 *     mels_free(outcome.features);
 *
 * A request has one answer. Its bytes and its outcome do not depend on the other requests of the list, on their order,
 * or on the calls before. Requests for parts of one recording still share its opening and as much of its decoding as
 * that allows. In a build without decoding, mels_engine_run gives MELS_ERR_UNSUPPORTED.
 */
#ifndef MELSTREAM_REQUEST_H
#define MELSTREAM_REQUEST_H

#include "melstream_engine.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Requests ------------------------------------------------------------------------------------------------ */

/* Tables round their durations, so a difference of up to this many seconds means nothing. */
#define MELS_ROUNDING_SECONDS 0.06

/* Bits of mels_request.flags. */
enum {
    /* Also give the signal as the pipeline sees it: mixed, resampled and rounded, before `level` and `gain`. */
    MELS_REQUEST_SIGNAL = 1,
    MELS_REQUEST_NO_FEATURES = 2,
    MELS_REQUEST_CHANNEL = 4,           /* read `channel` alone, whatever the option of that name says */
    MELS_REQUEST_SEED = 8,              /* dither from `dither_seed`, not from the settings' seed */
    MELS_REQUEST_UNROUNDED = 16,        /* the source holds the caller's own samples, so round_to_int16 is left out */
    MELS_REQUEST_INNER_IN_SAMPLES = 32, /* inner_offset and inner_duration count samples at the audio's own rate */
    /* `duration` is the audio's length as a table rounded it: if it ends only that much early, read to the end. */
    MELS_REQUEST_ROUNDED_DURATION = 64,
    /* Fail if the segment starts after the audio has ended, or if undamaged audio falls over 0.5 s short of it. */
    MELS_REQUEST_STRICT = 128,
    /* Only the outcome's `seconds` are wanted, so nothing is decoded if a header gives them. It needs a NULL engine. */
    MELS_REQUEST_LENGTH_ONLY = 256,
    /* Give only block number chunk_index of the signal: the next few thousand samples, or as many as a pipe has at
     * hand. Ask for the blocks in order, with a cursor and a NULL engine, until the outcome is past_end. */
    MELS_REQUEST_BLOCKS = 512
};

/* Times are in seconds of the audio as it is stored, and are turned into samples by mels_seconds_to_samples. A duration
 * of 0 means to the end; for no audio at all, ask for less than half a sample. */
typedef struct mels_request {
    size_t size;

    /* The audio: a source, which also names the track, a raw format and max_seconds. Or, if that is NULL, `count`
     * interleaved samples. */
    const mels_source_spec *source;
    const void *samples;
    int64_t count;
    int32_t sample_rate; /* of the samples; 0: the engine's */
    int32_t channels;    /* of the samples; 0: one */
    int32_t format;      /* of the samples: MELS_F32 or MELS_S16 */
    uint32_t flags;      /* MELS_REQUEST_ */

    /* The part, which is treated as the whole clip. Each of these three steps narrows the one before it. */
    double offset; /* 1. The segment. Audio that ends before it does gives a shortfall. */
    double duration;
    double inner_offset; /* 2. A stretch that counts from the segment's start, and may be longer than the audio. */
    double inner_duration;
    double crop;          /* 3. A crop that lasts this long after the change of speed; 0: none. */
    double crop_position; /* From 0 up to 1: chooses evenly among its possible starts. */
    /* Or 3. Chunk number chunk_index, which starts at chunk_index * chunk_step. Ask for them in order and with a
     * cursor, until the outcome is past_end: they then come from one continuous decoding. */
    double chunk;
    double chunk_step; /* 0: `chunk` */
    int64_t chunk_index;

    double speed; /* from 0.1 to 10: play it that many times as fast, within the one resampling; 0: unchanged */
    int32_t channel;
    int32_t output_channels; /* with MELS_CHANNEL_ALL, refuse audio that has another number of them; 0: any */
    uint64_t dither_seed;
    int64_t first_frame; /* a range of frames, as in mels_clip; it cannot go with the signal */
    int64_t frame_count;
    /* Cut the features after this many frames, and the signal where those frames end; 0: no limit. It cannot go with a
     * drain. */
    int64_t max_frames;

    /* Where the features go. An output that is too small fails as soon as that shows. NULL puts them into a new array,
     * mels_outcome.features. */
    const mels_output *output;
} mels_request;

/* ---- Outcomes ------------------------------------------------------------------------------------------------ */

#define MELS_NOTE_BYTES 512

typedef struct mels_outcome {
    size_t size;
    int32_t done;       /* the request has been run */
    mels_status status; /* these three and `message` as in mels_error */
    int32_t os_error;
    int32_t fault;

    int32_t input_rate; /* these two as stored; 0 if the audio could not be opened */
    int32_t input_channels;
    int32_t sample_rate; /* of the signal */
    int32_t channels;    /* of the features and the signal */

    /* A request that fails has no arrays, frames or samples, and of the rest only its damage means anything. */
    uint32_t warnings; /* MELS_WARN_ */
    int32_t past_end;  /* no such chunk or block; the times, the damage and the doubt are those of all together */
    double offset;     /* where the part starts in the audio */
    double seconds;    /* that the part lasts; by the header, if it was not read to its end */
    double shortfall;  /* seconds of the segment that lie past the end of the audio */

    /* New arrays are dense, and NULL if they are empty. Give each to mels_free, unless mels_run_spec.allocate made it.
     */
    float *features; /* bin b of frame t of channel c is [c * channel_stride + t * frame_stride + b * bin_stride] */
    int64_t frames;
    int64_t real_frames; /* without padding */
    int64_t bins;
    int64_t frame_stride;
    int64_t bin_stride;
    int64_t channel_stride;
    float *signal; /* [channel][samples] */
    int64_t samples;

    int64_t damage_kind;          /* MELS_DAMAGED_: what was passed over, or else what the request failed of */
    double damage_seconds;        /* where in the audio, or -1 */
    char damage[MELS_NOTE_BYTES]; /* these two as in mels_source_info */
    char doubt[MELS_NOTE_BYTES];
    char message[MELS_MESSAGE_BYTES];
} mels_outcome;

/* ---- Running ------------------------------------------------------------------------------------------------- */

/* Keeps a recording open from one call to the next. One thread at a time. */
typedef struct mels_cursor mels_cursor;

/* Which array mels_run_spec.allocate is asked for. */
enum { MELS_ARRAY_FEATURES, MELS_ARRAY_SIGNAL };

/* NULL stands for all the defaults. Every function is optional, and runs on the calling thread. */
typedef struct mels_run_spec {
    size_t size;
    int64_t skip_bad; /* go on after a request that fails with MELS_FAULT_INPUT */

    /* For segments or chunks that come one call at a time: points at a NULL at first. The last recording stays open
     * there until another is asked for, so its memory, descriptor or `user` must last until mels_cursor_close. */
    mels_cursor **cursor;
    double overlap; /* the seconds by which a later call's segment may start before the end of an earlier one */

    void *user;
    /* Asked between requests, between blocks and while waiting, with the seconds of the segment that are done and that
     * it has in all, or -1 for each that is unknown. Non-zero gives MELS_ERR_CANCELLED. */
    int (*poll)(void *user, double seconds, double total);
    /* Threads that run the same lists, each on its own engine, divide the work with this. It is asked once for each set
     * of requests that must stay together, with the lowest index among them. Non-zero takes them. */
    int (*claim)(void *user, size_t index);
    /* A source's part is open and not yet read. `part` may be described, and the request's output may still be laid
     * out. `outcome` has its rates and channels. Non-zero gives MELS_ERR_CANCELLED. It is told again if a wrong header
     * makes the part be read again. */
    int (*opened)(void *user, size_t index, const mels_source *part, const mels_outcome *outcome);
    /* Gives a new array in place of the library's heap: for `length` frames or samples of each channel, or NULL for
     * MELS_ERR_MEMORY. An array whose length turns out wrong is replaced, and must last until its successor has been
     * returned and the call goes on. The last one has exactly the result's length. */
    float *(*allocate)(void *user, size_t index, int32_t array, int32_t channels, int64_t length);
} mels_run_spec;

/* Runs `count` requests, and fills in the outcome of each. Make every request and outcome with MELS_INIT. It returns
 * the error that stopped it: that of the first request to fail, unless skip_bad passed over that. Outcomes that are not
 * `done` are then untouched.
 *
 * With `engine` NULL there are no features. The signal then has the `mono`, `sample_rate` and `resampler` of the
 * source, which must be 0 with an engine. If not even the signal is wanted, its samples are only counted. */
MELS_API mels_status mels_engine_run(mels_engine *engine, const mels_request *requests, mels_outcome *outcomes,
                                     size_t count, const mels_run_spec *spec, mels_error *error);

MELS_API void mels_cursor_close(mels_cursor *cursor);

#ifdef __cplusplus
}
#endif

#endif
