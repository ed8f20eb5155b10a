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
    return has_word(name, " start begin beg onset offset end stop finish starttime endtime tmin tmax xmin xmax ") ||
           mels_is_among(" from to ", name, strlen(name)) ||
           (lacks_length && has_word(name, " dur duration length len "));
}

static void doubt_field(mels_doubts *doubts, const mels_row *row, const mels_dataset_spec *spec,
                        const mels_columns *columns) {
    const char *name = columns->name, *path = row->values[MELS_ROLE_PATH];
    const bool is_nameless = columns->header && !*name && columns->count > 1; /* the first is pandas' index */
    const bool may_be_time = !spec->whole_files && is_named_as_time(name, row->extent);
    const bool may_be_path = !spec->path_column && !spec->path_template && mels_is_usual_name(MELS_ROLE_PATH, name);
    char buffer[MELS_PATH_BYTES];
    mels_text value = MELS_TEXT(buffer);
    if (!(is_nameless || may_be_time || may_be_path) || !mels_columns_value(columns, &value) || !*buffer)
        return;
    if (is_nameless && is_new(doubts, ""))
        MELS_WARN_CALLER(doubts->caller, "%.400s, line %zu: column %zu has no name, so it is left out",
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

static void doubt_start(mels_doubts *doubts, const mels_choice *choice, const char *name) {
    if (choice->offset_is_end && is_new(doubts, name))
        MELS_WARN_CALLER(doubts->caller,
                         "%.400s: the columns \"onset\" and \"offset\" are read as a start and an end; to be sure, "
                         "pass --offset-column onset --end-column offset" OR_LABELS,
                         doubts->manifest);
    if (choice->is_audio_folder && choice->has_file_name && !choice->spec->offset_column && is_new(doubts, name))
        MELS_WARN_CALLER(
            doubts->caller,
            "%.400s: the column \"%.100s\" and any \"end\" or \"duration\" cut the audio here, but to "
            "Hugging Face's datasets they are labels; pass --whole-files for that, or --offset-column to cut",
            doubts->manifest, name);
}

void mels_doubt_row(mels_doubts *doubts, const mels_row *row, const mels_choice *choice, const mels_columns *columns) {
    for (mels_columns each = *columns; mels_columns_next(&each);) {
        const mels_role role = mels_role_of(choice, each.count - 1);
        if (role == MELS_ROLES)
            doubt_field(doubts, row, choice->spec, &each);
        else if (role == MELS_ROLE_END)
            doubt_end(doubts, row, choice, each.name);
        else if (role == MELS_ROLE_OFFSET && row->extent.start >= 0)
            doubt_start(doubts, choice, each.name);
    }
}
