#include "manifest.h"

#include "cli/base/fail.h"
#include "table.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_TITLE_LINES = 50 };

typedef struct parser {
    cli_reader *reader;
    const cli_manifest_hooks *hooks;
    char separator;
    cli_choice choice;
    cli_cells header, cells;
    cli_text fields;
    cli_manifest_row row;
    char header_text[CLI_CELLS_BYTES], cells_text[CLI_CELLS_BYTES], fields_text[CLI_FIELDS_BYTES];
} parser;

/* Most of it is never touched, and so takes no memory. */
static parser *make_parser(cli_reader *reader, const cli_manifest_hooks *hooks) {
    parser *self = malloc(sizeof *self);
    if (self) {
        self->reader = reader;
        self->hooks = hooks;
        self->header.text = self->header_text;
        self->cells.text = self->cells_text;
    }
    return self;
}

/* ---- Rows of either format ---- */

static void start_row(parser *self, size_t line) {
    self->row.line = line;
    *self->row.problem = '\0';
    for (int role = 0; role < CLI_ROLES; role++)
        *self->row.values[role] = '\0';
    self->fields = CLI_TEXT(self->fields_text);
}

static void start_field(parser *self) {
    mels_cli_text_add(&self->fields, self->fields.length ? ", " : "{", self->fields.length ? 2 : 1);
}

static void require_utf8(cli_manifest_row *row, const char *text) {
    while (*text)
        if (mels_cli_is_stray(mels_cli_next_character(&text))) {
            mels_cli_reject(row, "its text is not in UTF-8; save the file in that encoding");
            return;
        }
}

static mels_status end_row(parser *self, mels_error *error) {
    cli_manifest_row *row = &self->row;
    mels_cli_text_add(&self->fields, "}", self->fields.length > 0);
    if (self->fields.cut)
        mels_cli_reject(row, "its other columns are too long");
    if (!*row->values[CLI_PATH])
        mels_cli_reject(row, "it has no path");
    mels_cli_read_times(row);
    row->fields = (cli_json_span){self->fields.data, *row->problem ? 0 : self->fields.length};
    return self->hooks->take(self->hooks->user, row, error);
}

static mels_status fail_for_column(const parser *self, const char *what, cli_role role, mels_error *error) {
    char names[400];
    cli_text text = CLI_TEXT(names);
    mels_cli_text_add_column_names(&text, &self->choice, role);
    return CLI_FAIL_USAGE(error, "%.400s has no %s called %s%s", self->reader->name, what, names,
                          role == CLI_PATH ? ". A plain list of paths goes to --list" : "");
}

/* Fails unless there is a path, and each column that a flag names. */
static mels_status check_columns(const parser *self, const int *merit, const char *what, mels_error *error) {
    for (cli_role role = 0; role < CLI_ROLES; role++)
        if (!merit[role] && (role == CLI_PATH || self->hooks->columns[role]))
            return fail_for_column(self, what, role, error);
    return MELS_OK;
}

/* ---- JSONL ---- */

static void take_member(parser *self, const cli_json_member *member, cli_role role) {
    cli_json_span value = member->value;
    if (role == CLI_ROLES) {
        start_field(self);
        mels_cli_text_add(&self->fields, member->quoted_name.start, member->quoted_name.length);
        mels_cli_text_add(&self->fields, ": ", 2);
        mels_cli_text_add(&self->fields, value.start, value.length);
        return;
    }
    if (role == CLI_PATH && *value.start == '{') /* an audio value of Hugging Face's datasets */
        mels_cli_json_find(value.start, "path", &value);
    if (*value.start == '{' || *value.start == '[' || !mels_cli_json_unquote(value, CLI_TEXT(self->row.values[role])))
        mels_cli_reject(&self->row, "its \"%s\" is not a single value of a usable length", member->name);
}

static void read_object(parser *self, const char *line) {
    cli_json_reader reader = {.cursor = line};
    cli_json_member member;
    int found = 0;
    self->choice = (cli_choice){.named = self->hooks->columns};
    for (size_t column = 0; (found = mels_cli_json_next(&reader, &member)) > 0; column++)
        mels_cli_offer_column(&self->choice, member.name, column);
    if (found < 0 || *reader.cursor) {
        mels_cli_reject(&self->row, "it is not one valid JSON object");
        return;
    }
    require_utf8(&self->row, line);
    reader = (cli_json_reader){.cursor = line};
    for (size_t column = 0; mels_cli_json_next(&reader, &member) > 0; column++)
        take_member(self, &member, mels_cli_role_of(&self->choice, column));
}

static mels_status read_objects(parser *self, mels_error *error) {
    int seen[CLI_ROLES] = {0}, any_valid = 0;
    for (;;) {
        char *line = NULL;
        size_t number = 0;
        CLI_TRY(mels_cli_next_line(self->reader, &line, &number, error));
        if (!line)
            break;
        line = mels_cli_trim(line);
        if (!*line || *line == '#')
            continue;
        start_row(self, number);
        read_object(self, line);
        any_valid |= !*self->row.problem;
        for (int role = 0; role < CLI_ROLES; role++)
            seen[role] |= self->choice.merit[role];
        CLI_TRY(end_row(self, error));
    }
    if (!any_valid && !seen[CLI_PATH])
        return CLI_FAIL_USAGE(error, "%s is not JSONL, which has one valid JSON object on each line",
                              self->reader->name);
    return check_columns(self, seen, "key", error);
}

/* ---- CSV and TSV ---- */

static void read_header(parser *self, size_t ahead, char separator) {
    const char *name = self->header.text;
    self->separator = separator;
    self->choice = (cli_choice){.named = self->hooks->columns};
    mels_cli_split_row(self->reader, ahead, separator, &self->header);
    for (size_t column = 0; column < self->header.count; column++, name += strlen(name) + 1)
        mels_cli_offer_column(&self->choice, name, column);
}

/* Reads the line `ahead` as the header, with the separator that gives it the most names. Returns how many, or 0 if none
 * of them is the path's. */
static size_t try_header(parser *self, size_t ahead) {
    const char *separators = "\t,;|", *best = separators;
    size_t most = 0;
    for (const char *separator = separators; *separator; separator++) {
        read_header(self, ahead, *separator);
        if (self->choice.merit[CLI_PATH] && self->header.filled > most) {
            most = self->header.filled;
            best = separator;
        }
    }
    read_header(self, ahead, *best);
    return most;
}

/* A title such as "Audio" looks like a header of one column, but a fuller one follows it. */
static int is_header(parser *self) {
    const size_t names = try_header(self, 0);
    size_t next = self->header.end;
    if (names != 1)
        return names > 1;
    while (mels_cli_peek(self->reader, next) > 0 && strchr("\n\t,; ", mels_cli_peek(self->reader, next)))
        next++;
    return try_header(self, next) <= 1 && try_header(self, 0);
}

static void read_cells(parser *self) {
    const char *name = self->header.text, *cell = self->cells.text;
    if (self->cells.has_open_quote)
        mels_cli_reject(&self->row, "a quote is never closed");
    if (self->cells.count > self->header.count)
        mels_cli_reject(&self->row,
                        "it has %zu cells, but the header has %zu; put quotes around a cell that holds the separator",
                        self->cells.count, self->header.count);
    for (size_t column = 0; column < self->header.count; column++, name += strlen(name) + 1) {
        const char *value = column < self->cells.count ? cell : "";
        const cli_role role = mels_cli_role_of(&self->choice, column);
        cell += column < self->cells.count ? strlen(cell) + 1 : 0;
        require_utf8(&self->row, value);
        if (role < CLI_ROLES && !mels_cli_format(self->row.values[role], CLI_PATH_BYTES, "%s", value))
            mels_cli_reject(&self->row, "its \"%.60s\" is too long", name);
        if (role == CLI_ROLES && *name) {
            start_field(self);
            mels_cli_json_add_string(&self->fields, name);
            mels_cli_text_add(&self->fields, ": ", 2);
            mels_cli_json_add_string(&self->fields, value);
        }
    }
}

/* Files that were joined end to end repeat their header. */
static int repeats_header(const parser *self) {
    const char *name = self->header.text, *cell = self->cells.text;
    size_t column = 0;
    for (; column < self->header.count && column < self->cells.count && strcmp(name, cell) == 0; column++) {
        name += strlen(name) + 1;
        cell += strlen(cell) + 1;
    }
    return column == self->header.count;
}

static mels_status read_table(parser *self, mels_error *error) {
    cli_reader *reader = self->reader;
    CLI_TRY(check_columns(self, self->choice.merit, "column", error));
    while (mels_cli_peek(reader, 0) != CLI_NO_BYTE) {
        mels_cli_split_row(reader, 0, self->separator, &self->cells);
        CLI_TRY(mels_cli_reader_check(reader, self->cells.end, error));
        start_row(self, reader->line);
        mels_cli_reader_advance(reader, self->cells.end);
        const int is_comment =
            *self->cells.text == '#' && (self->cells.count == 1 || mels_cli_blank_at(self->cells.text + 1));
        if (!self->cells.filled || is_comment || repeats_header(self))
            continue;
        read_cells(self);
        CLI_TRY(end_row(self, error));
    }
    return mels_cli_reader_check(reader, 0, error);
}

/* ---- Which it is ---- */

/* Steps to the next line that is not empty, and returns its first character after any blanks; or CLI_NO_BYTE. */
static int find_line(parser *self) {
    for (;;) {
        const size_t at = mels_cli_skip_blanks(self->reader, 0, '\n');
        if (mels_cli_peek(self->reader, at) != '\n')
            return mels_cli_peek(self->reader, at);
        mels_cli_reader_advance(self->reader, at);
    }
}

static mels_status read_either(parser *self, mels_error *error) {
    size_t stray_line = 0; /* the first that is neither a header nor a comment */
    int starts_array = 0;
    self->choice = (cli_choice){.named = self->hooks->columns};
    for (int titles = 0, first = 0; titles < MOST_TITLE_LINES && (first = find_line(self)) != CLI_NO_BYTE; titles++) {
        char *line = NULL;
        size_t number = 0;
        if (first == '{' && starts_array)
            break;
        if (first == '{' && stray_line) {
            start_row(self, stray_line);
            read_object(self, "");
            CLI_TRY(end_row(self, error));
        }
        if (first == '{')
            return read_objects(self, error);
        if (is_header(self))
            return read_table(self, error);
        CLI_TRY(mels_cli_next_line(self->reader, &line, &number, error));
        starts_array |= first == '[' && !stray_line;
        stray_line = stray_line || first == '#' ? stray_line : number;
    }
    CLI_TRY(mels_cli_reader_check(self->reader, 0, error));
    if (starts_array)
        return CLI_FAIL_USAGE(error, "%s is a JSON array; a manifest is JSONL, with one object on each line",
                              self->reader->name);
    return fail_for_column(self, "header with a column", CLI_PATH, error);
}

mels_status mels_cli_read_manifest(cli_reader *reader, const cli_manifest_hooks *hooks, mels_error *error) {
    parser *self = make_parser(reader, hooks);
    const mels_status status = self ? read_either(self, error) : CLI_FAIL_MEMORY(error);
    free(self);
    return status;
}

mels_status mels_cli_looks_like_manifest(cli_reader *reader, int *looks, mels_error *error) {
    static const char *const usual[CLI_ROLES] = {NULL};
    const cli_manifest_hooks hooks = {.columns = usual};
    parser *self = make_parser(reader, &hooks);
    if (!self)
        return CLI_FAIL_MEMORY(error);
    *looks = find_line(self) == '{' || try_header(self, 0);
    free(self);
    return MELS_OK;
}
