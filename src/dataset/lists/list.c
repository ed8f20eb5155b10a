#include "dataset/lists/list.h"

#include "base/error.h"

#include <assert.h>
#include <string.h>

enum { LINE_BYTES = 2 * MELS_PATH_BYTES };

/* Straight quotes, and a word processor's. */
static const char *const quotes[][2] = {
    {"\"", "\""}, {"'", "'"}, {"\xE2\x80\x9C", "\xE2\x80\x9D"}, {"\xE2\x80\x98", "\xE2\x80\x99"}};

/* Inside double quotes, two stand for one, as spreadsheets write them. */
char *mels_unquote(char *text) {
    for (size_t i = 0; i < MELS_COUNT(quotes); i++) {
        const size_t width = strlen(quotes[i][0]), length = strlen(text);
        if (length < 2 * width || !mels_starts_with(text, quotes[i][0]) || !mels_ends_with(text, quotes[i][1]))
            continue;
        text[length - width] = '\0';
        char *to = text;
        for (const char *from = text + width; *from; from++) {
            from += i == 0 && from[0] == '"' && from[1] == '"';
            *to++ = *from;
        }
        *to = '\0';
        break;
    }
    return text;
}

/* The first blank outside any quotes that open the text, or the text's end. */
static char *end_of_first_word(char *text) {
    for (size_t i = 0; i < MELS_COUNT(quotes); i++) {
        char *closing = mels_starts_with(text, quotes[i][0]) ? strstr(text + 1, quotes[i][1]) : NULL;
        if (closing) {
            text = closing;
            break;
        }
    }
    while (*text && !mels_blank_at(text))
        text++;
    return text;
}

static int is_command(const char *text) {
    return *text == '|' || mels_ends_with(text, "|");
}

int mels_resolve_path(const mels_list_hooks *hooks, char *path) {
    char turned[LINE_BYTES];
    if (hooks->exists(hooks->user, path))
        return 1;
    if (!strchr(path, '\\'))
        return 0;
    const size_t bytes = strlen(path) + 1;
    assert(bytes <= sizeof turned);
    memcpy(turned, path, bytes);
    for (char *c = turned; (c = strchr(c, '\\'));)
        *c = '/';
    if (!hooks->exists(hooks->user, turned))
        return 0;
    memcpy(path, turned, bytes);
    return 1;
}

typedef enum certainty { IF_IT_EXISTS, IF_LIKELY } certainty;

/* Splits "id path", at a tab if there is one. IF_LIKELY does so even if no such file exists, so that the error names
 * the likely path. */
static int split(const mels_list_hooks *hooks, char *text, certainty when, mels_list_entry *entry) {
    char *tab = strchr(text, '\t'), *gap = tab ? tab : end_of_first_word(text);
    if (!*gap)
        return 0;
    char *path = mels_unquote(mels_trim(gap + mels_blank_at(gap)));
    *gap = '\0';
    const char *id = mels_unquote(mels_trim(text));
    const int found = mels_resolve_path(hooks, path), command = !found && is_command(path);
    if (!found && !command && (when == IF_IT_EXISTS || (!tab && strpbrk(id, "/\\"))))
        return 0;
    *entry = (mels_list_entry){.line = entry->line, .id = id, .path = path, .is_command = command};
    return 1;
}

static int is_plain(const char *line) {
    for (const char *c = line; *c; c++)
        if (mels_blank_at(c) || strchr("\"'#|\\\xE2", *c))
            return 0;
    return 1;
}

static mels_status read_line(const mels_list_hooks *hooks, char *line, size_t number, mels_error *error) {
    mels_list_entry entry = {.line = number, .path = line};
    if (!*line)
        return MELS_OK;
    if (is_plain(line) || hooks->exists(hooks->user, line))
        return hooks->take(hooks->user, &entry, error);

    char as_path[LINE_BYTES], inner[LINE_BYTES];
    char *text = mels_trim(line);
    const int comment = *text == '#', one_word = !*end_of_first_word(text);
    mels_format(as_path, sizeof as_path, "%s", text);
    entry.path = mels_unquote(as_path);
    if (!*as_path)
        return MELS_OK;
    if (mels_resolve_path(hooks, as_path))
        return hooks->take(hooks->user, &entry, error);
    if (comment)
        return MELS_OK;
    /* A spreadsheet puts one pair of quotes around both the id and the path. */
    mels_format(inner, sizeof inner, "%s", as_path);
    if (*as_path == '|' || !(split(hooks, text, one_word ? IF_IT_EXISTS : IF_LIKELY, &entry) ||
                             split(hooks, mels_trim(inner), IF_IT_EXISTS, &entry)))
        entry.is_command = is_command(as_path);
    return hooks->take(hooks->user, &entry, error);
}

typedef struct list {
    const char *name;
    const mels_list_hooks *hooks;
} list;

static mels_status take_line(void *user, char *line, size_t number, mels_error *error) {
    const list *self = user;
    if (strlen(line) >= LINE_BYTES)
        return MELS_FAIL(
            error, MELS_ERR_CONFIG,
            "%s: line %zu is longer than any path; --list takes one path a line, and a table goes to --manifest",
            self->name, number);
    return read_line(self->hooks, line, number, error);
}

mels_status mels_read_list(mels_reader *reader, const mels_list_hooks *hooks, mels_error *error) {
    return mels_visit_lines(reader, take_line, &(list){reader->name, hooks}, error);
}
