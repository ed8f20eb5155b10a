#include "dataset/entries.h"

#include "text/names.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

mels_entry *mels_entry_start(mels_dataset *dataset, const char *path, const char *listed_in, size_t line) {
    mels_entry *entry = &dataset->entry;
    memset(entry, 0, offsetof(mels_entry, path));
    *entry->id = *entry->problem = '\0';
    entry->extent = MELS_WHOLE_FILE;
    entry->fields = "";
    entry->listed_in = listed_in;
    entry->line = line;
    /* In a file, "-" is a name like any other. */
    if (!mels_copy(entry->path, sizeof entry->path, listed_in && strcmp(path, "-") == 0 ? "./-" : path))
        mels_entry_fail(entry, "%.200s...: the path is too long", path);
    return entry;
}

void mels_entry_fail(mels_entry *entry, const char *format, ...) {
    if (*entry->problem)
        return;
    mels_text text = MELS_TEXT(entry->problem);
    if (entry->listed_in)
        mels_text_format(&text, "%.400s, line %zu: ", entry->listed_in, entry->line);
    va_list values;
    va_start(values, format);
    vsnprintf(text.data + text.length, text.capacity - text.length, format, values);
    va_end(values);
}

static void add_extent_to_id(mels_entry *entry) {
    const mels_extent extent = entry->extent;
    const size_t length = strlen(entry->id);
    mels_text text = mels_text_in(entry->id + length, sizeof entry->id - length);
    if (extent.start >= 0 && extent.duration < 0)
        mels_text_format(&text, "-%lld-end", llround(1000 * extent.start));
    else if (extent.start >= 0)
        mels_text_format(&text, "-%lld-%lld", llround(1000 * extent.start),
                         llround(1000 * (extent.start + extent.duration)));
    if (extent.channel >= 0)
        mels_text_format(&text, "-ch%d", (int)extent.channel);
}

void mels_entry_name_by_path(mels_dataset *dataset, const char *name) {
    mels_entry *entry = &dataset->entry;
    char absolute[MELS_PATH_BYTES];
    if (dataset->spec.root) {
        if (mels_absolute_path(dataset->here, entry->path, absolute) && mels_starts_with(absolute, dataset->root))
            name = absolute + strlen(dataset->root);
        else
            mels_entry_fail(entry, "%s: it is not below --root %s", entry->path, dataset->spec.root);
    }
    if (*entry->problem)
        return;
    mels_id_of_path(name, entry->id);
    if (entry->flags & MELS_ITEM_SHARD) /* NAME.tar.gz has lost only its last extension */
        entry->id[strlen(entry->id) - mels_tar_ending(entry->id)] = '\0';
    add_extent_to_id(entry);
}

void mels_entry_name_as_given(mels_entry *entry, const char *id) {
    entry->flags |= MELS_ITEM_NAMED;
    mels_copy(entry->id, sizeof entry->id, id);
}

mels_status mels_entry_give(mels_dataset *dataset, mels_error *error) {
    const mels_entry *entry = &dataset->entry;
    const mels_extent extent = entry->extent;
    const size_t length = strlen(entry->path);
    mels_source_spec source = dataset->source;
    source.path = entry->path;
    source.first_byte = entry->first_byte;
    source.byte_count = entry->byte_count;
    const mels_request request = {.size = sizeof request,
                                  .source = &source,
                                  .flags = MELS_REQUEST_STRICT |
                                           (extent.start < 0 ? MELS_REQUEST_ROUNDED_DURATION : 0) |
                                           (extent.channel < 0 ? 0 : MELS_REQUEST_CHANNEL),
                                  .offset = fmax(extent.start, 0),
                                  .duration = fmax(extent.duration, 0),
                                  .channel = extent.channel < 0 ? 0 : extent.channel};
    const mels_item item = {.size = sizeof item,
                            .id = entry->id,
                            .fields = entry->fields,
                            .request = &request,
                            .problem = *entry->problem ? entry->problem : NULL,
                            .listed_in = entry->listed_in,
                            .line = (int64_t)entry->line,
                            .written = entry->path + (entry->added < length ? entry->added : length),
                            .flags = entry->flags,
                            .input = dataset->input};
    dataset->summary.items++;
    return dataset->spec.take(dataset->spec.user, &item, error);
}

mels_status mels_give_bad_line(mels_dataset *dataset, const char *file, size_t line, const char *problem,
                               mels_error *error) {
    mels_entry *entry = mels_entry_start(dataset, file, file, line);
    mels_entry_fail(entry, "%s", problem);
    mels_format(entry->id, sizeof entry->id, "%s:%zu", mels_last_part(file), line);
    return mels_entry_give(dataset, error);
}
