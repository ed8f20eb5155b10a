/* The end of a run: its manifest, and its archive put together in the order of the ids, which makes the bytes the same
 * however the work was split or interrupted. */
#include "ledger.h"

#include "cli/base/fail.h"
#include "stores/store.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A file that is written in the work folder, and then renamed into place. */
typedef struct draft {
    cli_appender bytes;
    char name[CLI_NAME_BYTES], temp[CLI_NAME_BYTES], path[MELS_PATH_BYTES];
    char buffer[1 << 17];
} draft;

typedef struct publisher {
    cli_ledger *ledger;
    int archive, keeps_ark;
    draft manifest, dropped, ark, scp;
    int64_t ark_bytes;
    int source_fd; /* the archive or part that the last matrix came from */
    char source[MELS_PATH_BYTES];
    char real_folder[MELS_PATH_BYTES];
    cli_record record;
} publisher;

static void name_draft(draft *file, const cli_folder *folder, cli_shard_file kind) {
    mels_cli_name_shard_file(kind, folder->shard, file->name);
    mels_format(file->temp, sizeof file->temp, "tmp-%s", file->name);
    mels_format(file->path, sizeof file->path, "%s/%s", folder->path, file->name);
    file->bytes = (cli_appender){.fd = -1, .name = file->path, .buffer = file->buffer, .capacity = sizeof file->buffer};
}

static mels_status start_draft(draft *file, const cli_folder *folder, mels_error *error) {
    return mels_cli_folder_create(folder, file->temp, &file->bytes.fd, error);
}

static mels_status finish_draft(draft *file, mels_error *error) {
    CLI_TRY(mels_cli_flush(&file->bytes, error));
    return mels_cli_sync_and_close(&file->bytes.fd, file->path, error);
}

static mels_status rename_draft(const draft *file, const cli_folder *folder, mels_error *error) {
    return mels_cli_folder_place(folder, file->temp, file->name, error);
}

/* Where the matrix of `record` starts, if its key and a space start at `position`. */
static int64_t offset_after_key(const cli_record *record, int64_t position) {
    return position + (int64_t)strlen(record->id) + 1;
}

/* A run that changed nothing need not copy the archive. */
static mels_status find_whether_ark_stands(publisher *out, mels_error *error) {
    const cli_record *record = &out->record;
    struct stat status;
    int64_t position = 0;
    if (fstatat(out->ledger->folder->fd, out->ark.name, &status, 0) != 0)
        return MELS_OK;
    CLI_TRY(mels_cli_sorter_rewind(out->ledger->records, error));
    for (int found = 1; found;) {
        CLI_TRY(mels_cli_record_next(out->ledger->records, &out->record, &found, error));
        if (!found || record->result.failed)
            continue;
        if (strcmp(record->output, out->ark.name) != 0 || record->stored.offset != offset_after_key(record, position) ||
            mels_cli_mtime_ns(&status) > record->as_of)
            return MELS_OK;
        position = record->stored.offset + record->stored.bytes;
    }
    out->keeps_ark = position == status.st_size;
    return MELS_OK;
}

static mels_status copy_matrix(publisher *out, const cli_record *record, mels_error *error) {
    const cli_folder *folder = out->ledger->folder;
    if (out->source_fd < 0 || strcmp(out->source, record->output) != 0) {
        mels_cli_discard_fd(&out->source_fd);
        mels_format(out->source, sizeof out->source, "%s", record->output);
        out->source_fd = openat(folder->fd, record->output, O_RDONLY | O_CLOEXEC);
        if (out->source_fd < 0)
            return CLI_FAIL_OS(error, errno, "cannot read %s/%s", folder->path, record->output);
    }
    CLI_TRY(mels_cli_put(&out->ark.bytes, record->id, strlen(record->id), error));
    CLI_TRY(mels_cli_put(&out->ark.bytes, " ", 1, error));
    const cli_output matrix = mels_cli_matrix_of(record);
    const mels_status status = mels_cli_read_output(out->source_fd, &matrix, &out->ark.bytes, error);
    /* Its date vouched for the archive wrongly. With a new one, the next run checks it and redoes what is damaged. */
    if (status == MELS_ERR_DAMAGED && futimens(out->source_fd, NULL) == 0)
        return CLI_FAIL(error, status, "%s/%s is damaged at \"%s\"; run again to repair it", folder->path,
                        record->output, record->id);
    return status;
}

static mels_status write_record(publisher *out, cli_record *record, mels_error *error) {
    mels_text line = mels_text_in(out->ledger->line, CLI_RECORD_JSON_BYTES);
    draft *target = record->dropped ? &out->dropped : &out->manifest;
    if (target->bytes.fd < 0)
        CLI_TRY(start_draft(target, out->ledger->folder, error));
    if (out->archive && !record->result.failed) {
        if (!out->keeps_ark)
            CLI_TRY(copy_matrix(out, record, error));
        mels_format(record->output, sizeof record->output, "%s", out->ark.name);
        record->stored.offset = offset_after_key(record, out->ark_bytes);
        out->ark_bytes = record->stored.offset + record->stored.bytes;
        mels_text_format(&line, "%s %s/%s:%" PRId64 "\n", record->id, out->real_folder, record->output,
                         record->stored.offset);
        CLI_TRY(mels_cli_put(&out->scp.bytes, line.data, line.length, error));
    }
    line = mels_text_in(out->ledger->line, CLI_RECORD_JSON_BYTES);
    CLI_TRY(mels_cli_record_add_line(&line, record, out->ledger->fields, error));
    return mels_cli_put(&target->bytes, line.data, line.length, error);
}

static mels_status start_archive(publisher *out, mels_error *error) {
    const cli_folder *folder = out->ledger->folder;
    if (!realpath(folder->path, out->real_folder))
        return CLI_FAIL_OS(error, errno, "cannot find the folder %s", folder->path);
    CLI_TRY(find_whether_ark_stands(out, error));
    CLI_TRY(start_draft(&out->scp, folder, error));
    return out->keeps_ark ? MELS_OK : start_draft(&out->ark, folder, error);
}

static mels_status place_archive(publisher *out, mels_error *error) {
    const cli_folder *folder = out->ledger->folder;
    CLI_TRY(mels_cli_folder_mark(folder, CLI_PLACING, error));
    if (!out->keeps_ark) {
        /* At no moment may the old index point into the new archive. */
        CLI_TRY(mels_cli_folder_remove(folder, out->scp.name, error));
        CLI_TRY(rename_draft(&out->ark, folder, error));
    }
    return rename_draft(&out->scp, folder, error);
}

/* A record that moves between the two files is at every moment in one of them, or in the journal. */
static mels_status place_records(publisher *out, mels_error *error) {
    const cli_folder *folder = out->ledger->folder;
    const int any_dropped = out->dropped.bytes.fd >= 0;
    if (any_dropped) {
        CLI_TRY(finish_draft(&out->dropped, error));
        CLI_TRY(rename_draft(&out->dropped, folder, error));
    }
    CLI_TRY(rename_draft(&out->manifest, folder, error));
    return any_dropped ? MELS_OK : mels_cli_folder_remove(folder, out->dropped.name, error);
}

static mels_status publish(publisher *out, mels_error *error) {
    const cli_folder *folder = out->ledger->folder;
    if (out->archive)
        CLI_TRY(start_archive(out, error));
    CLI_TRY(start_draft(&out->manifest, folder, error));
    CLI_TRY(mels_cli_sorter_rewind(out->ledger->records, error));
    for (int found = 1; found;) {
        CLI_TRY(mels_cli_record_next(out->ledger->records, &out->record, &found, error));
        if (found)
            CLI_TRY(write_record(out, &out->record, error));
    }
    /* The manifest is finished last, so that it is no older than the archive that it vouches for. */
    if (out->archive && !out->keeps_ark)
        CLI_TRY(finish_draft(&out->ark, error));
    if (out->archive)
        CLI_TRY(finish_draft(&out->scp, error));
    CLI_TRY(finish_draft(&out->manifest, error));
    if (out->archive)
        CLI_TRY(place_archive(out, error));
    return place_records(out, error);
}

mels_status mels_cli_publish(cli_ledger *ledger, int64_t format, mels_error *error) {
    /* On NFS, a journal that is still open could not be removed. */
    mels_cli_discard_fd(&ledger->journal);
    publisher *out = calloc(1, sizeof *out);
    if (!out)
        return CLI_FAIL_MEMORY(error);
    out->ledger = ledger;
    out->archive = format == CLI_ARK;
    out->source_fd = -1;
    name_draft(&out->manifest, ledger->folder, CLI_MANIFEST);
    name_draft(&out->dropped, ledger->folder, CLI_DROPPED_ROWS);
    name_draft(&out->ark, ledger->folder, CLI_ARCHIVE);
    name_draft(&out->scp, ledger->folder, CLI_INDEX);
    const mels_status status = publish(out, error);
    mels_cli_discard_fd(&out->manifest.bytes.fd);
    mels_cli_discard_fd(&out->dropped.bytes.fd);
    mels_cli_discard_fd(&out->ark.bytes.fd);
    mels_cli_discard_fd(&out->scp.bytes.fd);
    mels_cli_discard_fd(&out->source_fd);
    free(out);
    return status;
}
