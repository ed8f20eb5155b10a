#include "dataset/manifests/row.h"

enum { MOST_NAMES_COMPARED = 256 };

void mels_row_start(mels_row *row, size_t line) {
    row->line = line;
    *row->problem = *row->fields = '\0';
    for (int role = 0; role < MELS_ROLES; role++)
        *row->values[role] = '\0';
}

void mels_row_require_utf8(mels_row *row, const char *text) {
    while (*text)
        if ((unsigned char)*text < 0x80) {
            text++;
        } else if (mels_is_stray(mels_next_character(&text))) {
            mels_reject(row->problem, "its text is not in UTF-8; save the file in that encoding");
            return;
        }
}

/* A table's second "caption" is called "caption.1", as pandas calls it, since JSON would keep only one. */
static void add_table_name(mels_text *fields, const mels_columns *columns) {
    int repeats = 0;
    const char *earlier = columns->header->text;
    for (int i = 0; earlier < columns->name && i < MOST_NAMES_COMPARED; i++, earlier += strlen(earlier) + 1)
        repeats += strcmp(earlier, columns->name) == 0;
    mels_json_add_string(fields, columns->name);
    if (repeats && !fields->cut) {
        fields->length--; /* the closing quote */
        mels_text_format(fields, ".%d\"", repeats);
    }
}

static void add_field(mels_text *fields, const mels_columns *columns) {
    const mels_json_member *member = &columns->member;
    mels_text_add(fields, fields->length ? ", " : "{", fields->length ? 2 : 1);
    if (columns->header) {
        add_table_name(fields, columns);
        mels_text_add(fields, ": ", 2);
        mels_json_add_string(fields, columns->cell);
    } else {
        mels_text_add(fields, member->quoted_name.start, member->quoted_name.length);
        mels_text_add(fields, ": ", 2);
        mels_text_add(fields, member->value.start, member->value.length);
    }
}

static void take_columns(mels_row *row, const mels_choice *choice, mels_columns columns) {
    mels_text fields = MELS_TEXT(row->fields);
    while (mels_columns_next(&columns)) {
        const mels_role role = mels_role_of(choice, columns.count - 1);
        if (columns.header)
            mels_row_require_utf8(row, columns.cell);
        if (role < MELS_ROLES) {
            mels_text value = MELS_TEXT(row->values[role]);
            mels_copy(row->names[role], sizeof row->names[role], columns.name);
            if (!mels_columns_value(&columns, &value))
                mels_reject(row->problem, "its \"%.60s\" is not a single value of a usable length", columns.name);
        } else if (*columns.name || !columns.header) {
            add_field(&fields, &columns);
        }
    }
    mels_text_add(&fields, "}", fields.length > 0);
    if (fields.cut)
        mels_reject(row->problem, "its other columns are too long");
}

static bool add_value_of(mels_text *path, mels_columns columns, const char *name, size_t length) {
    const size_t before = path->length;
    while (mels_columns_next(&columns))
        if (mels_is_same_name(columns.name, name, length))
            return mels_columns_value(&columns, path) && path->length > before;
    return false;
}

static void fill_template(mels_row *row, const char *template, const mels_columns *columns) {
    mels_text path = MELS_TEXT(row->values[MELS_ROLE_PATH]);
    size_t length = 0;
    for (const char *name = NULL; (name = mels_template_column(template, &length)) != NULL;
         template = name + length + 1) {
        mels_text_add(&path, template, (size_t)(name - 1 - template));
        if (!add_value_of(&path, *columns, name, length))
            mels_reject(row->problem, "it has no usable \"%.*s\" for --path-template", (int)length, name);
    }
    mels_text_add(&path, template, strlen(template));
    if (path.cut)
        mels_reject(row->problem, "its path is too long");
}

void mels_row_read(mels_row *row, const mels_choice *choice, const mels_columns *columns) {
    take_columns(row, choice, *columns);
    if (choice->spec->path_template)
        fill_template(row, choice->spec->path_template, columns);
    if (!*row->values[MELS_ROLE_PATH])
        mels_reject(row->problem, "it has no path");
    mels_extent_words words = {mels_trim(row->values[MELS_ROLE_OFFSET]),
                               mels_trim(row->values[MELS_ROLE_DURATION]),
                               mels_trim(row->values[MELS_ROLE_END]),
                               mels_trim(row->values[MELS_ROLE_CHANNEL]),
                               row->names[MELS_ROLE_OFFSET],
                               row->names[MELS_ROLE_DURATION],
                               row->names[MELS_ROLE_END]};
    if (choice->is_nemo && !columns->header && mels_read_time(words.duration) == 0) /* NeMo's way to say "all" */
        words.duration = "";
    row->extent = mels_read_extent(&words, choice->spec->time_unit, row->problem);
}
