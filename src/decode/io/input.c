#include "decode/io/input.h"

#include "base/bounds.h"
#include "base/error.h"
#include "base/memory.h"
#include "os/descriptor.h"
#include "os/tempfile.h"

#include <assert.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    PAGE_BYTES = 4096,  /* read after a jump: enough for most headers, and cheap */
    DIRECT_BYTES = 8192 /* from here on, a system call costs less than a copy through the window */
};

static bool failed(const mels_input *input) {
    return input->failure.status != MELS_OK;
}

static bool is_committed(const mels_input *input) {
    return input->kept_from == INT64_MAX;
}

static size_t fail_read(mels_input *input, int code) {
    if (!failed(input))
        mels_error_set(&input->failure, MELS_ERR_IO, code ? code : EIO, "cannot read");
    return 0;
}

bool mels_input_cancelled(mels_input *input) {
    if (!failed(input) && input->spec->cancelled && input->spec->cancelled(input->spec->user))
        (void)MELS_FAIL_CANCELLED(&input->failure);
    return input->failure.status == MELS_ERR_CANCELLED;
}

static bool is_range(const mels_source_spec *spec) {
    return spec->first_byte || spec->byte_count;
}

static mels_status narrow_to_range(mels_input *input) {
    const mels_source_spec *spec = input->spec;
    if (input->is_pipe || spec->first_byte > input->size || spec->byte_count > input->size - spec->first_byte)
        return MELS_FAIL_INPUT(&input->failure, MELS_ERR_ARGUMENT,
                               "%" PRId64 " bytes from byte %" PRId64 " are asked for, but it is %s", spec->byte_count,
                               spec->first_byte, input->is_pipe ? "empty, or not a file" : "shorter than that");
    input->base += spec->first_byte;
    input->size = spec->byte_count ? spec->byte_count : input->size - spec->first_byte;
    return MELS_OK;
}

static mels_status open_descriptor(mels_input *input) {
    const mels_source_spec *spec = input->spec;
    input->fd = spec->from == MELS_FROM_FD ? spec->fd : mels_fd_open(spec->path);
    int64_t size = 0;
    if (input->fd < 0 || mels_fd_size(input->fd, &size) != 0)
        return MELS_FAIL_OS(&input->failure, errno, "cannot open");
    /* Files that are made up as they are read, like those of /proc, claim to be empty. */
    input->is_pipe = size == 0;
    if (!input->is_pipe) {
        input->base = spec->from == MELS_FROM_FD ? mels_max(mels_fd_offset(input->fd), 0) : 0;
        input->size = mels_max(size - input->base, 0);
    }
    return is_range(spec) ? narrow_to_range(input) : MELS_OK;
}

static void open_callbacks(mels_input *input) {
    const mels_source_spec *spec = input->spec;
    const int64_t here = spec->seek ? spec->seek(spec->user, 0, SEEK_CUR) : -1;
    const int64_t end = here >= 0 ? spec->seek(spec->user, 0, SEEK_END) : -1;
    input->is_pipe = end < 0;
    if (input->is_pipe)
        return;
    input->base = here;
    input->cursor = end - here;
    input->size = mels_clamp(end - here, 0, MELS_MAX_POSITION);
}

mels_status mels_input_open(mels_input *input, const mels_source_spec *spec) {
    *input = (mels_input){.spec = spec, .fd = -1, .size = -1, .spool = -1, .failure = MELS_INIT(mels_error)};
    if (spec->from == MELS_FROM_MEMORY) {
        input->size = (int64_t)spec->bytes;
        return MELS_OK;
    }
    if (spec->from == MELS_FROM_CALLBACKS)
        open_callbacks(input);
    else
        MELS_TRY(open_descriptor(input));
    input->window = mels_alloc(MELS_INPUT_WINDOW);
    return input->window ? MELS_OK : MELS_FAIL_MEMORY(&input->failure, "reading");
}

void mels_input_close(mels_input *input) {
    if (!input->spec)
        return;
    if (input->spec->from == MELS_FROM_PATH)
        mels_fd_close(&input->fd);
    mels_fd_close(&input->spool);
    mels_dealloc(input->window);
    input->spec = NULL;
}

/* Returns as read does. Waiting comes first, so that it can be cancelled and non-blocking pipes work too. */
static int64_t read_when_ready(mels_input *input, void *buffer, size_t bytes) {
    const int ready = mels_fd_wait(input->fd, -1, input->spec->cancelled ? MELS_POLL_MS : -1);
    if (ready > 0)
        return mels_fd_read(input->fd, buffer, bytes);
    if (ready == 0)
        errno = EAGAIN;
    return -1;
}

/* One read of the caller's file, pipe or callback. */
static size_t read_origin(mels_input *input, int64_t offset, void *buffer, size_t bytes) {
    const mels_source_spec *spec = input->spec;
    const bool may_wait = input->is_pipe || input->fd < 0;
    while (!(may_wait && mels_input_cancelled(input))) {
        errno = 0;
        const int64_t got = input->fd < 0    ? spec->read(spec->user, buffer, bytes)
                            : input->is_pipe ? read_when_ready(input, buffer, bytes)
                                             : mels_fd_read_at(input->fd, input->base + offset, buffer, bytes);
        if (got >= 0 && (uint64_t)got <= bytes) {
            input->cursor = offset + got;
            if (got == 0)
                input->size = offset;
            return (size_t)got;
        }
        if (got > 0 || (errno != EINTR && (errno != EAGAIN || input->fd < 0)))
            return fail_read(input, errno);
    }
    return 0;
}

static void append_to_spool(mels_input *input, const void *data, size_t bytes) {
    if (mels_temp_write(input->spool, input->spooled, data, bytes, &input->failure) == MELS_OK)
        input->spooled += (int64_t)bytes;
}

static int open_temporary(mels_input *input) {
    int fd = -1;
    if (mels_temp_open(input->spec->temp_dir, &fd, &input->failure) != MELS_OK)
        return -1;
    fd = mels_fd_raise(fd);
    if (fd < 0)
        (void)MELS_FAIL_MACHINE(&input->failure, errno, "cannot make a temporary file");
    return fd;
}

/* The window holds all that the pipe has given, that may be asked for again and that is not in the spool yet. */
static void start_spool(mels_input *input) {
    if (!input->is_pipe || is_committed(input) || input->spooling || failed(input))
        return;
    if (input->spool < 0)
        input->spool = open_temporary(input);
    input->spooling = input->spool >= 0;
    input->spooled = mels_max(input->spooled, input->window_start);
    const int64_t known = input->spooled - input->window_start;
    if (input->spooling && known < (int64_t)input->filled)
        append_to_spool(input, input->window + known, input->filled - (size_t)known);
}

/* Bytes before `offset` pass through `buffer` and are dropped. */
static size_t read_pipe(mels_input *input, int64_t offset, void *buffer, size_t bytes) {
    if (offset < input->cursor)
        return fail_read(input, ESPIPE);
    for (;;) {
        const int64_t gap = offset - input->cursor;
        const size_t wanted = gap ? (size_t)mels_min(gap, (int64_t)bytes) : bytes;
        const size_t got = read_origin(input, input->cursor, buffer, wanted);
        if (got && input->spooling)
            append_to_spool(input, buffer, got);
        if (failed(input))
            return 0;
        if (!gap || !got)
            return got;
    }
}

static size_t fetch(mels_input *input, int64_t offset, void *buffer, size_t bytes) {
    const mels_source_spec *spec = input->spec;
    if (failed(input) || (input->size >= 0 && offset >= input->size))
        return 0;
    if (offset < input->spooled) {
        bytes = (size_t)mels_min((int64_t)bytes, input->spooled - offset);
        return mels_temp_read(input->spool, offset, buffer, bytes, &input->failure) == MELS_OK ? bytes : 0;
    }
    if (input->is_pipe)
        return read_pipe(input, offset, buffer, bytes);
    if (input->fd < 0 && offset != input->cursor && spec->seek(spec->user, input->base + offset, SEEK_SET) < 0)
        return fail_read(input, errno);
    const size_t got = read_origin(input, offset, buffer, (size_t)mels_min((int64_t)bytes, input->size - offset));
    if (!got && !failed(input))
        mels_error_set(&input->failure, MELS_ERR_DAMAGED, 0, "truncated while it was being read");
    return got;
}

/* Where a pipe's window begins, once it has moved on to hold the bytes from `offset` to `goal`. */
static int64_t start_in_pipe(const mels_input *input, int64_t offset, int64_t goal) {
    const int64_t recent = offset - MELS_INPUT_HISTORY;
    const bool fits = input->kept_from >= goal - MELS_INPUT_WINDOW;
    return mels_max(fits ? mels_min(recent, input->kept_from) : recent, input->window_start);
}

/* Moves the window to `offset`, keeping what it already holds of the new range. */
static void slide(mels_input *input, int64_t offset, int64_t goal) {
    const int64_t end = input->window_start + (int64_t)input->filled;
    const bool goes_back = offset < input->window_start;
    const int64_t start = input->is_pipe && !goes_back ? start_in_pipe(input, offset, goal) : offset;
    if (goes_back || input->kept_from < start)
        start_spool(input);
    input->filled = start >= input->window_start && start < end ? (size_t)(end - start) : 0;
    if (input->filled)
        memmove(input->window, input->window + (start - input->window_start), input->filled);
    input->window_start = start;
}

size_t mels_input_view(mels_input *input, int64_t offset, size_t bytes, const uint8_t **data) {
    static const uint8_t nothing[1];
    assert(offset >= 0 && bytes <= MELS_INPUT_VIEW);
    *data = nothing;
    if (input->size >= 0 && offset >= input->size)
        return 0;
    if (!input->window) {
        *data = (const uint8_t *)input->spec->data + offset;
        return (size_t)(input->size - offset);
    }
    const int64_t goal = mels_min(offset + (int64_t)bytes, input->size >= 0 ? input->size : INT64_MAX);
    const int64_t old_end = input->window_start + (int64_t)input->filled;
    const bool jumped = !input->is_pipe && (offset < input->window_start || offset > old_end || !input->filled);
    if (jumped || offset < input->window_start || goal > input->window_start + MELS_INPUT_WINDOW)
        slide(input, offset, goal);
    int64_t end = input->window_start + (int64_t)input->filled;
    for (size_t got = 1; got && end < goal; end += (int64_t)got) {
        const size_t room =
            jumped ? (size_t)mels_max(goal - end, PAGE_BYTES - (end - offset)) : MELS_INPUT_WINDOW - input->filled;
        got = fetch(input, end, input->window + input->filled, room);
        input->filled += got;
    }
    *data = input->window + (offset - input->window_start);
    return (size_t)mels_max(end - offset, 0);
}

const uint8_t *mels_input_peek(mels_input *input, int64_t offset, size_t bytes) {
    const uint8_t *data;
    return mels_input_view(input, offset, bytes, &data) >= bytes ? data : NULL;
}

size_t mels_input_read(mels_input *input, int64_t offset, void *buffer, size_t bytes) {
    const bool held = offset >= input->window_start && offset < input->window_start + (int64_t)input->filled;
    if (input->window && !input->is_pipe && !held && bytes >= DIRECT_BYTES)
        return fetch(input, offset, buffer, bytes);
    const uint8_t *data;
    const size_t there = mels_input_view(input, offset, 1, &data);
    bytes = there < bytes ? there : bytes;
    memcpy(buffer, data, bytes);
    return bytes;
}

int64_t mels_input_earliest(const mels_input *input) {
    return input->is_pipe ? mels_min(input->kept_from, input->window_start) : 0;
}

void mels_input_keep_from(mels_input *input, int64_t offset) {
    input->kept_from = mels_max(offset, mels_input_earliest(input));
    input->spooling = false;
}

void mels_input_commit(mels_input *input) {
    mels_input_keep_from(input, INT64_MAX);
}

bool mels_input_hold(mels_input *input) {
    const bool was_committed = is_committed(input);
    input->kept_from = mels_input_earliest(input);
    return was_committed;
}

static int copy_to_file(mels_input *input, int64_t start, int64_t end) {
    int fd = open_temporary(input);
    for (int64_t at = start; at < end && !mels_input_cancelled(input) && !failed(input);) {
        const uint8_t *data;
        const size_t bytes = (size_t)mels_min((int64_t)mels_input_view(input, at, MELS_INPUT_VIEW, &data), end - at);
        if (!failed(input))
            mels_temp_write(fd, at - start, data, bytes, &input->failure);
        at += (int64_t)bytes;
    }
    if (failed(input))
        mels_fd_close(&fd);
    return fd;
}

mels_status mels_input_spool(mels_input *input) {
    mels_input_hold(input);
    start_spool(input);
    while (input->size < 0 && !failed(input))
        mels_input_peek(input, input->cursor, 1);
    input->is_pipe = false;
    if (input->spec->from == MELS_FROM_CALLBACKS && input->spool < 0 && !failed(input)) {
        input->spool = copy_to_file(input, 0, input->size);
        input->spooled = input->size;
    }
    return input->failure.status;
}

int mels_input_as_file(mels_input *input, int64_t start, int64_t end) {
    if (mels_input_spool(input) != MELS_OK)
        return -1;
    const int held = input->spool >= 0 ? input->spool : input->fd;
    if (held < 0 || is_range(input->spec) || input->base + start != 0 || end != input->size)
        return copy_to_file(input, start, end);
    const int fd = mels_fd_duplicate(held);
    if (fd < 0)
        fail_read(input, errno);
    return fd;
}
