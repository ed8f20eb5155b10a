/* Text as people save it, in UTF-8, -16 or -32 and with any line ends, read as UTF-8 with "\n". Bytes of a narrow file
 * are kept as they are, valid or not. */
#ifndef MELS_DATASET_READER_H
#define MELS_DATASET_READER_H

#include "melstream.h"
#include "text/text.h"

enum { MELS_MOST_ROW_BYTES = 1 << 20, MELS_NO_BYTE = -1 };

/* `*count` is 0 at the end. */
typedef mels_status mels_byte_source(void *user, void *buffer, size_t capacity, size_t *count, mels_error *error);

typedef struct mels_reader {
    const char *name;
    mels_byte_source *read;
    void *user;
    size_t line;        /* the number of the line at `start`, from 1 */
    mels_status status; /* of a look that gave MELS_NO_BYTE before the end */
    mels_error error;

    char *text;
    size_t start, filled;
    int ended;
    const char *flaw; /* why it ended, unless the file did */

    unsigned char pending[4]; /* the first bytes, until they have shown the encoding; then part of a code unit */
    size_t pending_count;
    size_t unit_bytes; /* 1, 2 or 4; 0 until it is known */
    int big_endian;
    uint32_t high_surrogate;
    int after_carriage_return;
} mels_reader;

/* Close the reader even if this fails. */
mels_status mels_reader_open(mels_reader *reader, const char *name, mels_byte_source *read, void *user,
                             mels_error *error);
void mels_reader_close(mels_reader *reader);

int mels_reader_fetch(mels_reader *reader, size_t ahead);

/* The byte this far ahead. MELS_NO_BYTE past the end, after a failure, and further ahead than the longest row. */
static inline int mels_peek(mels_reader *reader, size_t ahead) {
    const size_t at = reader->start + ahead;
    return at < reader->filled && ahead <= MELS_MOST_ROW_BYTES ? (unsigned char)reader->text[at]
                                                               : mels_reader_fetch(reader, ahead);
}

/* Whether a row that ends this far ahead was read in full. One that is too long is wrong usage. */
mels_status mels_reader_check(mels_reader *reader, size_t end, mels_error *error);

/* Steps past bytes that have been looked at, and past a line end that follows them. */
void mels_reader_advance(mels_reader *reader, size_t count);

/* Gives the next line, which may be changed until the next call, and its number. `*line` is NULL at the end. */
mels_status mels_next_line(mels_reader *reader, char **line, size_t *number, mels_error *error);

/* Calls `visit` with each line that is left, as mels_next_line gives it. */
typedef mels_status mels_line_visitor(void *user, char *line, size_t number, mels_error *error);
mels_status mels_visit_lines(mels_reader *reader, mels_line_visitor *visit, void *user, mels_error *error);

/* The bytes of a blank at the start of `text`, or 0. Invisible characters and byte-order marks count. */
size_t mels_blank_at(const char *text);
char *mels_trim(char *text);

/* The line, trimmed; or NULL if it is blank or a comment. */
char *mels_line_content(char *line);

#endif
