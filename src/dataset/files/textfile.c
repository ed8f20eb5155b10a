#include "dataset/files/textfile.h"

#include <string.h>

typedef struct text_file {
    const char *name;
    mels_bytes *bytes;
    bool has_begun;
} text_file;

#define SAVE_AS "; save its rows as CSV or JSONL"
#define UNPACK "; unpack it, or compress it with gzip"

/* What people give in place of a manifest. */
static const struct {
    size_t at;
    const char *magic, *what;
} kinds[] = {
    {0, "PAR1", "a Parquet file" SAVE_AS},
    {0, "ARROW1", "an Arrow file" SAVE_AS},
    {0, "\xFF\xFF\xFF\xFF", "an Arrow file" SAVE_AS},
    {0, "SQLite format", "an SQLite database" SAVE_AS},
    {0, "\xD0\xCF\x11\xE0", "an Excel spreadsheet" SAVE_AS},
    {0, "PK\3\4", "a zip archive, or a spreadsheet such as Excel's .xlsx; unpack it, or save its rows as CSV"},
    {0, "\x28\xB5\x2F\xFD", "compressed with zstd" UNPACK},
    {1, "7zXZ", "compressed with xz" UNPACK},
    {4, "1AY&SY", "compressed with bzip2" UNPACK},
    {257, "ustar", "a tar archive; name a shard as an input of its own"},
};

static bool is_ascii_text(const unsigned char *bytes, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!bytes[i] || bytes[i] >= 0x80)
            return false;
    return true;
}

static mels_status refuse_other_kinds(const text_file *file, const unsigned char *head, size_t count,
                                      mels_error *error) {
    for (size_t i = 0; i < MELS_COUNT(kinds); i++) {
        const size_t length = strlen(kinds[i].magic);
        if (count >= kinds[i].at + length && memcmp(head + kinds[i].at, kinds[i].magic, length) == 0 &&
            !is_ascii_text(head, count))
            return MELS_FAIL(error, MELS_ERR_CONFIG, "%.700s is not a text file, but %s", file->name, kinds[i].what);
    }
    return MELS_OK;
}

static mels_status read_bytes(void *user, void *buffer, size_t capacity, size_t *count, mels_error *error) {
    text_file *file = user;
    const bool is_first = !file->has_begun;
    file->has_begun = true;
    mels_status status = mels_bytes_read(file->bytes, buffer, capacity, count, error);
    if (status != MELS_OK)
        mels_error_prefix(error, file->name);
    else if (is_first && (status = refuse_other_kinds(file, buffer, *count, error)) != MELS_OK)
        *count = 0;
    return status;
}

mels_status mels_read_text_file(const char *path, const mels_caller *caller, mels_text_parser *parse, void *user,
                                mels_error *error) {
    const bool is_piped = strcmp(path, "-") == 0;
    text_file file = {.name = is_piped ? "standard input" : path};
    mels_reader reader = {0};
    mels_status status = mels_bytes_open(is_piped ? NULL : path, caller, &file.bytes, error);
    if (status == MELS_ERR_IO && error->fault == MELS_FAULT_INPUT) {
        mels_error_set(error, MELS_ERR_CONFIG, error->os_error, "cannot read %s", file.name);
        status = MELS_ERR_CONFIG;
    }
    if (status == MELS_OK)
        status = mels_reader_open(&reader, file.name, read_bytes, &file, error);
    if (status == MELS_OK)
        status = parse(user, &reader, error);
    mels_reader_close(&reader);
    mels_bytes_close(file.bytes);
    return status;
}
