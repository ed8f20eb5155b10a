#include "tar_index.h"

#include "cli/base/fail.h"
#include "own_file.h"

#include <inttypes.h>
#include <unistd.h>

#define MAGIC "{\"melstream_shard_index\": "
#define FIRST_LINE MAGIC "1, \"checksum\": \"%016" PRIx64 "\"}\n"

typedef char index_name[MELS_PATH_BYTES + 8];

static const char *name_of(const cli_record *record, index_name name) {
    mels_format(name, sizeof(index_name), "%s.jsonl", record->output);
    return name;
}

static const char *temp_of(const cli_job_tools *tools, char name[CLI_NAME_BYTES]) {
    mels_format(name, CLI_NAME_BYTES, "tmp-%zu-index", tools->index);
    return name;
}

/* ---- Writing ---- */

mels_status mels_cli_tar_index_begin(cli_tar_index *index, const cli_job_tools *tools, mels_error *error) {
    char temp[CLI_NAME_BYTES];
    index->out = (cli_appender){
        .fd = -1, .name = "the index of a shard", .buffer = index->buffer, .capacity = sizeof index->buffer};
    mels_format(index->buffer, sizeof index->buffer, FIRST_LINE, UINT64_C(0)); /* until the checksum is known */
    index->out.used = strlen(index->buffer);
    return mels_cli_folder_create(tools->ledger->folder, temp_of(tools, temp), &index->out.fd, error);
}

mels_status mels_cli_tar_index_add(cli_tar_index *index, int64_t start, const char *member, int64_t real_frames,
                                   mels_error *error) {
    char line[7 * MELS_PATH_BYTES];
    mels_text text = MELS_TEXT(line);
    mels_text_format(&text, "{\"start\": %" PRId64 ", \"member\": ", start);
    mels_json_add_string(&text, member);
    mels_text_format(&text, ", \"real_frames\": %" PRId64 "}\n", real_frames);
    return mels_cli_put(&index->out, line, text.length, error);
}

mels_status mels_cli_tar_index_end(cli_tar_index *index, cli_record *record, mels_error *error) {
    cli_appender *out = &index->out;
    CLI_TRY(mels_cli_flush(out, error));
    mels_format(index->buffer, sizeof index->buffer, FIRST_LINE, record->stored.checksum);
    CLI_TRY(mels_cli_write_at(out->fd, 0, index->buffer, strlen(index->buffer), out->name, error));
    record->stored.index_bytes = mels_cli_position(out);
    const cli_output written = {.name = out->name, .bytes = record->stored.index_bytes};
    CLI_TRY(mels_cli_checksum(out->fd, &written, &record->stored.index_checksum, error));
    return mels_cli_close_written(&out->fd, out->name, error);
}

/* ---- In the folder ---- */

/* It starts as ours do, or with the zeros that a crash leaves. */
static int recognise(int fd, int64_t size, int64_t bytes) {
    static const char zeros[sizeof MAGIC];
    char head[sizeof MAGIC - 1];
    (void)size, (void)bytes;
    const ssize_t count = pread(fd, head, sizeof head, 0);
    return count >= 0 && (memcmp(head, MAGIC, (size_t)count) == 0 || memcmp(head, zeros, (size_t)count) == 0);
}

static mels_status find_whether_ours(const cli_folder *folder, const char *name, int *is_ours, mels_error *error) {
    struct stat status;
    int fd = -1;
    CLI_TRY(mels_cli_folder_read(folder, name, &fd, &status, error));
    *is_ours = fd >= 0 && recognise(fd, 0, 0);
    mels_cli_discard_fd(&fd);
    return MELS_OK;
}

mels_status mels_cli_tar_index_make_way(cli_job_tools *tools, const cli_record *record, mels_error *error) {
    const cli_folder *folder = tools->ledger->folder;
    index_name name;
    int is_taken = 0, is_ours = 0;
    CLI_TRY(mels_cli_prepare_place(&tools->placer, name_of(record, name), &is_taken, error));
    CLI_TRY(find_whether_ours(folder, name, &is_ours, error));
    return is_taken && !is_ours ? mels_cli_fail_as_in_the_way(folder, name, error) : MELS_OK;
}

mels_status mels_cli_tar_index_place(cli_job_tools *tools, const cli_record *record, mels_error *error) {
    char temp[CLI_NAME_BYTES];
    index_name name;
    return mels_cli_place(&tools->placer, temp_of(tools, temp), name_of(record, name), error);
}

mels_status mels_cli_tar_index_remove(cli_placer *placer, const cli_record *record, mels_error *error) {
    index_name name;
    int is_ours = 0;
    CLI_TRY(find_whether_ours(placer->folder, name_of(record, name), &is_ours, error));
    return is_ours ? mels_cli_remove_output(placer, name, error) : MELS_OK;
}

mels_status mels_cli_tar_index_check(const cli_folder *folder, const cli_record *record, cli_output_state *state,
                                     mels_error *error) {
    index_name name;
    const cli_output index = {.name = name_of(record, name),
                              .bytes = record->stored.index_bytes,
                              .checksum = record->stored.index_checksum,
                              .as_of = record->as_of,
                              .recognises = recognise};
    return mels_cli_check_output(folder, &index, CLI_VERIFY, state, error);
}
