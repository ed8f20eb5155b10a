/* One thread's way from audio to blocks of frames: it makes a request of the flags, and words its outcome. */
#ifndef MELS_CLI_EXTRACTOR_H
#define MELS_CLI_EXTRACTOR_H

#include "melstream_request.h"
#include "progress.h"
#include "recipe.h"

typedef struct cli_block {
    const float *data;
    int64_t frames;
    int32_t channels;
    size_t frame_floats;   /* of one channel */
    size_t channel_stride; /* floats; the block is [channel][frame][bin], unless the sink asks otherwise */
    const char *source;    /* its name, for messages */
} cli_block;

typedef struct cli_sink {
    mels_status (*take)(void *user, const cli_block *block, mels_error *error);
    /* Optional, and with --chunk it takes the place of `take`. The block is one chunk, filled to its full length, and
     * dense in the settings' layout. */
    mels_status (*take_chunk)(void *user, const cli_block *block, mels_error *error);
    void *user;
    int channels_last; /* blocks are [frame][bin][channel] */
} cli_sink;

typedef struct cli_outcome {
    int64_t frames, real_frames; /* of all chunks together */
    int64_t chunks;              /* or -1 */
    int64_t chunk_frames;
    int32_t channels; /* of the source */
    double seconds;
    uint32_t warnings;
    char warning[MELS_MESSAGE_BYTES]; /* all of them in words, or "" */
} cli_outcome;

typedef struct cli_extractor {
    const cli_recipe *recipe;
    mels_engine *engine;
    cli_progress *progress;
    float *frames;
    size_t floats;

    /* Segments of one recording share a decoding, if they come in a row and in the order of time. */
    double overlap; /* for the caller to set, before the first of them: see cli_schedule */
    mels_cursor *cursor;
} cli_extractor;

/* Close the extractor even if this fails. A zeroed one can be closed too. */
mels_status mels_cli_extractor_open(cli_extractor *extractor, const cli_recipe *recipe, cli_progress *progress,
                                    mels_error *error);
void mels_cli_extractor_close(cli_extractor *extractor);

mels_status mels_cli_extract_audio(cli_extractor *extractor, const cli_audio *audio, const cli_sink *sink,
                                   cli_outcome *outcome, mels_error *error);

/* For a command with a single input: converts it with an extractor of its own, and prints its warnings. */
mels_status mels_cli_extract_only_input(const cli_recipe *recipe, const cli_sink *sink, cli_outcome *outcome,
                                        mels_error *error);

#endif
