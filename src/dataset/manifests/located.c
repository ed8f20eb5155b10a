#include "dataset/manifests/located.h"

#include "dataset/files/textfile.h"
#include "dataset/lists/list.h"
#include "dataset/manifests/manifest.h"
#include "os/paths.h"
#include "text/names.h"

typedef struct manifest_file {
    mels_dataset *dataset;
    const char *name;
    char found[2 * MELS_PATH_BYTES];
    size_t added;              /* the bytes of `found` that the row does not have */
    char top[MELS_PATH_BYTES]; /* the first folder of the last relative path, with its slash; or "" */
    bool has_looked, top_is_in_clips, top_is_here;
    char rated_path[MELS_PATH_BYTES]; /* the last file whose rate was needed */
    int32_t rate;
} manifest_file;

/* ---- Where the audio is ---- */

static const char *place(manifest_file *self, const char *folder, size_t length, const char *then, const char *path) {
    mels_text text = MELS_TEXT(self->found);
    mels_text_add(&text, folder, length);
    mels_text_add(&text, then, strlen(then));
    self->added = text.length;
    mels_text_add(&text, path, strlen(path));
    return self->found;
}

/* SpeechBrain's tables leave the folder open, as "$data_root/" or "{data_root}/". */
static char *after_placeholder(char *path) {
    char *slash = strchr(path, '/');
    return slash && (*path == '$' || (*path == '{' && slash[-1] == '}')) ? slash + 1 : path;
}

/* Rows share their first folder, and where that is missing, none of their files need be looked for. */
static void look_for_top(manifest_file *self, size_t folder, const char *path) {
    const size_t length = strchr(path, '/') ? strcspn(path, "/") + 1 : 0;
    if (self->has_looked && strlen(self->top) == length && strncmp(self->top, path, length) == 0)
        return;
    self->has_looked = true;
    mels_copy(self->top, length + 1, path);
    self->top_is_in_clips = mels_path_exists(place(self, self->name, folder, "clips/", self->top));
    self->top_is_here = folder && (!length || mels_path_exists(self->top));
}

/* Tries the manifest's folder, then clips/ in it as Common Voice has it, and then the working folder. */
static bool is_near_manifest(manifest_file *self, const char *path, bool must_look) {
    const size_t folder = (size_t)(mels_last_part(self->name) - self->name);
    look_for_top(self, folder, path);
    if ((must_look || self->top_is_in_clips || self->top_is_here) &&
        (mels_path_exists(place(self, self->name, folder, "", path)) ||
         (self->top_is_in_clips && mels_path_exists(place(self, self->name, folder, "clips/", path))) ||
         (self->top_is_here && mels_path_exists(place(self, "", 0, "", path)))))
        return true;
    place(self, self->name, folder, "", path);
    return false;
}

/* Leaves the best guess in `found`. The file system is asked only where there is a choice, of places or separators. */
static int find_audio(void *user, const char *path) {
    manifest_file *self = user;
    const char *root = self->dataset->spec.audio_root, *home = mels_starts_with(path, "~/") ? mels_path_home() : NULL;
    if (mels_is_absolute(path))
        place(self, "", 0, "", path);
    else if (root && !home)
        place(self, root, strlen(root), mels_ends_with(root, "/") ? "" : "/", path);
    else if (is_near_manifest(self, path, home != NULL))
        return 1;
    else if (home)
        place(self, home, strlen(home), "", path + 1);
    return !strchr(path, '\\') || mels_path_exists(self->found);
}

/* fairseq points into a zip, as in "audio.zip:1024:3200". */
static bool points_into_zip(const char *path) {
    const char *range = strstr(path, ".zip:");
    return range && !range[4 + strspn(range + 4, ":0123456789")];
}

/* ---- Times ---- */

/* An error that is the audio's own becomes the entry's problem. */
static mels_status find_rate(manifest_file *self, mels_entry *entry, mels_error *error) {
    mels_source_spec spec = self->dataset->source;
    mels_source_info info = MELS_INIT(mels_source_info);
    mels_source *source = NULL;
    if (self->rate && strcmp(self->rated_path, entry->path) == 0)
        return MELS_OK;
    spec.path = entry->path;
    spec.max_seconds = 0;
    const mels_status status = mels_source_open(&spec, &source, error);
    if (status == MELS_OK)
        mels_source_describe(source, &info);
    mels_source_close(source);
    self->rate = info.input_rate;
    mels_copy(self->rated_path, sizeof self->rated_path, entry->path);
    if (status == MELS_OK || error->fault != MELS_FAULT_INPUT)
        return status;
    mels_entry_fail(entry, "%s", error->message);
    entry->flags |= MELS_ITEM_UNREACHABLE;
    return MELS_OK;
}

static mels_status convert_times(manifest_file *self, mels_entry *entry, mels_error *error) {
    const int64_t unit = self->dataset->spec.time_unit;
    mels_extent *extent = &entry->extent;
    if (unit < MELS_TIME_SAMPLES || (extent->start < 0 && extent->duration < 0))
        return MELS_OK;
    if (unit == MELS_TIME_SAMPLES)
        MELS_TRY(find_rate(self, entry, error));
    const double per_second = unit == MELS_TIME_SAMPLES ? self->rate : 1000;
    if (!per_second)
        *extent = MELS_WHOLE_FILE;
    extent->start = extent->start < 0 ? -1 : extent->start / per_second;
    extent->duration = extent->duration < 0 ? -1 : extent->duration / per_second;
    return MELS_OK;
}

/* ---- Rows ---- */

static mels_status take_row(void *user, mels_row *row, mels_error *error) {
    manifest_file *self = user;
    mels_dataset *dataset = self->dataset;
    char *path = row->values[MELS_ROLE_PATH];
    if (points_into_zip(path) && !mels_path_exists(path))
        mels_reject(row->problem,
                    "it points into a zip archive, as fairseq does; unpack that, and name the audio files");
    if (*row->problem)
        return mels_give_bad_line(dataset, self->name, row->line, row->problem, error);
    mels_path_use_slashes(path);
    path = dataset->spec.audio_root ? after_placeholder(path) : path;
    mels_resolve_path(&(mels_list_hooks){.exists = find_audio, .user = self}, path);
    mels_entry *entry = mels_entry_start(dataset, self->found, self->name, row->line);
    entry->added = self->added;
    entry->extent = row->extent;
    entry->fields = row->fields;
    MELS_TRY(convert_times(self, entry, error));
    if (*row->values[MELS_ROLE_ID])
        mels_entry_name_as_given(entry, row->values[MELS_ROLE_ID]);
    else
        mels_entry_name_by_path(dataset, path);
    return mels_entry_give(dataset, error);
}

static mels_status parse_manifest(void *user, mels_reader *reader, mels_error *error) {
    manifest_file *self = user;
    const mels_manifest_hooks hooks = {&self->dataset->spec, &self->dataset->caller, take_row, self};
    self->name = reader->name;
    return mels_read_manifest(reader, &hooks, error);
}

static mels_status check_flags(const mels_dataset_spec *spec, mels_error *error) {
    size_t length = 0;
    mels_path_facts facts;
    if (spec->path_template && (spec->path_column || !mels_template_column(spec->path_template, &length) || !length))
        return MELS_FAIL(
            error, MELS_ERR_CONFIG,
            "--path-template takes the place of --path-column, and must name a column, as in wavs/{id}.wav");
    if (spec->whole_files && (spec->offset_column || spec->duration_column || spec->end_column))
        return MELS_FAIL(error, MELS_ERR_CONFIG,
                         "--whole-files cuts nothing, so no column of times can be named with it");
    if (spec->audio_root && (mels_path_look(spec->audio_root, &facts) != 0 || facts.kind != MELS_PATH_FOLDER))
        return MELS_FAIL(error, MELS_ERR_CONFIG, "--audio-root %s is not a folder", spec->audio_root);
    return MELS_OK;
}

mels_status mels_give_manifest(mels_dataset *dataset, const char *path, mels_error *error) {
    manifest_file self = {.dataset = dataset};
    MELS_TRY(check_flags(&dataset->spec, error));
    return mels_read_text_file(path, &dataset->caller, parse_manifest, &self, error);
}

static mels_status look(void *looks, mels_reader *reader, mels_error *error) {
    return mels_looks_like_manifest(reader, looks, error);
}

bool mels_is_manifest(const mels_dataset *dataset, const char *path) {
    const mels_dataset_spec *spec = &dataset->spec;
    mels_error ignored = MELS_INIT(mels_error); /* reading it as audio will meet the same */
    mels_path_facts facts = {0};
    bool looks = false;
    if (mels_is_named_as_audio(path) || mels_tar_ending(path) || mels_ends_with(path, "/") ||
        (mels_path_look(path, &facts) == 0 && facts.kind == MELS_PATH_FOLDER))
        return false;
    if (mels_is_known_non_audio(mels_last_part(path)) || facts.kind == MELS_PATH_SPECIAL || spec->columns ||
        spec->path_column || spec->path_template)
        return true;
    return mels_read_text_file(path, &dataset->caller, look, &looks, &ignored) == MELS_OK && looks;
}
