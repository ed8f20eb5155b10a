#include "dataset/manifests/roles.h"

#include "text/ascii.h"

enum { MOST_NAMES = 8, NAMED_BY_FLAG = MOST_NAMES + 2 };

/* The best names come first. */
static const struct {
    const char *flag, *names[MOST_NAMES];
} roles[MELS_ROLES] = {
    [MELS_ROLE_PATH] = {"path",
                        {"audio_filepath", "path", "file", "file_name", "filename", "audio", "wav", "audio_filename"}},
    [MELS_ROLE_ID] = {"id", {"id"}},
    [MELS_ROLE_OFFSET] = {"offset", {"offset", "start"}},
    [MELS_ROLE_DURATION] = {"duration", {"duration"}},
    [MELS_ROLE_END] = {"end", {"end"}},
    [MELS_ROLE_CHANNEL] = {"channel", {NULL}},
};

const char *mels_named_column(const mels_dataset_spec *spec, mels_role role) {
    const char *const named[MELS_ROLES] = {spec->path_column,     spec->id_column,  spec->offset_column,
                                           spec->duration_column, spec->end_column, spec->channel_column};
    return named[role];
}

static int folded(char c) {
    return c == ' ' || c == '-' ? '_' : mels_ascii_lower(c);
}

bool mels_is_same_name(const char *a, const char *b, size_t b_length) {
    for (; *a && b_length && folded(*a) == folded(*b); b_length--)
        a++, b++;
    return !*a && (!b_length || !*b);
}

static bool is_called(const char *name, const char *wanted) {
    return wanted && folded(*name) == folded(*wanted) && mels_is_same_name(name, wanted, SIZE_MAX);
}

static int usual_merit(mels_role role, const char *name) {
    for (int i = 0; i < MOST_NAMES && roles[role].names[i]; i++)
        if (is_called(name, roles[role].names[i]))
            return MOST_NAMES - i;
    return 0;
}

bool mels_is_usual_name(mels_role role, const char *name) {
    return usual_merit(role, name) > 0;
}

/* Whether the flags leave it to the names to say which column has the role. */
static bool is_open(const mels_dataset_spec *spec, mels_role role) {
    if (mels_named_column(spec, role) || (role == MELS_ROLE_PATH && spec->path_template))
        return false;
    /* Whoever names the end means it, and not a duration that may be the whole file's. */
    return role < MELS_ROLE_OFFSET || !(spec->whole_files || (role == MELS_ROLE_DURATION && spec->end_column));
}

static int merit_of(const mels_choice *choice, mels_role role, const char *name) {
    if (role == MELS_ROLE_PATH && choice->is_audio_folder && is_called(name, "file_name"))
        return MOST_NAMES + 1;
    if (role == MELS_ROLE_END && choice->spec->time_unit && is_called(name, "stop"))
        return 1;
    return usual_merit(role, name);
}

static bool consider(mels_choice *choice, mels_role role, int merit, size_t column) {
    if (merit <= choice->merit[role])
        return false;
    choice->merit[role] = merit;
    choice->column[role] = column;
    return true;
}

void mels_choice_offer(mels_choice *choice, const char *name, size_t column) {
    const mels_dataset_spec *spec = choice->spec;
    size_t length = 0;
    const char *needed = mels_template_column(spec->path_template, &length);
    choice->fits_template |= needed && mels_is_same_name(name, needed, length);
    choice->has_file_name |= is_called(name, "file_name");
    choice->sentence = is_called(name, "sentence") ? column + 1 : choice->sentence;
    choice->is_nemo |= is_called(name, "audio_filepath") || is_called(name, "audio_filename");
    for (mels_role role = 0; role < MELS_ROLES; role++)
        if (is_called(name, mels_named_column(spec, role))) {
            consider(choice, role, NAMED_BY_FLAG, column);
            return;
        }
    for (mels_role role = 0; role < MELS_ROLES; role++)
        if (is_open(spec, role) && consider(choice, role, merit_of(choice, role, name), column))
            return;
    if (is_called(name, "onset")) {
        choice->has_onset = true;
        choice->onset = column;
    }
}

void mels_choice_settle(mels_choice *choice) {
    const mels_dataset_spec *spec = choice->spec;
    /* To those who label sound events, an offset is where the event stops. */
    choice->offset_is_end = choice->has_onset && choice->merit[MELS_ROLE_OFFSET] == MOST_NAMES;
    if (choice->offset_is_end) {
        consider(choice, MELS_ROLE_END, 1, choice->column[MELS_ROLE_OFFSET]);
        choice->column[MELS_ROLE_OFFSET] = choice->onset;
    }
    /* Beside such an end, a duration is the whole file's. */
    if ((spec->time_unit || choice->offset_is_end) && choice->merit[MELS_ROLE_END] && !spec->duration_column)
        choice->merit[MELS_ROLE_DURATION] = 0;
}

mels_role mels_role_of(const mels_choice *choice, size_t column) {
    mels_role role = 0;
    while (role < MELS_ROLES && !(choice->merit[role] && choice->column[role] == column))
        role++;
    return role;
}

bool mels_choice_has_path(const mels_choice *choice) {
    return choice->merit[MELS_ROLE_PATH] || choice->fits_template;
}

void mels_text_add_column_names(mels_text *text, const mels_dataset_spec *spec, mels_role role) {
    size_t length = 0;
    const char *needed = mels_template_column(spec->path_template, &length);
    if (role == MELS_ROLE_PATH && needed) {
        mels_text_format(text, "\"%.*s\", which --path-template names", (int)length, needed);
    } else if (mels_named_column(spec, role)) {
        mels_text_format(text, "\"%s\", which --%s-column names", mels_named_column(spec, role), roles[role].flag);
    } else {
        for (int i = 0; i < MOST_NAMES && roles[role].names[i]; i++)
            mels_text_format(text, "%s%s", !i ? "" : i + 1 < MOST_NAMES ? ", " : " or ", roles[role].names[i]);
        mels_text_format(text, "; name another with --%s-column, or make paths with --path-template", roles[role].flag);
    }
}

const char *mels_template_column(const char *template, size_t *length) {
    const char *opening = template ? strchr(template, '{') : NULL;
    const char *closing = opening ? strchr(opening, '}') : NULL;
    *length = closing ? (size_t)(closing - opening - 1) : 0;
    return closing ? opening + 1 : NULL;
}
