#include "dataset/lists/listed.h"

#include "dataset/files/textfile.h"
#include "dataset/lists/list.h"
#include "dataset/manifests/manifest.h"
#include "dataset/shards/samples.h"
#include "os/paths.h"
#include "text/names.h"

typedef struct list_file {
    mels_dataset *dataset;
    mels_recordings *recordings;
    const char *name;
    bool starts_like_manifest; /* until its first line has been taken */
} list_file;

static int exists(void *user, const char *path) {
    (void)user;
    return mels_path_exists(path);
}

static mels_status take_listed(void *user, const mels_list_entry *listed, mels_error *error) {
    list_file *self = user;
    if (self->starts_like_manifest && !mels_path_exists(listed->path))
        return MELS_FAIL(error, MELS_ERR_CONFIG, "%s is a manifest, and not a list of paths; pass it with --manifest",
                         self->name);
    self->starts_like_manifest = false;
    mels_entry *entry = mels_entry_start(self->dataset, listed->path, self->name, listed->line);
    mels_path_use_slashes(entry->path);
    if (!self->recordings && mels_tar_ending(listed->path))
        entry->flags = MELS_ITEM_SHARD;
    if (listed->is_command)
        mels_entry_fail(entry,
                        "\"%.500s\" is a command pipe, which is refused and never run; list the audio file itself",
                        listed->path);
    if (listed->id)
        mels_entry_name_as_given(entry, listed->id);
    else
        mels_entry_name_by_path(self->dataset, entry->path);
    return self->recordings ? mels_recordings_add(self->recordings, entry, error)
                            : mels_give_file_or_shard(self->dataset, error);
}

static mels_status parse_list(void *user, mels_reader *reader, mels_error *error) {
    list_file *self = user;
    self->name = reader->name;
    MELS_TRY(mels_looks_like_manifest(reader, &self->starts_like_manifest, error));
    return mels_read_list(reader, &(mels_list_hooks){exists, take_listed, self}, error);
}

mels_status mels_give_listed(mels_dataset *dataset, const char *path, mels_recordings *recordings, mels_error *error) {
    list_file self = {.dataset = dataset, .recordings = recordings};
    return mels_read_text_file(path, &dataset->caller, parse_list, &self, error);
}
