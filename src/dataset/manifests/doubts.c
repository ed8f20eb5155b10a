#include "dataset/manifests/doubts.h"

#include "text/ascii.h"
#include "text/names.h"

#include <math.h>

#define TIME_FLAGS "name the times with --offset-column, --end-column or --duration-column, and --time-unit"
#define OR_LABELS "; or pass --whole-files if they are labels"

/* Whether the column has not been named yet. It then counts as named. */
static bool is_new(mels_doubts *doubts, const char *name) {
    for (size_t i = 0; i < doubts->count; i++)
        if (strncmp(doubts->said[i], name, MELS_JSON_NAME_BYTES - 1) == 0)
            return false;
    if (doubts->count == MELS_MOST_DOUBTS)
        return false;
    mels_copy(doubts->said[doubts->count++], MELS_JSON_NAME_BYTES, name);
    return true;
}

static bool is_letter(char c) {
    return mels_ascii_lower(c) >= 'a' && mels_ascii_lower(c) <= 'z';
}

/* Words end at whatever is no letter, and before a capital that follows a small letter. */
static bool has_word(const char *name, const char *words) {
    for (size_t length = 1; *name; name += length) {
        length = 1;
        while (is_letter(*name) && is_letter(name[length]) && (name[length] >= 'a' || name[length - 1] < 'a'))
            length++;
        if (is_letter(*name) && mels_is_among(words, name, length))
            return true;
    }
    return false;
}

static bool is_named_as_time(const char *name, mels_extent extent) {
    const bool lacks_length = extent.start >= 0 && extent.duration < 0;
    return has_word(name,
                    " start begin beg onset offset end stop finish tmin tmax xmin xmax starttime begintime endtime"
                    " stoptime tstart tbegin tbeg tend tstop stime btime etime ") ||
           mels_is_among(" from to t0 t1 t2 ", name, strlen(name)) ||
           (lacks_length && has_word(name, " dur duration length len "));
}

static void doubt_field(mels_doubts *doubts, const mels_row *row, const mels_dataset_spec *spec,
                        const mels_columns *columns) {
    const char *name = columns->name, *path = row->values[MELS_ROLE_PATH];
    /* A first column of whole numbers is pandas' index. */
    const bool is_nameless =
        columns->header && !*name && (columns->count > 1 || columns->cell[strspn(columns->cell, "0123456789")]);
    const bool may_be_time = !spec->whole_files && is_named_as_time(name, row->extent);
    const bool may_be_path = !spec->path_column && !spec->path_template && mels_is_usual_name(MELS_ROLE_PATH, name);
    char buffer[MELS_PATH_BYTES];
    mels_text value = MELS_TEXT(buffer);
    if (!(is_nameless || may_be_time || may_be_path) || !mels_columns_value(columns, &value) || !*buffer)
        return;
    if (is_nameless && is_new(doubts, ""))
        MELS_WARN_CALLER(doubts->caller,
                         "%.400s, line %zu: column %zu has no name, so it is left out; name it in the header",
                         doubts->manifest, row->line, columns->count);
    if (may_be_time && strchr("0123456789.", *buffer) && is_new(doubts, name))
        MELS_WARN_CALLER(
            doubts->caller,
            "%.400s: the column \"%.100s\" looks like a time, but is not used to cut the audio; " TIME_FLAGS OR_LABELS,
            doubts->manifest, name);
    if (may_be_path && mels_is_named_as_audio(buffer) && strcmp(buffer, path) != 0 && is_new(doubts, name))
        MELS_WARN_CALLER(doubts->caller,
                         "%.300s, line %zu: the column \"%.100s\" names %.200s, but %.200s is read; choose the column "
                         "with --path-column",
                         doubts->manifest, row->line, name, buffer, path);
}

static void doubt_end(mels_doubts *doubts, const mels_row *row, const mels_choice *choice, const char *name) {
    const double end = mels_read_time(row->values[MELS_ROLE_END]);
    const double read_end = fmax(row->extent.start, 0) + row->extent.duration;
    if (end >= 0 && fabs(end - read_end) > MELS_ROUNDING_SECONDS && !choice->spec->duration_column &&
        is_new(doubts, name))
        MELS_WARN_CALLER(
            doubts->caller,
            "%.400s, line %zu: the column \"%.100s\" says %g, but the duration, which is used, ends at %g; "
            "choose with --end-column or --duration-column",
            doubts->manifest, row->line, name, end, read_end);
}

static void doubt_cut(mels_doubts *doubts, const mels_choice *choice, mels_role role, const char *name) {
    const mels_dataset_spec *spec = choice->spec;
    const bool is_start = role == MELS_ROLE_OFFSET;
    const bool is_meant = spec->offset_column || (!is_start && (spec->duration_column || spec->end_column));
    if (is_start && choice->offset_is_end && is_new(doubts, name))
        MELS_WARN_CALLER(doubts->caller,
                         "%.400s: the columns \"onset\" and \"offset\" are read as a start and an end; to be sure, "
                         "pass --offset-column onset and --end-column offset" OR_LABELS,
                         doubts->manifest);
    if (choice->is_audio_folder && choice->has_file_name && !is_meant && is_new(doubts, "(labels)"))
        MELS_WARN_CALLER(doubts->caller,
                         "%.400s: the column \"%.100s\" and any other times cut the audio here, but to "
                         "Hugging Face's datasets they are labels; pass --whole-files for that, or --%s-column to cut",
                         doubts->manifest, name,
                         is_start                ? "offset"
                         : role == MELS_ROLE_END ? "end"
                                                 : "duration");
}

/* The other members of an audio value of Hugging Face's datasets only repeat what the file holds. */
static void doubt_object(mels_doubts *doubts, const mels_row *row, const mels_json_member *object) {
    mels_json_member member;
    for (mels_json_reader reader = {.cursor = object->value.start}; mels_json_next(&reader, &member) > 0;)
        if (!mels_is_among(" path bytes array sampling_rate ", member.name, strlen(member.name)) &&
            is_new(doubts, object->name))
            MELS_WARN_CALLER(doubts->caller,
                             "%.400s, line %zu: of \"%.100s\" only the path is read, so \"%.100s\" and any other "
                             "members are left out; move them to the top level of the row",
                             doubts->manifest, row->line, object->name, member.name);
}

static void doubt_quotes(mels_doubts *doubts, const mels_row *row, const mels_choice *choice,
                         const mels_columns *columns) {
    const mels_cells *cells = columns->cells;
    if (!doubts->unquoted_line && cells->has_needless_quotes)
        doubts->unquoted_line = row->line;
    doubts->has_bare_quote |= cells->has_bare_quote;
    if (doubts->unquoted_line && doubts->has_bare_quote && is_new(doubts, "(quotes)"))
        MELS_WARN_CALLER(doubts->caller,
                         "%.400s, line %zu: the quotes around a whole cell are removed, here and in later rows, "
                         "although other cells have quotes as text; to keep them, write \"\"\"text\"\"\"",
                         doubts->manifest, doubts->unquoted_line);
    /* Where rows name their audio with its extension, a quotation that runs over them is an error already. */
    const bool may_hide_rows =
        cells->spans_lines && (choice->spec->path_template || !mels_is_named_as_audio(row->values[MELS_ROLE_PATH]));
    for (mels_columns each = *columns; may_hide_rows && mels_columns_next(&each);)
        if (strchr(each.cell, '\n') && strpbrk(each.cell, ",;") && is_new(doubts, "(lines)"))
            MELS_WARN_CALLER(
                doubts->caller,
                "%.400s, line %zu: a quotation runs on over several lines, which are read as one row, as are any later "
                "ones; if they are rows, put quotes around each cell that holds a quote, and double that",
                doubts->manifest, row->line);
}

void mels_doubt_comment(mels_doubts *doubts, const mels_row *row, const mels_choice *choice) {
    if (choice->spec->path_template && is_new(doubts, "(comment)"))
        MELS_WARN_CALLER(doubts->caller,
                         "%.400s, line %zu: it is skipped as a comment, as are any later lines like it; if it is a "
                         "row, give it one cell for each column",
                         doubts->manifest, row->line);
}

void mels_doubt_row(mels_doubts *doubts, const mels_row *row, const mels_choice *choice, const mels_columns *columns) {
    if (columns->header)
        doubt_quotes(doubts, row, choice, columns);
    for (mels_columns each = *columns; mels_columns_next(&each);) {
        const mels_role role = mels_role_of(choice, each.count - 1);
        if (role == MELS_ROLES)
            doubt_field(doubts, row, choice->spec, &each);
        else if (!each.header && *each.member.value.start == '{')
            doubt_object(doubts, row, &each.member);
        else if (role == MELS_ROLE_END)
            doubt_end(doubts, row, choice, each.name);
        if (role >= MELS_ROLE_OFFSET && role <= MELS_ROLE_END && *row->values[role])
            doubt_cut(doubts, choice, role, each.name);
    }
}
