#include "collector.h"

#include "cli/base/fail.h"
#include "names.h"

#include <math.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

int mels_cli_in_shard(const cli_shard *shard, const char *id) {
    return shard->count == 1 || XXH64(id, strlen(id), 0) % (uint64_t)shard->count == (uint64_t)shard->index;
}

int mels_cli_same_source(const char *a, const char *b) {
    struct stat first, second;
    return strcmp(a, b) == 0 || (stat(a, &first) == 0 && stat(b, &second) == 0 && mels_cli_same_file(&first, &second));
}

cli_audio mels_cli_audio_at(const char *path, cli_segment segment) {
    if (strcmp(path, "-") == 0)
        return (cli_audio){.from = MELS_FROM_FD, .name = "standard input", .fd = STDIN_FILENO, .segment = segment};
    return (cli_audio){.from = MELS_FROM_PATH, .name = path, .segment = segment};
}

void mels_cli_group_by_recording(cli_row *input, cli_row *record) {
    if (input->failed || input->segment.start < 0)
        return;
    for (cli_row *row = input; row; row = row == input ? record : NULL) {
        stpcpy(row->group, input->source);
        row->place_in_group = input->segment.start;
    }
}

cli_row *mels_cli_start_row(cli_collector *inputs, const char *source) {
    cli_row *row = &inputs->row;
    mels_cli_row_clear(row);
    row->rank = CLI_RANK_INPUT;
    if (!mels_cli_format(row->source, sizeof row->source, "%s", source))
        mels_cli_row_fail(row, "%.200s...: the path is too long", source);
    return row;
}

static void add_times_to_id(cli_row *row) {
    const cli_segment segment = row->segment;
    const size_t length = strlen(row->id);
    cli_text text = mels_cli_text(row->id + length, sizeof row->id - length);
    mels_cli_text_format(&text, "-%lld-", llround(1000 * segment.start));
    if (segment.duration < 0)
        mels_cli_text_format(&text, "end");
    else
        mels_cli_text_format(&text, "%lld", llround(1000 * (segment.start + segment.duration)));
}

void mels_cli_name_by_path(cli_collector *inputs, const char *name) {
    cli_row *row = &inputs->row;
    char absolute[CLI_PATH_BYTES];
    if (inputs->request->root) {
        if (mels_cli_absolute_path(inputs->here, row->source, absolute) && mels_cli_starts_with(absolute, inputs->root))
            name = absolute + strlen(inputs->root);
        else
            mels_cli_row_fail(row, "%s: it is not below --root %s", row->source, inputs->request->root);
    }
    if (row->failed)
        return;
    mels_cli_id_of_path(name, row->id);
    if (row->is_tar) /* NAME.tar.gz has lost only its last extension */
        row->id[strlen(row->id) - mels_cli_tar_ending(row->id)] = '\0';
    if (row->segment.start >= 0)
        add_times_to_id(row);
}

void mels_cli_name_as_given(cli_collector *inputs, const char *id) {
    inputs->row.named = 1;
    mels_cli_format(inputs->row.id, sizeof inputs->row.id, "%s", id);
}

static void check_output_name(const cli_request *request, cli_row *row) {
    if (request->format == CLI_ARK)
        mels_cli_make_ark_key(row->id);
    if (!row->failed && row->is_tar && request->format == CLI_ARK)
        mels_cli_row_fail(row, "%s: a tar shard gives a tar of .npy files, so it cannot go with --format ark",
                          row->source);
    if (!row->failed && !mels_cli_is_safe_id(row->id))
        mels_cli_row_fail(row, "%s: \"%s\" cannot name an output: it would lie outside the folder, or on its own files",
                          row->source, row->id);
    if (!*row->id)
        mels_cli_format(row->id, sizeof row->id, "%s", *row->source ? row->source : "\"\"");
}

/* Where nothing is written for it, an input is known by its audio alone. */
static void name_by_audio(cli_row *row) {
    const cli_segment segment = row->segment;
    if (row->failed && *row->id)
        return;
    if (segment.start < 0 && segment.duration < 0)
        mels_cli_format(row->id, sizeof row->id, "%s", *row->source ? row->source : "\"\"");
    else
        mels_cli_format(row->id, sizeof row->id, "%.4000s %a %a", row->source, segment.start, segment.duration);
    mels_cli_group_by_recording(row, NULL);
}

mels_status mels_cli_add_row(cli_collector *inputs, mels_error *error) {
    cli_collection *all = inputs->all;
    cli_row *row = &inputs->row;
    if (inputs->request->command == CLI_EXTRACT)
        check_output_name(inputs->request, row);
    else
        name_by_audio(row);
    all->found++;
    all->any_segments |= row->segment.start >= 0;
    if (all->is_usable && !all->any_usable && !row->failed)
        all->any_usable = all->is_usable(all->user, row);
    return mels_cli_in_shard(&inputs->request->shard, row->id) ? mels_cli_sorter_add(all->sorter, row, error) : MELS_OK;
}

mels_status mels_cli_add_bad_line(cli_collector *inputs, const char *file, size_t line, const char *problem,
                                  mels_error *error) {
    const char *slash = strrchr(file, '/');
    cli_row *row = mels_cli_start_row(inputs, file);
    mels_cli_row_fail(row, "%.400s, line %zu: %s", file, line, problem);
    mels_cli_format(row->id, sizeof row->id, "%s:%zu", slash ? slash + 1 : file, line);
    return mels_cli_add_row(inputs, error);
}
