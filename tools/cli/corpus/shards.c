#include "shards.h"

#include "cli/base/fail.h"
#include "cli/base/files.h"
#include "records.h"

#include <assert.h>
#include <fcntl.h>
#include <string.h>

/* ---- Owners ---- */

typedef struct inquiry {
    cli_shard_owners *owners;
    char manifest[CLI_NAME_BYTES], archive[CLI_NAME_BYTES], index[CLI_NAME_BYTES];
    int archive_fd, index_fd;
    struct stat archive_status, index_status;
    int archive_is_named; /* by a record */
    cli_records records;
} inquiry;

/* Whether the record's key stands in the archive before its matrix, or the archive ends just where the matrix does. */
static mels_status fits_archive(const inquiry *ask, const cli_record *record, int *fits, mels_error *error) {
    char key[MELS_PATH_BYTES];
    const size_t length = strlen(record->id);
    const int64_t size = ask->archive_status.st_size, start = record->stored.offset - (int64_t)length - 1;
    *fits = record->stored.offset + record->stored.bytes == size;
    if (*fits || start < 0 || record->stored.offset > size)
        return MELS_OK;
    CLI_TRY(mels_cli_read_at(ask->archive_fd, start, key, length, ask->archive, error));
    *fits = memcmp(key, record->id, length) == 0;
    return MELS_OK;
}

static mels_status read_manifest(inquiry *ask, mels_error *error) {
    cli_shard_owners *owners = ask->owners;
    const cli_record *record = &ask->records.record;
    if (ask->records.file && !ask->records.bytes) /* of a shard that had no inputs */
        owners->of[CLI_MANIFEST] = CLI_OURS;
    for (int found = 1, fits = 0; found && !fits;) {
        CLI_TRY(mels_cli_records_next(&ask->records, &found, error));
        if (!found)
            break;
        owners->of[CLI_MANIFEST] = CLI_OURS;
        owners->settings = record->settings;
        if (record->result.failed)
            continue;
        if (strcmp(record->output, ask->archive) != 0)
            break;
        ask->archive_is_named = 1;
        found = ask->archive_fd >= 0;
        if (found)
            CLI_TRY(fits_archive(ask, record, &fits, error));
        if (fits)
            owners->of[CLI_ARCHIVE] = CLI_OURS;
    }
    return MELS_OK;
}

static mels_status read_index(inquiry *ask, mels_error *error) {
    char head[3 * MELS_PATH_BYTES] = "", pointer[CLI_NAME_BYTES + 1];
    const int64_t size = ask->index_status.st_size;
    CLI_TRY(mels_cli_read_at(ask->index_fd, 0, head, size < (int64_t)sizeof head ? (size_t)size : sizeof head - 1,
                             ask->index, error));
    mels_format(pointer, sizeof pointer, "%s:", ask->archive);
    if (ask->archive_is_named && ask->owners->of[CLI_ARCHIVE] != CLI_FOREIGN && strstr(head, pointer))
        ask->owners->of[CLI_INDEX] = CLI_OURS;
    return MELS_OK;
}

static mels_status inquire(inquiry *ask, const cli_folder *folder, cli_shard shard, mels_error *error) {
    cli_owner *of = ask->owners->of;
    of[CLI_MANIFEST] = mels_cli_folder_holds(folder, ask->manifest) ? CLI_FOREIGN : CLI_NO_FILE;
    of[CLI_ARCHIVE] = mels_cli_folder_holds(folder, ask->archive) ? CLI_FOREIGN : CLI_NO_FILE;
    of[CLI_INDEX] = mels_cli_folder_holds(folder, ask->index) ? CLI_FOREIGN : CLI_NO_FILE;
    CLI_TRY(mels_cli_records_open(&ask->records, folder, ask->manifest, error));
    CLI_TRY(mels_cli_folder_read(folder, ask->archive, &ask->archive_fd, &ask->archive_status, error));
    CLI_TRY(mels_cli_folder_read(folder, ask->index, &ask->index_fd, &ask->index_status, error));
    CLI_TRY(read_manifest(ask, error));

    const int placing = mels_cli_folder_has_mark(folder, shard, CLI_PLACING), listed = of[CLI_MANIFEST] == CLI_OURS;
    if (ask->archive_fd >= 0 && (placing || (listed && !ask->archive_status.st_size)))
        of[CLI_ARCHIVE] = CLI_OURS;
    if (ask->index_fd >= 0 && (placing || (listed && !ask->index_status.st_size)))
        of[CLI_INDEX] = CLI_OURS;
    return ask->index_fd >= 0 ? read_index(ask, error) : MELS_OK;
}

mels_status mels_cli_find_owners(const cli_folder *folder, cli_shard shard, cli_shard_owners *owners,
                                 mels_error *error) {
    inquiry ask = {.owners = owners, .archive_fd = -1, .index_fd = -1};
    *owners = (cli_shard_owners){0};
    mels_cli_name_shard_file(CLI_MANIFEST, shard, ask.manifest);
    mels_cli_name_shard_file(CLI_ARCHIVE, shard, ask.archive);
    mels_cli_name_shard_file(CLI_INDEX, shard, ask.index);
    const mels_status status = inquire(&ask, folder, shard, error);
    mels_cli_records_close(&ask.records);
    mels_cli_discard_fd(&ask.archive_fd);
    mels_cli_discard_fd(&ask.index_fd);
    return status;
}

mels_status mels_cli_visit_foreign(const cli_folder *folder, int64_t format, const cli_shard_owners *owners,
                                   cli_name_visitor *visit, void *user, mels_error *error) {
    const cli_shard_file last = format == CLI_ARK ? CLI_INDEX : CLI_MANIFEST;
    for (cli_shard_file file = CLI_MANIFEST; file <= last; file++) {
        char name[CLI_NAME_BYTES];
        mels_cli_name_shard_file(file, folder->shard, name);
        if (owners->of[file] == CLI_FOREIGN)
            CLI_TRY(visit(user, name, error));
    }
    return MELS_OK;
}

static mels_status remove_shard_file(const cli_folder *folder, cli_shard shard, cli_shard_file file,
                                     mels_error *error) {
    char name[CLI_NAME_BYTES];
    mels_cli_name_shard_file(file, shard, name);
    return mels_cli_folder_remove(folder, name, error);
}

mels_status mels_cli_remove_archive(const cli_folder *folder, cli_shard shard, const cli_shard_owners *owners,
                                    mels_error *error) {
    if (owners->of[CLI_INDEX] == CLI_OURS)
        CLI_TRY(remove_shard_file(folder, shard, CLI_INDEX, error));
    return owners->of[CLI_ARCHIVE] == CLI_OURS ? remove_shard_file(folder, shard, CLI_ARCHIVE, error) : MELS_OK;
}

/* ---- Neighbours ---- */

typedef struct search {
    const cli_folder *folder;
    uint64_t settings;
    cli_neighbours *neighbours;
    int64_t latest_ns;
} search;

static void note_if_latest(search *so_far, const char *path, cli_shard shard) {
    struct stat status;
    if (fstatat(so_far->folder->fd, path, &status, 0) == 0 && mels_cli_mtime_ns(&status) >= so_far->latest_ns) {
        so_far->latest_ns = mels_cli_mtime_ns(&status);
        so_far->neighbours->shard_count = shard.count;
    }
}

static mels_status find_latest(void *user, const char *name, mels_error *error) {
    search *so_far = user;
    const cli_folder *folder = so_far->folder;
    char path[MELS_PATH_BYTES];
    cli_shard shard;
    cli_shard_owners owners;
    if (mels_cli_is_shard_file(CLI_WORK_FOLDER, name, &shard)) {
        mels_format(path, sizeof path, "%s/" CLI_UNFINISHED, name);
        note_if_latest(so_far, path, shard);
        so_far->neighbours->running += strcmp(name, folder->work) != 0 && mels_cli_folder_is_locked(folder, name);
    } else if (mels_cli_is_shard_file(CLI_MANIFEST, name, &shard)) {
        CLI_TRY(mels_cli_find_owners(folder, shard, &owners, error));
        if (owners.of[CLI_MANIFEST] == CLI_OURS)
            note_if_latest(so_far, name, shard);
    }
    return MELS_OK;
}

static mels_status count_finished(void *user, const char *name, mels_error *error) {
    const search *so_far = user;
    cli_shard shard;
    cli_shard_owners owners;
    if (!mels_cli_is_shard_file(CLI_MANIFEST, name, &shard) || shard.count != so_far->neighbours->shard_count)
        return MELS_OK;
    CLI_TRY(mels_cli_find_owners(so_far->folder, shard, &owners, error));
    so_far->neighbours->finished += owners.of[CLI_MANIFEST] == CLI_OURS &&
                                    (!owners.settings || owners.settings == so_far->settings) &&
                                    !mels_cli_folder_has_mark(so_far->folder, shard, CLI_UNFINISHED);
    return MELS_OK;
}

mels_status mels_cli_find_neighbours(const cli_folder *folder, uint64_t settings, cli_neighbours *neighbours,
                                     mels_error *error) {
    search so_far = {folder, settings, neighbours, INT64_MIN};
    *neighbours = (cli_neighbours){.shard_count = 1};
    CLI_TRY(mels_cli_folder_visit(folder, find_latest, &so_far, error));
    return mels_cli_folder_visit(folder, count_finished, &so_far, error);
}

/* ---- Gathering ---- */

/* What a shard wrote after this run began has not been gathered. */
static int wrote_since_opening(const cli_folder *folder, cli_shard shard) {
    for (cli_shard_file file = CLI_MANIFEST; file <= CLI_WORK_FOLDER; file++) {
        char name[CLI_NAME_BYTES];
        struct stat status;
        mels_cli_name_shard_file(file, shard, name);
        if (fstatat(folder->fd, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            mels_cli_mtime_ns(&status) > folder->opened_ns)
            return 1;
    }
    return 0;
}

static mels_status remove_shard(void *user, const char *name, mels_error *error) {
    const cli_folder *folder = user;
    char work[CLI_NAME_BYTES];
    cli_shard shard;
    cli_shard_owners owners;
    const int of_shard =
        mels_cli_is_shard_file(CLI_MANIFEST, name, &shard) || mels_cli_is_shard_file(CLI_WORK_FOLDER, name, &shard);
    if (!of_shard || shard.count == 1 || wrote_since_opening(folder, shard))
        return MELS_OK;
    /* The manifest and the work folder prove the rest, so they go last. */
    CLI_TRY(mels_cli_find_owners(folder, shard, &owners, error));
    CLI_TRY(mels_cli_remove_archive(folder, shard, &owners, error));
    CLI_TRY(remove_shard_file(folder, shard, CLI_DROPPED_ROWS, error));
    if (owners.of[CLI_MANIFEST] == CLI_OURS)
        CLI_TRY(remove_shard_file(folder, shard, CLI_MANIFEST, error));
    mels_cli_name_shard_file(CLI_WORK_FOLDER, shard, work);
    return mels_cli_folder_remove_work(folder, work, error);
}

mels_status mels_cli_remove_gathered(const cli_folder *folder, mels_error *error) {
    assert(folder->shard.count == 1);
    return mels_cli_folder_visit(folder, remove_shard, (void *)folder, error);
}
