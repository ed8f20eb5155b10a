/* mels_shard_visit: which members of a tar make up a sample, as WebDataset has it. */
#include "base/memory.h"
#include "base/sized.h"
#include "dataset/shards/archive.h"
#include "os/locale.h"
#include "text/ascii.h"
#include "text/names.h"

typedef struct odd_samples {
    int64_t count;
    char first[200]; /* its key */
} odd_samples;

typedef struct grouping {
    mels_shard_spec spec;
    mels_caller caller;
    int64_t clips; /* of the present sample, as are the next two */
    bool has_plain_clip, has_problem;
    char key[MELS_PATH_BYTES], field[MELS_PATH_BYTES], problem[MELS_MESSAGE_BYTES];
    mels_text outputs; /* of the present sample, as far as they fit: its fields, with "npy" for the ending of audio */
    char outputs_text[4 * MELS_PATH_BYTES];
    odd_samples without_audio, with_several;
} grouping;

static void note_odd(odd_samples *samples, const char *key) {
    if (!samples->count++)
        mels_copy(samples->first, sizeof samples->first, key);
}

static void end_sample(grouping *self) {
    if (*self->key && !self->has_problem && self->clips != 1)
        note_odd(self->clips ? &self->with_several : &self->without_audio, self->key);
    self->clips = 0;
    self->has_plain_clip = self->has_problem = false;
    self->outputs = MELS_TEXT(self->outputs_text);
}

/* Two members must not have one field, and nor may the arrays that take the place of audio. */
static bool repeats_field(grouping *self, bool is_audio) {
    char output[MELS_PATH_BYTES + 8];
    const char *dot = strrchr(self->field, '.');
    const size_t kept = !is_audio ? strlen(self->field) : dot ? (size_t)(dot + 1 - self->field) : 0;
    mels_format(output, sizeof output, "/%.*s%s/", (int)kept, self->field, is_audio ? "npy" : "");
    const bool repeats = strstr(self->outputs.data, output) != NULL;
    mels_text_add(&self->outputs, output, strlen(output));
    return repeats;
}

static void find_problem(grouping *self, const mels_header *header, mels_member *member) {
    const bool repeats = repeats_field(self, member->kind == MELS_MEMBER_AUDIO);
    const char *why = header->kind == MELS_HEADER_OTHER ? "it is a link, or a special file"
                      : header->kind == MELS_HEADER_SCATTERED
                          ? "it is stored as a sparse file, which can be read only in order; pack the shard without "
                            "--sparse, or convert it with melstream extract"
                      : repeats ? "it, or its array, has the name of another member"
                                : NULL;
    if (why) {
        mels_format(self->problem, sizeof self->problem, "%.400s, member %.400s: %s", self->spec.path, header->name,
                    why);
        member->problem = self->problem;
        self->has_problem = true;
    }
}

static void join_sample(grouping *self, const mels_header *header, size_t key_length, mels_member *member) {
    const char *name = header->name;
    member->starts_sample = strlen(self->key) != key_length || memcmp(self->key, name, key_length) != 0;
    if (member->starts_sample) {
        end_sample(self);
        mels_format(self->key, key_length + 1, "%s", name);
    }
    mels_copy(self->field, sizeof self->field, name + key_length + 1);
    for (char *letter = self->field; *letter; letter++)
        *letter = (char)mels_ascii_lower(*letter);
    member->key = self->key;
    member->field = self->field;
    member->kind = mels_is_named_as_audio(name) ? MELS_MEMBER_AUDIO : MELS_MEMBER_LABEL;
    if (member->kind == MELS_MEMBER_AUDIO) {
        const bool is_plain = !strchr(self->field, '.');
        member->is_main = !self->clips++ || (is_plain && !self->has_plain_clip);
        self->has_plain_clip |= is_plain;
    }
    find_problem(self, header, member);
}

/* A first part such as "__meta__" holds what is about the shard. */
static bool is_about_shard(const char *name) {
    const size_t length = strcspn(name, "/");
    return length >= 4 && mels_starts_with(name, "__") && mels_starts_with(name + length - 2, "__");
}

static mels_status take_header(void *user, const mels_header *header, mels_error *error) {
    grouping *self = user;
    const char *name = header->name, *last = mels_last_part(name), *dot = strchr(last, '.');
    mels_member member = header->member;
    member.name = name;
    member.key = member.field = "";
    member.kind = header->kind == MELS_HEADER_FOLDER ? MELS_MEMBER_FOLDER : MELS_MEMBER_LOOSE;
    if (member.kind == MELS_MEMBER_LOOSE && dot && dot > last && !is_about_shard(name))
        join_sample(self, header, (size_t)(dot - name), &member);
    else if (mels_starts_with(last, "._") || header->kind == MELS_HEADER_OTHER)
        return MELS_OK;
    return self->spec.take(self->spec.user, &member, error);
}

static void warn_of_odd_samples(grouping *self) {
    end_sample(self);
    if (self->without_audio.count)
        MELS_WARN_CALLER(
            &self->caller,
            "%.400s: %lld samples, such as \"%s\", have no member that is named as audio; the members of a "
            "sample must follow each other, as with tar --sort=name",
            self->spec.path, (long long)self->without_audio.count, self->without_audio.first);
    if (self->with_several.count)
        MELS_WARN_CALLER(
            &self->caller,
            "%.400s: %lld samples, such as \"%s\", have several audio members, but a sample gives only one "
            "item; a sample's key ends at the first dot of the name, so an id must not hold one",
            self->spec.path, (long long)self->with_several.count, self->with_several.first);
}

static mels_status visit(grouping *self, const mels_shard_spec *spec, mels_error *error) {
    void *locale = NULL;
    self->spec = MELS_INIT(mels_shard_spec);
    MELS_TRY(mels_sized_read(&self->spec, sizeof self->spec, spec, "mels_shard_spec", error));
    if (!self->spec.path || !self->spec.take)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "a shard needs a path and `take`");
    self->caller = (mels_caller){self->spec.user, self->spec.warn, self->spec.cancelled};
    MELS_TRY(mels_locale_enter(&locale, error)); /* so that libarchive gives every program the same names */
    const mels_status status = mels_archive_visit(&self->spec, &self->caller, take_header, self, error);
    mels_locale_leave(locale);
    if (status == MELS_OK)
        warn_of_odd_samples(self);
    return status;
}

mels_status mels_shard_visit(const mels_shard_spec *spec, mels_error *error) {
    mels_error cause = MELS_INIT(mels_error);
    grouping *self = mels_alloc_zeroed(sizeof *self);
    cause.status = self ? visit(self, spec, &cause) : MELS_FAIL_MEMORY(&cause, "a tar shard");
    mels_dealloc(self);
    return cause.status == MELS_OK ? MELS_OK : mels_error_pass_on(error, &cause, NULL);
}
