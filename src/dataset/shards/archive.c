/* The bytes go from the file through zlib, then through one of libarchive's readers that only unpacks bzip2, xz and
 * zstd, and then to a second that parses the tar. One reader could do it all, but it would not check gzip's CRC, and it
 * would stop at the first block of zeros without a look at what follows. */
#include "dataset/shards/archive.h"

#include "base/bounds.h"
#include "base/memory.h"
#include "dataset/files/bytes.h"
#include "os/library.h"

#include <archive.h>
#include <archive_entry.h>
#include <string.h>

#if defined(_WIN32)
#define LIBRARY "archive.dll"
#elif defined(__APPLE__)
#define LIBRARY "libarchive.13.dylib"      /* Homebrew's */
#define OLDER_LIBRARY "libarchive.2.dylib" /* the system's */
#else
#define LIBRARY "libarchive.so.13"
#endif

enum {
    BLOCK_BYTES = 64 << 10,
    HEADER_BYTES = 2048, /* enough for most members' headers, when their content is skipped */
    TAR_BLOCK = 512,
    SUSPECT_ZEROS = 32, /* at the end of the last member; noise and compressed audio hardly ever have so many */
    MOST_END_BYTES = 2 * TAR_BLOCK + 19 * TAR_BLOCK /* two blocks end an archive, and tar pads it to a multiple of 20 */
};

/* ---- Loading libarchive ---- */

#define REQUIRED_FUNCTIONS(X)                                                                                          \
    X(read_new)                                                                                                        \
    X(read_support_format_raw)                                                                                         \
    X(read_support_format_tar)                                                                                         \
    X(read_support_filter_bzip2)                                                                                       \
    X(read_support_filter_xz)                                                                                          \
    X(read_open2)                                                                                                      \
    X(read_next_header)                                                                                                \
    X(read_header_position)                                                                                            \
    X(filter_count)                                                                                                    \
    X(filter_bytes)                                                                                                    \
    X(read_data)                                                                                                       \
    X(read_data_block)                                                                                                 \
    X(read_free)                                                                                                       \
    X(error_string)                                                                                                    \
    X(entry_pathname)                                                                                                  \
    X(entry_hardlink)                                                                                                  \
    X(entry_filetype)                                                                                                  \
    X(entry_size)                                                                                                      \
    X(entry_mtime)                                                                                                     \
    X(entry_sparse_count)

typedef struct functions {
#define POINTER(name) __typeof__(archive_##name) *(name);
    REQUIRED_FUNCTIONS(POINTER)
    POINTER(read_support_filter_zstd) /* NULL before libarchive 3.3.3, as in macOS 11 */
} functions;

static bool bind_functions(void *library, functions *found) {
#define BIND(name) mels_library_bind(library, "archive_" #name, &found->name)
#define AND_BIND(name) &&BIND(name)
    BIND(read_support_filter_zstd);
    return true REQUIRED_FUNCTIONS(AND_BIND);
}

static mels_status load(const char *path, functions *found, mels_error *error) {
    void *library = mels_library_load(LIBRARY, "MELSTREAM_LIBARCHIVE");
#if defined(OLDER_LIBRARY)
    library = library ? library : mels_library_load(OLDER_LIBRARY, "MELSTREAM_LIBARCHIVE");
#endif
    if (library && bind_functions(library, found))
        return MELS_OK;
    return MELS_FAIL(error, MELS_ERR_UNSUPPORTED, "%.400s: tar shards need libarchive; install it (%s)", path,
                     mels_library_problem());
}

/* ---- The bytes of the tar ---- */

typedef struct shard {
    functions call;
    const mels_shard_spec *spec;
    mels_bytes *bytes;
    struct archive *unpacker; /* NULL unless the content is read */
    struct archive *parser;
    mels_error failure; /* of the bytes, which libarchive would put in words of its own */
    int64_t position;   /* in the tar, of what the parser has been given */
    int64_t data_end;   /* past the last of those bytes that is not zero, or was skipped */
    int64_t last_bytes; /* the size of the latest member */
    char magic[4];      /* the first bytes that were read */
    size_t magic_bytes;
    char block[BLOCK_BYTES];
} shard;

static la_ssize_t read_file(struct archive *reader, void *user, const void **block) {
    shard *self = user;
    size_t count = 0;
    (void)reader;
    *block = self->block;
    const size_t wanted = self->spec->reads_content ? BLOCK_BYTES : HEADER_BYTES;
    if (mels_bytes_read(self->bytes, self->block, wanted, &count, &self->failure) != MELS_OK)
        return -1;
    for (size_t i = 0; i < count && self->magic_bytes < sizeof self->magic; i++)
        self->magic[self->magic_bytes++] = self->block[i];
    return (la_ssize_t)count;
}

static la_ssize_t unpack(shard *self, const void **block) {
    size_t count = 0;
    la_int64_t offset = 0;
    const int outcome = self->call.read_data_block(self->unpacker, block, &count, &offset);
    return outcome == ARCHIVE_OK ? (la_ssize_t)count : outcome == ARCHIVE_EOF ? 0 : -1;
}

static la_ssize_t read_tar(struct archive *reader, void *user, const void **block) {
    shard *self = user;
    const la_ssize_t count = self->unpacker ? unpack(self, block) : read_file(reader, user, block);
    la_ssize_t used = count;
    while (used > 0 && !((const char *)*block)[used - 1])
        used--;
    self->data_end = used > 0 ? self->position + used : self->data_end;
    self->position += count > 0 ? count : 0;
    return count;
}

/* It stops short of a member's last bytes and padding, which then come in one read with the next header. */
static la_int64_t skip_tar(struct archive *reader, void *user, la_int64_t count) {
    shard *self = user;
    (void)reader;
    const int64_t skipped = mels_bytes_skip(self->bytes, mels_max(count - SUSPECT_ZEROS - TAR_BLOCK, 0));
    self->position += skipped;
    self->data_end = skipped ? self->position : self->data_end;
    return skipped;
}

static mels_status fail_as(const shard *self, const char *why, mels_error *error) {
    return MELS_FAIL(error, MELS_ERR_DAMAGED, "%.500s: it is not a whole tar archive: %s", self->spec->path, why);
}

/* pzstd starts with a skippable frame, which has the second number. */
static bool is_zstd(const shard *self) {
    return memcmp(self->magic, "\x28\xb5\x2f\xfd", 4) == 0 || memcmp(self->magic, "\x50\x2a\x4d\x18", 4) == 0;
}

static mels_status fail_to_read(const shard *self, mels_error *error) {
    if (self->failure.status == MELS_ERR_DAMAGED)
        return fail_as(self, self->failure.message, error);
    if (self->failure.status != MELS_OK)
        return mels_error_pass_on(error, &self->failure, self->spec->path);
    if (!self->call.read_support_filter_zstd && is_zstd(self))
        return MELS_FAIL(error, MELS_ERR_UNSUPPORTED,
                         "%.600s is compressed with zstd, which needs libarchive 3.3.3 or later; install that, or "
                         "unpack the shard with zstd -d",
                         self->spec->path);
    const char *why = self->unpacker ? self->call.error_string(self->unpacker) : NULL;
    why = why ? why : self->call.error_string(self->parser);
    return fail_as(self, why ? why : "it is cut short or damaged", error);
}

static void accept_compression(const functions *call, struct archive *reader) {
    call->read_support_filter_bzip2(reader);
    call->read_support_filter_xz(reader);
    if (call->read_support_filter_zstd)
        call->read_support_filter_zstd(reader);
}

static mels_status open_to_read(shard *self, mels_error *error) {
    const functions *call = &self->call;
    struct archive_entry *entry = NULL;
    self->unpacker = call->read_new();
    if (!self->unpacker)
        return MELS_FAIL_MEMORY(error, "a tar shard");
    accept_compression(call, self->unpacker);
    call->read_support_format_raw(self->unpacker);
    if (call->read_open2(self->unpacker, self, NULL, read_file, NULL, NULL) != ARCHIVE_OK ||
        call->read_next_header(self->unpacker, &entry) != ARCHIVE_OK ||
        call->read_open2(self->parser, self, NULL, read_tar, NULL, NULL) != ARCHIVE_OK)
        return fail_to_read(self, error);
    return MELS_OK;
}

static mels_status open_to_skip(shard *self, mels_error *error) {
    const bool can_skip = mels_bytes_can_skip(self->bytes);
    accept_compression(&self->call, self->parser); /* only to tell that it is there */
    if (self->call.read_open2(self->parser, self, NULL, read_tar, can_skip ? skip_tar : NULL, NULL) != ARCHIVE_OK)
        return fail_to_read(self, error);
    if (!can_skip || self->call.filter_count(self->parser) > 1)
        return MELS_FAIL(
            error, MELS_ERR_CONFIG,
            "%.600s is compressed, or is a pipe, so its members cannot be read in any order; unpack it to a "
            "plain .tar, or convert it with melstream extract",
            self->spec->path);
    return MELS_OK;
}

/* Reads on to the end, which also makes each decompressor check its sums. */
static mels_status check_end(shard *self, const mels_caller *caller, mels_error *error) {
    const int64_t end = self->call.read_header_position(self->parser);
    const int64_t content_end = end - (TAR_BLOCK - self->last_bytes % TAR_BLOCK) % TAR_BLOCK;
    const void *block = NULL;
    la_ssize_t count = 1;
    while (self->data_end <= end && count > 0)
        count = read_tar(self->parser, self, &block);
    if (count < 0)
        return fail_to_read(self, error);
    if (self->data_end > end)
        return fail_as(self, "more data follows its end, so a header is damaged or two archives were joined", error);
    if (self->position - end < TAR_BLOCK) /* libarchive takes a cut between two members for the end */
        return fail_as(self, "it is cut short", error);
    if (self->position - end > MOST_END_BYTES)
        MELS_WARN_CALLER(
            caller, "%.700s: it ends in %lld zeros, more than tar adds as a rule; its last members may have been lost",
            self->spec->path, (long long)(self->position - end));
    else if (self->last_bytes > 0 && content_end - self->data_end >= mels_min(self->last_bytes, SUSPECT_ZEROS))
        MELS_WARN_CALLER(caller,
                         "%.700s: its last member ends in zeros; unless that is digital silence, the end of the shard "
                         "has been lost, with any later members",
                         self->spec->path);
    return MELS_OK;
}

/* ---- Members ---- */

static mels_status read_content(const mels_member *member, void *buffer, size_t bytes, mels_error *error) {
    const shard *self = member->shard;
    if (!self->unpacker)
        return MELS_FAIL(error, MELS_ERR_STATE, "a member can be read only with reads_content");
    for (size_t done = 0; done < bytes;) {
        const la_ssize_t count = self->call.read_data(self->parser, (char *)buffer + done, bytes - done);
        if (count <= 0)
            return fail_to_read(self, error);
        done += (size_t)count;
    }
    return MELS_OK;
}

static mels_header_kind kind_of(const shard *self, struct archive_entry *entry) {
    const functions *call = &self->call;
    if (call->entry_filetype(entry) == AE_IFDIR)
        return MELS_HEADER_FOLDER;
    if (call->entry_filetype(entry) != AE_IFREG || call->entry_hardlink(entry))
        return MELS_HEADER_OTHER;
    return !self->unpacker && call->entry_sparse_count(entry) > 0 ? MELS_HEADER_SCATTERED : MELS_HEADER_FILE;
}

static mels_status read_headers(shard *self, const mels_caller *caller, mels_header_visitor *visit, void *user,
                                mels_error *error) {
    const functions *call = &self->call;
    for (;;) {
        struct archive_entry *entry = NULL;
        /* A name that this locale cannot spell is a warning, and comes as it is. */
        const int outcome = call->read_next_header(self->parser, &entry);
        if (outcome == ARCHIVE_EOF)
            return check_end(self, caller, error);
        if (outcome != ARCHIVE_OK && outcome != ARCHIVE_WARN)
            return fail_to_read(self, error);
        const mels_header header = {call->entry_pathname(entry),
                                    kind_of(self, entry),
                                    {.size = sizeof(mels_member),
                                     .bytes = call->entry_size(entry),
                                     .mtime = call->entry_mtime(entry),
                                     .first_byte = self->unpacker ? -1 : call->filter_bytes(self->parser, 0),
                                     .read = read_content,
                                     .shard = self}};
        if (!header.name || strlen(header.name) + sizeof ".npy" > MELS_PATH_BYTES)
            return fail_as(self, "a member has no name, or one that is too long", error);
        self->last_bytes = header.member.bytes;
        MELS_TRY(visit(user, &header, error));
    }
}

static mels_status open_shard(shard *self, const mels_caller *caller, mels_error *error) {
    MELS_TRY(load(self->spec->path, &self->call, error));
    if (mels_bytes_open(self->spec->path, caller, &self->bytes, &self->failure) != MELS_OK)
        return fail_to_read(self, error);
    self->parser = self->call.read_new();
    if (!self->parser)
        return MELS_FAIL_MEMORY(error, "a tar shard");
    self->call.read_support_format_tar(self->parser);
    return self->spec->reads_content ? open_to_read(self, error) : open_to_skip(self, error);
}

mels_status mels_archive_visit(const mels_shard_spec *spec, const mels_caller *caller, mels_header_visitor *visit,
                               void *user, mels_error *error) {
    shard *self = mels_alloc_zeroed(sizeof *self);
    if (!self)
        return MELS_FAIL_MEMORY(error, "a tar shard");
    self->spec = spec;
    self->failure = MELS_INIT(mels_error);
    mels_status status = open_shard(self, caller, error);
    if (status == MELS_OK)
        status = read_headers(self, caller, visit, user, error);
    if (self->parser)
        self->call.read_free(self->parser);
    if (self->unpacker)
        self->call.read_free(self->unpacker);
    mels_bytes_close(self->bytes);
    mels_dealloc(self);
    return status;
}
