/* mels_dataset_visit: the inputs in turn, and those of them that are files and folders of audio. */
#include "base/memory.h"
#include "base/sized.h"
#include "dataset/files/walk.h"
#include "dataset/lists/listed.h"
#include "dataset/lists/segments.h"
#include "dataset/manifests/located.h"
#include "dataset/shards/samples.h"
#include "os/locale.h"
#include "os/paths.h"
#include "text/names.h"

#include <string.h>

typedef struct visit {
    mels_dataset dataset;
    mels_recordings *recordings; /* with segments */
    int64_t tars_skipped;
    char path[MELS_PATH_BYTES + 1]; /* of the input; one byte more than an entry takes, so that too long a path shows */
} visit;

static void doubt(mels_dataset *dataset, const char *path, const char *why) {
    if (!*dataset->summary.doubt)
        mels_format(dataset->summary.doubt, sizeof dataset->summary.doubt, "%.700s: %s", path, why);
}

static mels_status take_walked(void *user, const char *path, const char *below, int os_error, mels_error *error) {
    mels_entry *entry = mels_entry_start(user, path, NULL, 0);
    entry->added = (size_t)(below - path);
    entry->flags = MELS_ITEM_IN_FOLDER;
    if (os_error) {
        mels_error_set(error, MELS_ERR_IO, os_error, "%.700s: cannot look inside", path);
        mels_entry_fail(entry, "%s", error->message);
        doubt(user, path, "cannot look inside");
    }
    mels_entry_name_by_path(user, below);
    return mels_entry_give(user, error);
}

static mels_status read_folder(visit *self, mels_error *error) {
    mels_dataset *dataset = &self->dataset;
    const mels_walk_hooks hooks = {take_walked, dataset, &dataset->caller, &self->tars_skipped,
                                   &dataset->summary.skipped};
    const int64_t before = dataset->summary.items;
    MELS_TRY(mels_walk(self->path, &hooks, error));
    if (dataset->summary.items == before)
        doubt(dataset, self->path, "it holds no audio");
    return MELS_OK;
}

static mels_status read_audio(visit *self, const mels_dataset_input *input, mels_error *error) {
    mels_dataset *dataset = &self->dataset;
    const char *path = self->path;
    mels_path_facts facts = {0};
    if (strcmp(path, "-") == 0 || mels_path_look(path, &facts) != 0)
        doubt(dataset, path, "there is no such folder or file");
    const bool is_part = input->offset > 0 || input->duration > 0;
    if (facts.kind == MELS_PATH_FOLDER && !is_part)
        return read_folder(self, error);
    mels_entry *entry = mels_entry_start(dataset, path, NULL, 0);
    entry->added = (size_t)(mels_last_part(path) - path);
    if (is_part)
        entry->extent = (mels_extent){input->offset, input->duration > 0 ? input->duration : -1, -1};
    else if (mels_tar_ending(path))
        entry->flags = MELS_ITEM_SHARD;
    if (mels_ends_with(path, "/"))
        mels_entry_fail(entry, "%s: there is no such folder", path);
    mels_entry_name_by_path(dataset, mels_last_part(path));
    return mels_give_file_or_shard(dataset, error);
}

static mels_status read_input(visit *self, const mels_dataset_input *theirs, mels_error *error) {
    mels_dataset_input input = MELS_INIT(mels_dataset_input);
    MELS_TRY(mels_sized_read(&input, sizeof input, theirs, "mels_dataset_input", error));
    const bool has_times = input.offset >= 0 && input.duration >= 0 && input.offset <= MELS_MOST_SECONDS &&
                           input.duration <= MELS_MOST_SECONDS;
    if (!input.path || input.kind < MELS_INPUT_AUDIO || input.kind > MELS_INPUT_ANY || !has_times)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "an input needs a path, a MELS_INPUT_ kind, and seconds from 0");
    MELS_TRY(mels_caller_poll(&self->dataset.caller, error));
    mels_copy(self->path, sizeof self->path, input.path);
    mels_path_use_slashes(self->path);
    if (input.kind == MELS_INPUT_LIST)
        return mels_give_listed(&self->dataset, self->path, self->recordings, error);
    if (input.kind == MELS_INPUT_MANIFEST ||
        (input.kind == MELS_INPUT_ANY && mels_is_manifest(&self->dataset, self->path)))
        return mels_give_manifest(&self->dataset, self->path, error);
    return read_audio(self, &input, error);
}

static mels_status find_root(mels_dataset *dataset, mels_error *error) {
    char root[MELS_PATH_BYTES];
    const int code = mels_path_real(".", dataset->here);
    if (code)
        return MELS_FAIL_OS(error, code, "cannot tell the working folder, which --root needs");
    const bool fits = mels_copy(root, sizeof root, dataset->spec.root);
    mels_path_use_slashes(root);
    if (!fits || !mels_absolute_path(dataset->here, root, dataset->root))
        return MELS_FAIL(error, MELS_ERR_CONFIG, "--root is too long for a path");
    return MELS_OK;
}

static mels_status read_spec(mels_dataset *dataset, const mels_dataset_spec *theirs, mels_error *error) {
    mels_dataset_spec *spec = &dataset->spec;
    *spec = MELS_INIT(mels_dataset_spec);
    dataset->source = MELS_INIT(mels_source_spec);
    MELS_TRY(mels_sized_read(spec, sizeof *spec, theirs, "mels_dataset_spec", error));
    if (!spec->take || !spec->inputs || !spec->input_count || spec->time_unit < MELS_TIME_USUAL ||
        spec->time_unit > MELS_TIME_MILLISECONDS)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "a data set needs inputs, `take`, and a MELS_TIME_ unit");
    if (spec->source)
        MELS_TRY(mels_sized_read(&dataset->source, sizeof dataset->source, spec->source, "mels_source_spec", error));
    dataset->source.from = MELS_FROM_PATH;
    dataset->source.name = NULL;
    dataset->caller = (mels_caller){spec->user, spec->warn, spec->cancelled};
    return spec->root ? find_root(dataset, error) : MELS_OK;
}

static mels_status read_inputs(visit *self, mels_error *error) {
    mels_dataset *dataset = &self->dataset;
    const mels_dataset_spec *spec = &dataset->spec;
    if (spec->segments)
        MELS_TRY(mels_recordings_open(dataset->source.temp_dir, &self->recordings, error));
    for (const char *input = (const char *)spec->inputs; dataset->input < spec->input_count; dataset->input++)
        MELS_TRY(read_input(self, (const void *)(input + dataset->input * spec->inputs->size), error));
    if (spec->segments)
        MELS_TRY(mels_give_segments(dataset, self->recordings, error));
    if (self->tars_skipped)
        MELS_WARN_CALLER(&dataset->caller,
                         "tar shards in a folder are skipped (%lld here); to read them, name them, as in FOLDER/*.tar",
                         (long long)self->tars_skipped);
    if (!dataset->summary.items)
        return MELS_FAIL(error, MELS_ERR_FORMAT, "no audio files in %s (%lld passed over as hidden or not audio)",
                         spec->segments ? spec->segments : spec->inputs->path, (long long)dataset->summary.skipped);
    return MELS_OK;
}

mels_status mels_dataset_visit(const mels_dataset_spec *spec, mels_dataset_summary *summary, mels_error *error) {
    mels_error cause = MELS_INIT(mels_error);
    void *locale = NULL;
    visit *self = mels_alloc_zeroed(sizeof *self);
    if (!self)
        return MELS_FAIL_MEMORY(error, "reading a data set");
    mels_status status = read_spec(&self->dataset, spec, &cause);
    if (status == MELS_OK && (status = mels_locale_enter(&locale, &cause)) == MELS_OK) {
        status = read_inputs(self, &cause);
        mels_locale_leave(locale);
    }
    mels_sized_write(summary, &self->dataset.summary, sizeof self->dataset.summary);
    mels_recordings_close(self->recordings);
    mels_dealloc(self);
    cause.status = status; /* which a callback need not have set */
    return status == MELS_OK ? MELS_OK : mels_error_pass_on(error, &cause, NULL);
}
