#include "dataset/manifests/manifest.h"

#include "base/memory.h"
#include "dataset/manifests/doubts.h"
#include "text/names.h"

enum { MOST_TITLE_LINES = 50 };

typedef struct parser {
    mels_reader *reader;
    const mels_manifest_hooks *hooks;
    mels_choice no_choice, choice;
    mels_choice seen; /* in JSONL: the roles that any line so far has had a key for */
    mels_doubts doubts;
    mels_dialect dialect;
    mels_cells header, cells;
    bool is_at_top;      /* of a table without a header: no row has come yet */
    bool has_object;     /* some line has been valid JSON */
    size_t widest_title; /* the most cells of a line that was skipped on the way to the header */
    mels_row row;
    char header_text[MELS_CELLS_BYTES], cells_text[MELS_CELLS_BYTES];
} parser;

/* Most of it is never touched, and so takes no memory. */
static parser *make_parser(mels_reader *reader, const mels_manifest_hooks *hooks) {
    parser *self = mels_alloc(sizeof *self);
    if (self) {
        memset(self, 0, offsetof(parser, row));
        self->reader = reader;
        self->hooks = hooks;
        self->no_choice.spec = hooks->spec;
        self->no_choice.is_audio_folder = mels_starts_with(mels_last_part(reader->name), "metadata.");
        self->doubts.caller = hooks->caller;
        self->doubts.manifest = reader->name;
        self->header.text = self->header_text;
        self->cells.text = self->cells_text;
    }
    return self;
}

/* ---- Rows of either format ---- */

/* Returns how the columns ended, for the caller to check. */
static mels_json_reader choose(parser *self, mels_columns columns) {
    self->choice = self->no_choice;
    while (mels_columns_next(&columns))
        mels_choice_offer(&self->choice, columns.name, columns.count - 1);
    mels_choice_settle(&self->choice);
    return columns.json;
}

static mels_status give_row(parser *self, const mels_columns *columns, mels_error *error) {
    if (!*self->row.problem)
        mels_row_read(&self->row, &self->choice, columns);
    if (!*self->row.problem)
        mels_doubt_row(&self->doubts, &self->row, &self->choice, columns);
    return self->hooks->take(self->hooks->user, &self->row, error);
}

static mels_status fail_for_column(const parser *self, const char *what, mels_role role, const char *advice,
                                   mels_error *error) {
    char names[400];
    mels_text text = MELS_TEXT(names);
    mels_text_add_column_names(&text, self->hooks->spec, role);
    return MELS_FAIL(error, MELS_ERR_CONFIG, "%.400s has no %s called %s%s", self->reader->name, what, names, advice);
}

/* Fails unless there is a path, and each column that a flag names. */
static mels_status check_columns(const parser *self, const mels_choice *found, const char *what, mels_error *error) {
    for (mels_role role = 0; role < MELS_ROLES; role++)
        if (role == MELS_ROLE_PATH ? !mels_choice_has_path(found)
                                   : !found->merit[role] && mels_named_column(self->hooks->spec, role))
            return fail_for_column(self, what, role, "", error);
    return MELS_OK;
}

/* ---- JSONL ---- */

static mels_status read_object(parser *self, const char *line, size_t number, mels_error *error) {
    const mels_columns columns = {.json = {.cursor = line}};
    const mels_json_reader end = choose(self, columns);
    mels_row_start(&self->row, number);
    if (end.is_too_deep)
        mels_reject(self->row.problem, "its JSON is nested more than %d deep", MELS_JSON_MOST_DEPTH);
    else if (!end.ended || *end.cursor)
        mels_reject(self->row.problem, "it is not one valid JSON object");
    self->has_object |= !*self->row.problem;
    mels_row_require_utf8(&self->row, line);
    return give_row(self, &columns, error);
}

static mels_status take_line(void *user, char *line, size_t number, mels_error *error) {
    parser *self = user;
    line = mels_line_content(line);
    if (!line)
        return MELS_OK;
    MELS_TRY(read_object(self, line, number, error));
    self->seen.fits_template |= self->choice.fits_template;
    for (int role = 0; role < MELS_ROLES; role++)
        self->seen.merit[role] |= self->choice.merit[role];
    return MELS_OK;
}

static mels_status read_objects(parser *self, mels_error *error) {
    self->seen = self->no_choice;
    MELS_TRY(mels_visit_lines(self->reader, take_line, self, error));
    if (!self->has_object && !mels_choice_has_path(&self->seen))
        return MELS_FAIL(error, MELS_ERR_CONFIG, "%s is not JSONL, which has one valid JSON object on each line",
                         self->reader->name);
    return check_columns(self, &self->seen, "key", error);
}

/* ---- The rows of CSV and TSV ---- */

static mels_columns columns_of(const mels_cells *header, const mels_cells *cells) {
    return (mels_columns){.header = header, .cells = cells};
}

static bool names_audio(const mels_cells *cells) {
    for (mels_columns each = columns_of(cells, cells); mels_columns_next(&each);)
        if (mels_is_named_as_audio(each.cell))
            return true;
    return false;
}

/* Files that were joined end to end repeat their header. */
static bool repeats_header(const parser *self) {
    for (mels_columns each = columns_of(&self->header, &self->cells); mels_columns_next(&each);)
        if (strcmp(each.name, each.cell) != 0)
            return false;
    return true;
}

/* Whether the first column makes the path, as an id does, and so holds no free text. */
static bool starts_with_name(const parser *self) {
    size_t length = 0;
    const char *needed = mels_template_column(self->hooks->spec->path_template, &length);
    return needed ? mels_is_same_name(self->header.text, needed, length)
                  : mels_role_of(&self->choice, 0) == MELS_ROLE_PATH;
}

/* A row that names audio or has all its cells is a row, whatever it starts with. The exception is the notes above a
 * table such as AudioSet's. A spreadsheet adds empty cells to a comment too. */
static bool is_comment(const parser *self) {
    const mels_cells *cells = &self->cells;
    if (*cells->text != '#')
        return false;
    const bool has_blank = mels_blank_at(cells->text + 1), has_all = cells->total == self->header.total;
    if (cells->count == 1)
        return !names_audio(cells) || (has_blank && !has_all);
    return has_blank && !names_audio(cells) && (!has_all || (self->is_at_top && starts_with_name(self)));
}

/* Whether a cell of several lines names audio next to a separator, as a row would. */
static bool quotes_rows(const parser *self) {
    const char ends[] = {self->dialect.separator, '\n', '\0'};
    for (mels_columns each = columns_of(&self->cells, &self->cells); mels_columns_next(&each);)
        for (const char *part = strchr(each.cell, '\n') ? strpbrk(each.cell, ends) : ""; *part;
             part += 1 + strcspn(part + 1, ends)) {
            char word[MELS_PATH_BYTES];
            const size_t length = strcspn(part + 1, ends);
            if ((*part == *ends || part[1 + length] == *ends) &&
                mels_format(word, sizeof word, "%.*s", (int)length, part + 1) && mels_is_named_as_audio(word))
                return true;
        }
    return false;
}

static void check_cells(parser *self) {
    if (self->cells.has_open_quote)
        mels_reject(self->row.problem, "a quote is never closed");
    if (self->cells.spans_lines && quotes_rows(self))
        mels_reject(self->row.problem,
                    "a quotation runs on to line %zu, over lines that look like rows; put quotes around each cell that "
                    "holds a quote, and double that",
                    self->reader->line - (self->reader->text[self->reader->start - 1] == '\n'));
    if (self->cells.count > self->header.count)
        mels_reject(self->row.problem, "it has %zu cells, but only %zu columns have a name; name the others in %s%s",
                    self->cells.count, self->header.count, self->hooks->spec->columns ? "--columns" : "the header",
                    self->dialect.has_quotes ? ", or put quotes around a cell that holds the separator" : "");
}

static mels_status read_table(parser *self, mels_error *error) {
    mels_reader *reader = self->reader;
    const mels_columns columns = columns_of(&self->header, &self->cells);
    MELS_TRY(check_columns(self, &self->choice, "column", error));
    while (mels_peek(reader, 0) != MELS_NO_BYTE) {
        mels_split_row(reader, 0, self->dialect, &self->cells);
        if (self->cells.has_open_quote && self->cells.end > MELS_MOST_ROW_BYTES)
            return MELS_FAIL(error, MELS_ERR_CONFIG, "%s, line %zu: a quote is not closed within 1 MiB", reader->name,
                             reader->line);
        MELS_TRY(mels_reader_check(reader, self->cells.end, error));
        mels_row_start(&self->row, reader->line);
        mels_reader_advance(reader, self->cells.end);
        const bool is_skipped = is_comment(self);
        if (is_skipped && self->cells.count > 1 && !(self->is_at_top && starts_with_name(self)))
            mels_doubt_comment(&self->doubts, &self->row, &self->choice);
        if (!self->cells.filled || is_skipped || repeats_header(self))
            continue;
        self->is_at_top = false;
        check_cells(self);
        MELS_TRY(give_row(self, &columns, error));
    }
    return mels_reader_check(reader, 0, error);
}

/* ---- Their header ---- */

static void read_header(parser *self, size_t ahead, char separator) {
    self->dialect = (mels_dialect){separator, true, 0};
    mels_split_row(self->reader, ahead, self->dialect, &self->header);
    choose(self, columns_of(&self->header, &self->header));
    if (separator == '\t' && !self->header.has_needless_quotes)
        self->dialect.verbatim = self->choice.sentence;
}

/* A row can hold a cell such as "wav" too, under a header that has no usual name. */
static bool may_be_header(const parser *self) {
    if (!mels_choice_has_path(&self->choice) || names_audio(&self->header))
        return false;
    for (mels_columns each = columns_of(&self->header, &self->header); mels_columns_next(&each);)
        if (self->header.filled <= self->widest_title && mels_read_time(each.name) >= 0)
            return false;
    return true;
}

/* Reads the line `ahead` as the header, with the separator that gives it the most names. Returns how many, or 0 if it
 * cannot be one. */
static size_t try_header(parser *self, size_t ahead) {
    const char *separators = "\t,;|", *best = separators;
    size_t most = 0, widest = self->widest_title;
    for (const char *separator = separators; *separator; separator++) {
        read_header(self, ahead, *separator);
        widest = self->header.filled > widest ? self->header.filled : widest;
        if (self->header.filled > most && may_be_header(self)) {
            most = self->header.filled;
            best = separator;
        }
    }
    self->widest_title = most || ahead ? self->widest_title : widest;
    read_header(self, ahead, *best);
    return most;
}

/* A title such as "Audio" looks like a header of one column, but a fuller one follows it. */
static bool is_header(parser *self) {
    const size_t names = try_header(self, 0);
    size_t next = self->header.end;
    if (names != 1)
        return names > 1;
    while (mels_peek(self->reader, next) > 0 && strchr("\n\t,; ", mels_peek(self->reader, next)))
        next++;
    return try_header(self, next) <= 1 && try_header(self, 0);
}

/* How far ahead the first line is that does not start like a comment, or else the last line. */
static size_t find_plain_row(mels_reader *reader) {
    size_t row = mels_skip_blanks(reader, 0, '\t');
    for (size_t at = 0; mels_peek(reader, row) == '#' && mels_peek(reader, at) != MELS_NO_BYTE; at++)
        if (mels_peek(reader, at) == '\n' && mels_peek(reader, mels_skip_blanks(reader, at + 1, '\n')) > '\n')
            row = mels_skip_blanks(reader, at + 1, '\t');
    return row;
}

/* Of the separators that give the first row all its cells, or else of those that it has, the one that comes first. */
static void choose_separator(parser *self) {
    int best_fit = -1;
    size_t best_place = 0;
    const size_t ahead = find_plain_row(self->reader);
    for (const char *separator = "\t|;,"; *separator; separator++) {
        const mels_dialect dialect = {*separator, *separator != '|', 0};
        mels_split_row(self->reader, ahead, dialect, &self->cells);
        const int fit = self->cells.total == self->header.count ? 2 : self->cells.total > 1;
        const size_t place = *separator == '\t' ? 0 : strlen(self->cells.text); /* a tab is hardly ever text */
        if (fit > best_fit || (fit == best_fit && place < best_place)) {
            self->dialect = dialect;
            best_fit = fit;
            best_place = place;
        }
    }
}

static mels_status name_columns(parser *self, const char *names, mels_error *error) {
    if (strlen(names) > MELS_MOST_ROW_BYTES)
        return MELS_FAIL(error, MELS_ERR_CONFIG, "--columns is longer than any row");
    for (char *name = self->header.text;; names++) {
        const size_t length = strcspn(names, ",|");
        mels_format(name, length + 1, "%s", names);
        mels_copy(name, length + 1, mels_trim(name));
        name += strlen(name) + 1;
        self->header.total = ++self->header.count;
        names += length;
        if (!*names)
            break;
    }
    choose(self, columns_of(&self->header, &self->header));
    choose_separator(self);
    self->is_at_top = true;
    return MELS_OK;
}

/* ---- Which it is ---- */

/* Steps to the next line that is not empty, and returns its first character after any blanks; or MELS_NO_BYTE. */
static int find_line(parser *self) {
    for (;;) {
        const size_t at = mels_skip_blanks(self->reader, 0, '\n');
        if (mels_peek(self->reader, at) != '\n')
            return mels_peek(self->reader, at);
        mels_reader_advance(self->reader, at);
    }
}

/* What the lines before a header, or in place of one, have shown. */
typedef struct titles {
    size_t stray_line; /* the first that is no comment */
    size_t audio_line; /* the first that names audio */
    bool starts_array, starts_with_folder, is_of_fairseq;
} titles;

static mels_status skip_title(parser *self, int first, titles *seen, mels_error *error) {
    char *line = NULL;
    size_t number = 0;
    bool has_audio = false;
    for (const char *separator = "\t,;|"; *separator && first != '#'; separator++) {
        mels_split_row(self->reader, 0, (mels_dialect){*separator, true, 0}, &self->cells);
        has_audio |= self->cells.filled > 1 && names_audio(&self->cells);
    }
    MELS_TRY(mels_next_line(self->reader, &line, &number, error));
    const char *tab = strchr(line, '\t');
    seen->is_of_fairseq |= seen->starts_with_folder && number == 2 && tab && mels_read_time(tab + 1) >= 0;
    seen->starts_with_folder |= number == 1 && !tab;
    seen->starts_array |= first == '[' && !seen->stray_line;
    seen->stray_line = seen->stray_line || first == '#' ? seen->stray_line : number;
    seen->audio_line = seen->audio_line || !has_audio ? seen->audio_line : number;
    return MELS_OK;
}

static mels_status refuse(const parser *self, const titles *seen, mels_error *error) {
    const char *name = self->reader->name;
    if (seen->starts_array)
        return MELS_FAIL(error, MELS_ERR_CONFIG,
                         "%s is a JSON array; a manifest is JSONL, with one object on each line", name);
    if (seen->is_of_fairseq)
        return MELS_FAIL(
            error, MELS_ERR_CONFIG,
            "%.600s looks like fairseq's list, whose first line is the audio's folder and no header; remove "
            "that line, give the folder to --audio-root, and pass --columns path,samples",
            name);
    return fail_for_column(self, "header with a column", MELS_ROLE_PATH,
                           ". A table with no header needs --columns, and a plain list of paths goes to --list", error);
}

static mels_status read_either(parser *self, mels_error *error) {
    titles seen = {0};
    if (self->hooks->spec->columns && find_line(self) != '{') {
        MELS_TRY(name_columns(self, self->hooks->spec->columns, error));
        return read_table(self, error);
    }
    for (int count = 0, first = 0; count < MOST_TITLE_LINES && (first = find_line(self)) != MELS_NO_BYTE; count++) {
        if (first == '{' && seen.starts_array)
            break;
        if (first == '{' && seen.stray_line)
            MELS_TRY(read_object(self, "", seen.stray_line, error));
        if (first == '{')
            return read_objects(self, error);
        if (!is_header(self)) {
            MELS_TRY(skip_title(self, first, &seen, error));
            continue;
        }
        if (seen.audio_line)
            MELS_WARN_CALLER(self->hooks->caller,
                             "%.600s, line %zu: it names audio, but is skipped, since the header comes on line %zu",
                             self->reader->name, seen.audio_line, self->reader->line);
        return read_table(self, error);
    }
    MELS_TRY(mels_reader_check(self->reader, 0, error));
    return refuse(self, &seen, error);
}

mels_status mels_read_manifest(mels_reader *reader, const mels_manifest_hooks *hooks, mels_error *error) {
    parser *self = make_parser(reader, hooks);
    const mels_status status = self ? read_either(self, error) : MELS_FAIL_MEMORY(error, "a manifest's row");
    mels_dealloc(self);
    return status;
}

mels_status mels_looks_like_manifest(mels_reader *reader, bool *looks, mels_error *error) {
    const mels_dataset_spec usual = MELS_INIT(mels_dataset_spec);
    const mels_manifest_hooks hooks = {.spec = &usual};
    parser *self = make_parser(reader, &hooks);
    if (!self)
        return MELS_FAIL_MEMORY(error, "a manifest's row");
    *looks = find_line(self) == '{' || try_header(self, 0);
    mels_dealloc(self);
    return MELS_OK;
}
