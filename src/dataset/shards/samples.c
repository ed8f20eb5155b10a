#include "dataset/shards/samples.h"

#include "base/memory.h"
#include "text/json.h"

#include <stdbool.h>

enum { FIELDS_BYTES = 1 << 20 };

typedef struct sampling {
    mels_dataset *dataset; /* its entry is the present sample */
    bool has_audio;
    mels_text fields;
    char path[MELS_PATH_BYTES], audio_field[MELS_PATH_BYTES], fields_text[FIELDS_BYTES];
} sampling;

static void add_field(sampling *self, const char *name, int64_t first_byte, int64_t bytes) {
    mels_text_format(&self->fields, self->fields.length ? ", " : "{");
    mels_json_add_string(&self->fields, name);
    mels_text_format(&self->fields, ": [%lld, %lld]", (long long)first_byte, (long long)bytes);
}

/* A sample without audio is no item; the shard's visit warns of it. */
static mels_status give_sample(sampling *self, mels_error *error) {
    mels_entry *entry = &self->dataset->entry;
    if (!self->has_audio)
        return MELS_OK;
    mels_text_add(&self->fields, "}", self->fields.length > 0);
    if (!entry->byte_count || self->fields.cut)
        mels_entry_fail(entry, "%.400s, sample %.400s: %s", self->path, entry->id,
                        entry->byte_count ? "it has too many members" : "its audio is empty");
    entry->fields = *entry->problem ? "" : self->fields.data;
    return mels_entry_give(self->dataset, error);
}

static mels_status take_member(void *user, const mels_member *member, mels_error *error) {
    sampling *self = user;
    mels_entry *entry = &self->dataset->entry;
    if (member->starts_sample) {
        MELS_TRY(give_sample(self, error));
        mels_entry_start(self->dataset, self->path, NULL, 0);
        mels_entry_name_as_given(entry, member->key);
        entry->flags |= MELS_ITEM_MEMBER;
        entry->added = sizeof entry->path;
        self->has_audio = false;
        self->fields = MELS_TEXT(self->fields_text);
    }
    if (member->problem)
        mels_entry_fail(entry, "%s", member->problem);
    if (member->is_main) {
        if (self->has_audio)
            add_field(self, self->audio_field, entry->first_byte, entry->byte_count);
        self->has_audio = true;
        mels_copy(self->audio_field, sizeof self->audio_field, member->field);
        entry->first_byte = member->first_byte;
        entry->byte_count = member->bytes;
    } else if (*member->key) {
        add_field(self, member->field, member->first_byte, member->bytes);
    }
    return MELS_OK;
}

static void pass_warning_on(void *user, const char *message) {
    MELS_WARN_CALLER(&((const sampling *)user)->dataset->caller, "%s", message);
}

static int is_cancelled(void *user) {
    return mels_caller_poll(&((const sampling *)user)->dataset->caller, NULL) != MELS_OK;
}

mels_status mels_give_file_or_shard(mels_dataset *dataset, mels_error *error) {
    if (!(dataset->entry.flags & MELS_ITEM_SHARD) || !dataset->spec.open_shards || *dataset->entry.problem)
        return mels_entry_give(dataset, error);
    sampling *self = mels_alloc(sizeof *self);
    if (!self)
        return MELS_FAIL_MEMORY(error, "a tar shard");
    self->dataset = dataset;
    self->has_audio = false;
    mels_copy(self->path, sizeof self->path, dataset->entry.path);
    const mels_shard_spec spec = {sizeof spec, self->path, 0, self, take_member, pass_warning_on, is_cancelled};
    mels_status status = mels_shard_visit(&spec, error);
    if (status == MELS_OK)
        status = give_sample(self, error);
    mels_dealloc(self);
    return status;
}
