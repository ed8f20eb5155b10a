#include "request/cursor.h"

#include "base/memory.h"
#include "decode/source.h"
#include "decode/spec.h"

#include <stdio.h>
#include <string.h>

/* The number that tells one input from another, unless it is a path. */
static uintptr_t handle_of(const mels_source_spec *spec) {
    if (spec->from == MELS_FROM_FD)
        return (uintptr_t)spec->fd;
    return (uintptr_t)(spec->from == MELS_FROM_MEMORY ? spec->data : spec->user);
}

int mels_compare_places(const mels_source_spec *a, const mels_source_spec *b) {
    if (a->from != b->from)
        return MELS_COMPARE(a->from, b->from);
    const int order = a->from == MELS_FROM_PATH ? strcmp(a->path, b->path) : MELS_COMPARE(handle_of(a), handle_of(b));
    return order ? order : MELS_COMPARE(a->first_byte, b->first_byte);
}

static bool is_same_text(const char *a, const char *b) {
    return a && b ? strcmp(a, b) == 0 : a == b;
}

/* Whether one opening serves both. What is made of the samples afterwards does not count. */
static bool is_same_opening(const mels_source_spec *a, const mels_source_spec *b) {
    return mels_compare_places(a, b) == 0 && a->bytes == b->bytes && a->byte_count == b->byte_count &&
           a->read == b->read && a->seek == b->seek && is_same_text(a->name, b->name) &&
           is_same_text(a->temp_dir, b->temp_dir) && a->raw == b->raw && a->raw_rate == b->raw_rate &&
           a->raw_channels == b->raw_channels && a->on_damage == b->on_damage && a->no_ffmpeg == b->no_ffmpeg &&
           a->has_track == b->has_track && (!a->has_track || a->track == b->track);
}

/* A source has one `user` for all its callbacks. It is the cursor, so that the run's poll can be asked too. */

static int64_t read_theirs(void *user, void *buffer, size_t bytes) {
    const mels_source_spec *spec = &((mels_cursor *)user)->spec;
    return spec->read(spec->user, buffer, bytes);
}

static int64_t seek_theirs(void *user, int64_t offset, int whence) {
    const mels_source_spec *spec = &((mels_cursor *)user)->spec;
    return spec->seek(spec->user, offset, whence);
}

static int poll_both(void *user) {
    const mels_cursor *cursor = user;
    const mels_recording *recording = &cursor->recording;
    if (cursor->spec.cancelled && cursor->spec.cancelled(cursor->spec.user))
        return 1;
    if (!cursor->run->poll)
        return 0;
    if (!cursor->source)
        return cursor->run->poll(cursor->run->user, -1, -1);
    const int64_t total = mels_stretch_within(cursor->watched, recording->length);
    return cursor->run->poll(cursor->run->user,
                             (double)mels_stretch_within(cursor->watched, recording->position) / recording->rate,
                             total < 0 ? -1 : (double)total / recording->rate);
}

static mels_status open_source(mels_cursor *cursor, bool will_jump) {
    mels_source_spec spec = cursor->spec;
    spec.read = spec.read ? read_theirs : NULL;
    spec.seek = spec.seek ? seek_theirs : NULL;
    spec.cancelled = poll_both;
    spec.user = cursor;
    /* These belong to each part. */
    spec.mono = spec.sample_rate = 0;
    spec.max_seconds = 0;
    cursor->first_offset = spec.from == MELS_FROM_CALLBACKS && spec.seek ? seek_theirs(cursor, 0, SEEK_CUR) : -1;
    cursor->refusal.error = MELS_INIT(mels_error);
    MELS_TRY(
        mels_source_open_noting(&spec, will_jump, &cursor->source, &cursor->refusal.latest, &cursor->refusal.error));
    mels_recording_open(&cursor->recording, cursor->source);
    return MELS_OK;
}

static bool serves(const mels_cursor *cursor, const mels_source_spec *spec) {
    return cursor && is_same_opening(&cursor->spec, spec) &&
           (cursor->source || cursor->refusal.error.fault == MELS_FAULT_INPUT);
}

mels_status mels_cursor_open(mels_cursor **cursor, const mels_source_spec *spec, const mels_run_spec *run,
                             bool will_jump, mels_error *error) {
    const bool is_new = !serves(*cursor, spec);
    if (is_new && *cursor && (*cursor)->source && mels_source_is_piped((*cursor)->source) &&
        mels_compare_places(&(*cursor)->spec, spec) == 0)
        return MELS_FAIL_INPUT(error, MELS_ERR_ARGUMENT,
                               "%.700s: it can be read only once, and so with only one track and one raw format",
                               spec->name);
    if (is_new) {
        mels_cursor_close(*cursor);
        if (!(*cursor = mels_alloc_zeroed(sizeof **cursor + mels_spec_string_bytes(spec))))
            return MELS_FAIL_MEMORY(error, "a recording");
        mels_spec_copy(&(*cursor)->spec, spec, (*cursor)->strings);
    }
    mels_cursor *self = *cursor;
    self->run = run;
    self->spec.cancelled = spec->cancelled;
    self->spec.user = spec->user;
    if (is_new)
        open_source(self, will_jump);
    return self->source ? MELS_OK : mels_error_pass_on(error, &self->refusal.error, NULL);
}

void mels_cursor_close(mels_cursor *cursor) {
    if (!cursor)
        return;
    mels_source_close(cursor->part);
    mels_recording_close(&cursor->recording);
    mels_source_close(cursor->source);
    if (cursor->first_offset >= 0) /* for a later opening, such as of another track */
        seek_theirs(cursor, cursor->first_offset, SEEK_SET);
    mels_dealloc(cursor);
}
