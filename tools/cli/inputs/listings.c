/* Inputs that files name: lists, Kaldi's segments, and manifests. */
#include "collector.h"

#include "cli/base/fail.h"
#include "cli/base/stop.h"
#include "list.h"
#include "manifest.h"
#include "names.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

typedef struct listing {
    cli_collector *inputs;
    const char *name; /* of the file that is being read */
    int fd;
    int starts_like_manifest; /* until the first line of a list has been taken */
    cli_sorter *to_join;      /* with --segments: recordings and segments, by the recording's id */
    cli_manifest_row segment;
} listing;

static mels_status read_bytes(void *user, void *buffer, size_t capacity, size_t *count, mels_error *error) {
    const listing *self = user;
    while (!mels_cli_stopping()) {
        const ssize_t got = read(self->fd, buffer, capacity);
        *count = got > 0 ? (size_t)got : 0;
        if (got >= 0)
            return MELS_OK;
        if (errno != EINTR)
            return CLI_FAIL_OS(error, errno, "cannot read %s", self->name);
    }
    return CLI_FAIL_STOPPED(error);
}

typedef mels_status file_parser(listing *self, cli_reader *reader, mels_error *error);

static mels_status read_file(listing *self, const char *path, file_parser *parse, mels_error *error) {
    const int piped = strcmp(path, "-") == 0;
    cli_reader reader;
    self->name = piped ? "standard input" : path;
    self->fd = piped ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    if (self->fd < 0) {
        mels_cli_set_error(error, MELS_ERR_CONFIG, errno, "cannot read %s", path);
        return MELS_ERR_CONFIG;
    }
    mels_status status = mels_cli_reader_open(&reader, self->name, read_bytes, self, error);
    if (status == MELS_OK)
        status = parse(self, &reader, error);
    mels_cli_reader_close(&reader);
    if (!piped)
        mels_cli_discard_fd(&self->fd);
    return status;
}

static int exists(void *user, const char *path) {
    struct stat status;
    (void)user;
    return lstat(path, &status) == 0;
}

/* In a file, "-" is a name like any other. */
static cli_row *start_row(const listing *self, const char *path) {
    return mels_cli_start_row(self->inputs, strcmp(path, "-") == 0 ? "./-" : path);
}

/* ---- Lists ---- */

static mels_status take_listed(void *user, const cli_list_entry *entry, mels_error *error) {
    listing *self = user;
    if (self->starts_like_manifest && !exists(NULL, entry->path))
        return CLI_FAIL_USAGE(error, "%s is a manifest, and not a list of paths; pass it with --manifest", self->name);
    self->starts_like_manifest = 0;
    cli_row *row = start_row(self, entry->path);
    row->is_tar = !self->to_join && mels_cli_tar_ending(entry->path);
    if (entry->is_command)
        mels_cli_row_fail(
            row,
            "%s, line %zu: \"%.500s\" is a command pipe, which is refused and never run; list the audio file itself",
            self->name, entry->line, entry->path);
    if (entry->id)
        mels_cli_name_as_given(self->inputs, entry->id);
    else
        mels_cli_name_by_path(self->inputs, entry->path);
    return self->to_join ? mels_cli_sorter_add(self->to_join, row, error) : mels_cli_add_row(self->inputs, error);
}

static mels_status parse_list(listing *self, cli_reader *reader, mels_error *error) {
    const cli_list_hooks hooks = {exists, take_listed, self};
    CLI_TRY(mels_cli_looks_like_manifest(reader, &self->starts_like_manifest, error));
    return mels_cli_read_list(reader, &hooks, error);
}

/* ---- Kaldi's segments ---- */
/* Until the join, a segment's row has its recording's id, its own id as the output, and its line as the offset. */

static char *next_word(char **rest) {
    char *word = mels_cli_trim(*rest), *end = word;
    while (*end && !mels_cli_blank_at(end))
        end++;
    *rest = end + mels_cli_blank_at(end);
    *end = '\0';
    return mels_cli_unquote(word);
}

static mels_status take_segment(listing *self, char *line, size_t number, mels_error *error) {
    cli_manifest_row *times = &self->segment;
    const char *id = next_word(&line), *recording = next_word(&line), *start = next_word(&line),
               *end = next_word(&line);
    *times->problem = '\0';
    if (!*end || *next_word(&line))
        mels_cli_reject(times, "a segment is four words: its id, its recording's id, its start and its end");
    mels_cli_format(times->values[CLI_OFFSET], CLI_PATH_BYTES, "%s", start);
    mels_cli_format(times->values[CLI_END], CLI_PATH_BYTES, "%s",
                    mels_cli_starts_with(end, "-1") && strspn(end + 2, ".0") == strlen(end + 2) ? "" : end);
    mels_cli_read_times(times);
    if (*times->problem)
        return mels_cli_add_bad_line(self->inputs, self->name, number, times->problem, error);
    cli_row *row = mels_cli_start_row(self->inputs, "");
    row->rank = 0; /* after its recording */
    row->segment = times->segment;
    row->offset = (int64_t)number;
    mels_cli_format(row->id, sizeof row->id, "%s", recording);
    mels_cli_format(row->output, sizeof row->output, "%s", id);
    return mels_cli_sorter_add(self->to_join, row, error);
}

static mels_status add_joined(listing *self, const cli_row *segment, const cli_row *recording, mels_error *error) {
    if (strcmp(segment->id, recording->id) != 0) {
        char problem[400];
        mels_cli_format(problem, sizeof problem, "no list has the recording \"%.300s\"", segment->id);
        return mels_cli_add_bad_line(self->inputs, self->name, (size_t)segment->offset, problem, error);
    }
    mels_cli_row_copy(&self->inputs->row, recording);
    self->inputs->row.segment = segment->segment;
    if (!recording->failed)
        mels_cli_format(self->inputs->row.note, MELS_MESSAGE_BYTES, "%.400s, line %lld: ", self->name,
                        (long long)segment->offset);
    mels_cli_name_as_given(self->inputs, segment->output);
    return mels_cli_add_row(self->inputs, error);
}

static mels_status join_segments(listing *self, mels_error *error) {
    cli_row next, recording;
    mels_cli_row_clear(&recording);
    CLI_TRY(mels_cli_sorter_rewind(self->to_join, error));
    for (int found = 1; found;) {
        CLI_TRY(mels_cli_sorter_next(self->to_join, &next, &found, error));
        if (found && next.rank != CLI_RANK_INPUT)
            CLI_TRY(add_joined(self, &next, &recording, error));
        else if (found && strcmp(next.id, recording.id) != 0)
            mels_cli_row_copy(&recording, &next);
        else if (found && !mels_cli_same_source(next.source, recording.source))
            mels_cli_row_fail(&recording, "the recording \"%.100s\" is listed twice, as %.400s and as %.400s", next.id,
                              recording.source, next.source);
    }
    return MELS_OK;
}

static mels_status parse_segments(listing *self, cli_reader *reader, mels_error *error) {
    for (;;) {
        char *line = NULL;
        size_t number = 0;
        CLI_TRY(mels_cli_next_line(reader, &line, &number, error));
        if (!line)
            return join_segments(self, error);
        line = mels_cli_trim(line);
        if (*line && *line != '#')
            CLI_TRY(take_segment(self, line, number, error));
    }
}

/* ---- Manifests ---- */

typedef struct place {
    const char *manifest;
    char found[2 * CLI_PATH_BYTES];
} place;

/* Tries the manifest's folder, then clips/ in it as Common Voice has it, then the working folder. */
static int exists_near_manifest(void *user, const char *path) {
    place *near = user;
    const char *slash = strrchr(near->manifest, '/');
    const int folder = slash && *path != '/' ? (int)(slash + 1 - near->manifest) : 0;
    for (int attempt = 0; attempt < 4; attempt++) { /* the last leaves the first again, for the message */
        mels_cli_format(near->found, sizeof near->found, "%.*s%s%s", attempt == 2 ? 0 : folder, near->manifest,
                        attempt == 1 && *path != '/' ? "clips/" : "", path);
        if (attempt < 3 && exists(NULL, near->found))
            return 1;
    }
    return 0;
}

static mels_status take_manifest_row(void *user, cli_manifest_row *entry, mels_error *error) {
    const listing *self = user;
    char *path = entry->values[CLI_PATH];
    place near;
    if (*entry->problem)
        return mels_cli_add_bad_line(self->inputs, self->name, entry->line, entry->problem, error);
    near.manifest = self->name;
    mels_cli_resolve_path(&(cli_list_hooks){.exists = exists_near_manifest, .user = &near}, path);
    cli_row *row = start_row(self, near.found);
    row->segment = entry->segment;
    mels_cli_format(row->note, sizeof row->note, "%.400s, line %zu: ", self->name, entry->line);
    if (*entry->values[CLI_ID])
        mels_cli_name_as_given(self->inputs, entry->values[CLI_ID]);
    else
        mels_cli_name_by_path(self->inputs, path);
    if (self->inputs->all->fields)
        CLI_TRY(mels_cli_fields_keep(self->inputs->all->fields, entry->fields, &row->fields, error));
    return mels_cli_add_row(self->inputs, error);
}

static mels_status parse_manifest(listing *self, cli_reader *reader, mels_error *error) {
    const cli_manifest_hooks hooks = {self->inputs->request->columns, take_manifest_row, self};
    return mels_cli_read_manifest(reader, &hooks, error);
}

static mels_status read_files(listing *self, mels_error *error) {
    const cli_request *request = self->inputs->request;
    if (request->segments)
        CLI_TRY(mels_cli_sorter_open(request->temp_dir, &self->to_join, error));
    for (size_t i = 0; i < request->lists.count; i++)
        CLI_TRY(read_file(self, request->lists.paths[i], parse_list, error));
    if (request->segments)
        CLI_TRY(read_file(self, request->segments, parse_segments, error));
    for (size_t i = 0; i < request->manifests.count; i++)
        CLI_TRY(read_file(self, request->manifests.paths[i], parse_manifest, error));
    return MELS_OK;
}

mels_status mels_cli_add_listed(cli_collector *inputs, mels_error *error) {
    listing self = {.inputs = inputs};
    const mels_status status = read_files(&self, error);
    mels_cli_sorter_close(self.to_join);
    return status;
}
