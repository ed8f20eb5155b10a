/* Reading a caller's table from a .npy file. */
#include "base/error.h"
#include "os/stdfile.h"

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* NumPy itself reads no longer header; no table has a longer axis. */
enum { HEADER_BYTES = 10000, LONGEST_AXIS = 1 << 24 };

typedef struct npy_header {
    size_t rows, columns;
    size_t item_bytes;
    bool big_endian, fortran_order;
} npy_header;

static mels_status read_bytes(FILE *file, void *data, size_t bytes, mels_error *error) {
    if (fread(data, 1, bytes, file) == bytes)
        return MELS_OK;
    if (ferror(file))
        return MELS_FAIL_OS(error, errno, "cannot read it");
    return MELS_FAIL(error, MELS_ERR_DAMAGED, "the .npy file is truncated");
}

static uint64_t to_integer(const unsigned char *bytes, size_t count, bool big_endian) {
    uint64_t value = 0;
    for (size_t i = 0; i < count; i++)
        value = value << 8 | bytes[big_endian ? i : count - 1 - i];
    return value;
}

/* The text after a key of the header's dictionary, or "". */
static const char *value_of(const char *text, const char *key) {
    const char *found = strstr(text, key);
    return found ? found + strlen(key) + strspn(found + strlen(key), "'\": ") : "";
}

static bool parse_shape(const char *text, npy_header *header) {
    if (*text++ != '(')
        return false;
    size_t axes[2], count = 0;
    for (; count < 2 && *text >= '0' && *text <= '9'; count++) {
        char *end = NULL;
        const unsigned long long length = strtoull(text, &end, 10);
        if (length == 0 || length > LONGEST_AXIS)
            return false;
        axes[count] = (size_t)length;
        text = end + strspn(end, "L, ");
    }
    if (count == 0 || *text != ')')
        return false;
    header->rows = count == 2 ? axes[0] : 1;
    header->columns = axes[count - 1];
    return true;
}

static mels_status parse_header(const char *text, npy_header *header, mels_error *error) {
    const char *type = value_of(text, "descr");
    if ((type[0] != '<' && type[0] != '>') || type[1] != 'f' || (type[2] != '4' && type[2] != '8'))
        return MELS_FAIL(error, MELS_ERR_FORMAT, "the array must hold float32 or float64: save it with astype(\"f4\")");
    header->big_endian = type[0] == '>';
    header->item_bytes = (size_t)(type[2] - '0');
    header->fortran_order = *value_of(text, "fortran_order") == 'T';
    if (!parse_shape(value_of(text, "shape"), header))
        return MELS_FAIL(error, MELS_ERR_FORMAT, "the array must have one or two axes, each of 1 to %d values",
                         LONGEST_AXIS);
    return MELS_OK;
}

static mels_status read_header(FILE *file, npy_header *header, mels_error *error) {
    unsigned char start[8] = {0}, size[4];
    const mels_status status = read_bytes(file, start, sizeof start, error);
    if (status == MELS_ERR_IO)
        return status;
    if (memcmp(start, "\x93NUMPY", 6) != 0 || start[6] < 1 || start[6] > 3)
        return MELS_FAIL(error, MELS_ERR_FORMAT, "not a .npy file: save the table with numpy.save");
    const size_t size_bytes = start[6] == 1 ? 2 : 4;
    MELS_TRY(read_bytes(file, size, size_bytes, error));
    const uint64_t length = to_integer(size, size_bytes, false);
    if (length > HEADER_BYTES)
        return MELS_FAIL(error, MELS_ERR_FORMAT, "the .npy header is longer than %d bytes", HEADER_BYTES);
    char text[HEADER_BYTES + 1];
    MELS_TRY(read_bytes(file, text, (size_t)length, error));
    text[length] = '\0';
    MELS_TRY(parse_header(text, header, error));
    /* Callers size memory from the shape, so the file must bear it out. */
    const int64_t bytes = mels_stdfile_bytes(file);
    const uint64_t needed =
        sizeof start + size_bytes + length + (uint64_t)header->rows * header->columns * header->item_bytes;
    if (bytes >= 0 && (uint64_t)bytes < needed)
        return MELS_FAIL(error, MELS_ERR_DAMAGED, "the .npy file is truncated");
    return MELS_OK;
}

static mels_status read_values(FILE *file, const npy_header *header, float *values, size_t capacity,
                               mels_error *error) {
    if (header->columns > capacity / header->rows)
        return MELS_FAIL(error, MELS_ERR_CAPACITY, "the table has %zu x %zu values, but there is room for %zu",
                         header->rows, header->columns, capacity);
    for (size_t i = 0; i < header->rows * header->columns; i++) {
        unsigned char bytes[8];
        MELS_TRY(read_bytes(file, bytes, header->item_bytes, error));
        const uint64_t bits = to_integer(bytes, header->item_bytes, header->big_endian);
        const union {
            uint64_t bits;
            double value;
        } wide = {bits};
        const union {
            uint32_t bits;
            float value;
        } narrow = {(uint32_t)bits};
        const size_t place = header->fortran_order ? i % header->rows * header->columns + i / header->rows : i;
        values[place] = header->item_bytes == 8 ? (float)wide.value : narrow.value;
    }
    return MELS_OK;
}

mels_status mels_table_read(const char *path, float *values, size_t capacity, size_t *rows, size_t *columns,
                            mels_error *error) {
    if (!path || !rows || !columns)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "mels_table_read needs a path, and places for rows and columns");
    npy_header header = {0};
    FILE *file = NULL;
    mels_status status = mels_stdfile_open(path, &file, error);
    if (status == MELS_OK)
        status = read_header(file, &header, error);
    if (status == MELS_OK && values)
        status = read_values(file, &header, values, capacity, error);
    if (file)
        fclose(file);
    *rows = header.rows;
    *columns = header.columns;
    if (status != MELS_OK)
        mels_error_prefix(error, path);
    return status;
}
