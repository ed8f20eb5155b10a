/* Finding a settings file, and reading its text in the encodings that editors save. */
#include "base/error.h"
#include "base/memory.h"
#include "config/load.h"
#include "os/stdfile.h"

#include <errno.h>
#include <string.h>

enum { FIRST_BYTES = 8192, PATH_BYTES = 8192 };

/* Enough for the largest filterbank that the limits allow. */
#define MOST_BYTES ((size_t)1 << 31)

/* The length of a byte order mark of UTF-8 or UTF-16. */
static size_t mark_length(const char *text) {
    if (strncmp(text, "\xef\xbb\xbf", 3) == 0)
        return 3;
    return strncmp(text, "\xff\xfe", 2) == 0 || strncmp(text, "\xfe\xff", 2) == 0 ? 2 : 0;
}

/* Stops early at what cannot be a settings file, however large that is. */
static mels_status read_all(FILE *file, char **text, size_t *length, mels_error *error) {
    for (size_t bytes = FIRST_BYTES; bytes <= MOST_BYTES; bytes *= 2) {
        char *grown = mels_alloc(bytes + 1);
        if (!grown)
            return MELS_FAIL_MEMORY(error, "a settings file");
        if (*text)
            memcpy(grown, *text, *length);
        mels_dealloc(*text);
        *text = grown;
        *length += fread(grown + *length, 1, bytes - *length, file);
        grown[*length] = '\0';
        if (ferror(file))
            return MELS_FAIL_OS(error, errno, "cannot read it");
        const char *start = grown + mark_length(grown);
        if (mark_length(grown) != 2 && start[strspn(start, " \t\r\n")] != '{')
            return MELS_FAIL(error, MELS_ERR_FORMAT, "not a settings file: it %s",
                             *length ? "does not hold a JSON object" : "is empty");
        if (*length < bytes)
            return MELS_OK;
    }
    return MELS_FAIL(error, MELS_ERR_FORMAT, "not a settings file: it is too large");
}

/* All that matters in the file is ASCII, which UTF-16 only pads with zeros. */
static mels_status to_plain_text(char *text, size_t length, mels_error *error) {
    const size_t mark = mark_length(text);
    if (mark != 2 && strlen(text) < length)
        return MELS_FAIL(error, MELS_ERR_DAMAGED, "the settings file is damaged: it holds zero bytes");
    char *end = text;
    for (size_t i = mark; i < length; i++)
        if (text[i])
            *end++ = text[i];
    *end = '\0';
    return MELS_OK;
}

mels_status mels_config_load(mels_config *config, const char *path, const char *const *given, mels_loaded **loaded,
                             mels_error *error) {
    if (loaded)
        *loaded = NULL;
    if (!path || !loaded)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "mels_config_load needs a path, and a place for what it loads");
    char inside[PATH_BYTES], *text = NULL;
    if (mels_is_folder(path) && snprintf(inside, sizeof inside, "%s/settings.json", path) < PATH_BYTES)
        path = inside;
    FILE *file = NULL;
    size_t length = 0;
    mels_status status = mels_stdfile_open(path, &file, error);
    if (status == MELS_OK) {
        status = read_all(file, &text, &length, error);
        fclose(file);
    }
    if (status == MELS_OK)
        status = to_plain_text(text, length, error);
    if (status == MELS_OK)
        status = mels_config_parse(config, text, given, loaded, error);
    mels_dealloc(text);
    if (status != MELS_OK)
        mels_error_prefix(error, path);
    return status;
}
