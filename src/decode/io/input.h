/* The bytes of a source, addressed by offset whatever they come from.
 *
 * A pipe keeps its bytes from `kept_from` on, and those can be read in any order: what no longer fits the window is
 * spooled to a temporary file. At first that is all of them. After mels_input_commit it only goes forward, and keeps
 * MELS_INPUT_HISTORY bytes behind the last offset asked for.
 *
 * A failed read looks like the end of the input, and is kept in `failure`. Parsers and codec callbacks thus have one
 * case to handle, and whoever called them lets `failure` overrule what they concluded.
 */
#ifndef MELS_DECODE_IO_INPUT_H
#define MELS_DECODE_IO_INPUT_H

#include "melstream.h"

#include <stdbool.h>

enum {
    MELS_INPUT_WINDOW = 65536,
    MELS_INPUT_VIEW = 32768, /* the most that one view may ask for */
    MELS_INPUT_HISTORY = 16384,
    MELS_POLL_MS = 50 /* between two questions to the caller's `cancelled` while waiting */
};

typedef struct mels_input {
    const mels_source_spec *spec;
    bool is_pipe;
    int64_t kept_from; /* INT64_MAX once it is committed */
    bool spooling;     /* what the pipe gives goes into the spool too */
    int fd;            /* -1 for memory and callbacks */
    int64_t base;      /* where offset 0 lies in the caller's file */
    int64_t size;      /* -1 until a pipe has ended */
    int64_t cursor;    /* pipes and callbacks: the offset that their next read delivers */
    int spool;         /* holds a pipe's bytes at their own offsets, up to `spooled`; or is -1 */
    int64_t spooled;
    int64_t untagged; /* in a pipe, where the tags in front end, which are never kept */
    uint8_t *window;  /* holds `filled` bytes from `window_start`; NULL for memory */
    int64_t window_start;
    size_t filled;
    mels_error failure;
} mels_input;

/* `spec` must outlive the input. Close the input whether or not this succeeds. */
mels_status mels_input_open(mels_input *input, const mels_source_spec *spec);
void mels_input_close(mels_input *input);

/* Points `*data` at `offset` and returns how many bytes are there: `bytes` or more, unless the input ends first. They
 * last until the next call on this input. */
size_t mels_input_view(mels_input *input, int64_t offset, size_t bytes, const uint8_t **data);

/* As a view, but NULL unless all `bytes` are there. */
const uint8_t *mels_input_peek(mels_input *input, int64_t offset, size_t bytes);

/* Copies up to `bytes` bytes, and none only at the end. Large reads of a file go straight to `buffer`. */
size_t mels_input_read(mels_input *input, int64_t offset, void *buffer, size_t bytes);

/* The first offset that can still be read, which is 0 unless this is a pipe. */
int64_t mels_input_earliest(const mels_input *input);

/* Lets a pipe forget what lies before `offset`, and makes it keep all that it still has from there on. A look of up to
 * MELS_INPUT_WINDOW bytes from there needs no temporary file. */
void mels_input_keep_from(mels_input *input, int64_t offset);

/* Promises that a pipe will be read forward from now on. */
void mels_input_commit(mels_input *input);

/* Takes that promise back until the next commit, so that what a pipe has at hand can be returned to after a look far
 * ahead. Returns whether it had been given. */
bool mels_input_hold(mels_input *input);

/* Takes all of a pipe, or of what callbacks give, into the spool. After that the input is like a file: it can be read
 * in any order, and doing so calls none of the caller's functions. */
mels_status mels_input_spool(mels_input *input);

/* A new descriptor of a file that holds the input from `start` to `end` and nothing else, or -1. */
int mels_input_as_file(mels_input *input, int64_t start, int64_t end);

/* Asks the caller's `cancelled`; a yes becomes the input's failure. */
bool mels_input_cancelled(mels_input *input);

#endif
