#include "dataset/files/bytes.h"

#include "base/bounds.h"
#include "base/memory.h"
#include "os/descriptor.h"

#include <errno.h>
#include <string.h>
#include <zlib.h>

enum { INPUT_BYTES = 64 << 10, FIRST_BYTES = 4096, WAIT_MS = 50, GZIP_ONLY = 16 + MAX_WBITS };

struct mels_bytes {
    const mels_caller *caller;
    int fd;
    int64_t size, position; /* of a regular file that was opened by name; `size` is 0 for anything else */
    bool is_gzip;
    bool is_within_member; /* gzip files may be joined end to end */
    z_stream stream;       /* its next_in and avail_in are what is left of `input`, with or without gzip */
    unsigned char input[INPUT_BYTES];
};

static mels_status read_file(mels_bytes *self, void *buffer, size_t capacity, size_t *count, mels_error *error) {
    for (;;) {
        MELS_TRY(mels_caller_poll(self->caller, error));
        const int ready = self->size ? 1 : mels_fd_wait(self->fd, -1, WAIT_MS);
        if (!ready)
            continue;
        const int64_t got = ready < 0    ? -1
                            : self->size ? mels_fd_read_at(self->fd, self->position, buffer, capacity)
                                         : mels_fd_read(self->fd, buffer, capacity);
        if (got >= 0) {
            self->position += got;
            *count = (size_t)got;
            return MELS_OK;
        }
        if (errno != EINTR && errno != EAGAIN)
            return MELS_FAIL_OS(error, errno, "cannot read");
    }
}

static void *allocate(void *unused, unsigned count, unsigned bytes) {
    (void)unused;
    return mels_alloc((size_t)count * bytes);
}

static void release(void *unused, void *memory) {
    (void)unused;
    mels_dealloc(memory);
}

mels_status mels_bytes_open(const char *path, const mels_caller *caller, mels_bytes **bytes, mels_error *error) {
    mels_bytes *self = *bytes = mels_alloc_zeroed(sizeof *self);
    if (!self)
        return MELS_FAIL_MEMORY(error, "reading a file");
    self->caller = caller;
    self->fd = path ? mels_fd_open(path) : mels_fd_duplicate(0);
    if (self->fd < 0 || (path && mels_fd_size(self->fd, &self->size) != 0))
        return MELS_FAIL_OS(error, errno, "cannot open");
    self->stream = (z_stream){.next_in = self->input, .zalloc = allocate, .zfree = release};
    for (size_t count = 1; count && self->stream.avail_in < 2; self->stream.avail_in += (unsigned)count)
        MELS_TRY(read_file(self, self->input + self->stream.avail_in, FIRST_BYTES, &count, error));
    if (self->input[0] != 0x1F || self->input[1] != 0x8B)
        return MELS_OK;
    self->is_gzip = inflateInit2(&self->stream, GZIP_ONLY) == Z_OK;
    return self->is_gzip ? MELS_OK : MELS_FAIL_MEMORY(error, "unpacking gzip");
}

void mels_bytes_close(mels_bytes *bytes) {
    if (!bytes)
        return;
    if (bytes->is_gzip)
        inflateEnd(&bytes->stream);
    mels_fd_close(&bytes->fd);
    mels_dealloc(bytes);
}

static void consume(z_stream *stream, size_t count) {
    stream->next_in += count;
    stream->avail_in -= (unsigned)count;
}

static mels_status unpack(mels_bytes *self, void *buffer, size_t capacity, size_t *count, mels_error *error) {
    z_stream *stream = &self->stream;
    stream->next_out = buffer;
    stream->avail_out = (unsigned)capacity;
    while (stream->avail_out == capacity) {
        if (!stream->avail_in) {
            size_t got = 0;
            MELS_TRY(read_file(self, self->input, sizeof self->input, &got, error));
            if (!got && !self->is_within_member)
                break;
            stream->next_in = self->input;
            stream->avail_in = (unsigned)got;
        }
        if (!self->is_within_member && !*stream->next_in) { /* tar pads what it writes to a pipe with zeros */
            consume(stream, 1);
            continue;
        }
        const int outcome = inflate(stream, Z_NO_FLUSH);
        self->is_within_member = outcome != Z_STREAM_END;
        if (outcome == Z_STREAM_END)
            inflateReset(stream);
        else if (outcome == Z_MEM_ERROR)
            return MELS_FAIL_MEMORY(error, "unpacking gzip");
        else if (outcome != Z_OK)
            return MELS_FAIL(error, MELS_ERR_DAMAGED, "its gzip data is %s",
                             outcome == Z_BUF_ERROR ? "cut short" : "damaged");
    }
    *count = capacity - stream->avail_out;
    return MELS_OK;
}

mels_status mels_bytes_read(mels_bytes *bytes, void *buffer, size_t capacity, size_t *count, mels_error *error) {
    *count = 0;
    if (bytes->is_gzip)
        return unpack(bytes, buffer, capacity, count, error);
    if (!bytes->stream.avail_in)
        return read_file(bytes, buffer, capacity, count, error);
    *count = capacity < bytes->stream.avail_in ? capacity : bytes->stream.avail_in;
    memcpy(buffer, bytes->stream.next_in, *count);
    consume(&bytes->stream, *count);
    return MELS_OK;
}

bool mels_bytes_can_skip(const mels_bytes *bytes) {
    return bytes->size && !bytes->is_gzip;
}

int64_t mels_bytes_skip(mels_bytes *bytes, int64_t count) {
    const int64_t from = bytes->position - bytes->stream.avail_in;
    consume(&bytes->stream, bytes->stream.avail_in);
    bytes->position = from + mels_min(count, mels_max(bytes->size - from, 0));
    return bytes->position - from;
}
