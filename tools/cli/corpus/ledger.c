#include "ledger.h"

#include "cli/base/fail.h"
#include "cli/base/files.h"
#include "cli/base/stop.h"
#include "cli/inputs/inputs.h"
#include "cli/inputs/names.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

mels_status mels_cli_ledger_open(cli_ledger *ledger, const cli_folder *folder, const char *temp_dir,
                                 mels_error *error) {
    ledger->folder = folder;
    ledger->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    ledger->journal = -1;
    ledger->journal_bytes = 0;
    if (!getcwd(ledger->here, sizeof ledger->here))
        *ledger->here = '\0'; /* it is gone, and no relative path leads anywhere */
    return mels_cli_sorter_open(temp_dir, &ledger->rows, error);
}

void mels_cli_ledger_close(cli_ledger *ledger) {
    if (!ledger->folder)
        return;
    mels_cli_discard_fd(&ledger->journal);
    mels_cli_sorter_close(ledger->rows);
}

typedef struct loading {
    cli_ledger *ledger;
    cli_sorter *sorter;
} loading;

/* A line that does not parse was torn by a crash; its input is simply converted again. */
static mels_status load_lines(const loading *load, FILE *file, const char *name, mels_error *error) {
    const cli_folder *folder = load->ledger->folder;
    char *line = load->ledger->line;
    struct stat status;
    cli_row row;
    if (fstat(fileno(file), &status) != 0)
        return CLI_FAIL_OS(error, errno, "cannot read %s/%s", folder->path, name);
    while (fgets(line, CLI_ROW_JSON_BYTES, file)) {
        if (mels_cli_stopping())
            return CLI_FAIL_STOPPED(error);
        if (mels_cli_row_parse(line, mels_cli_mtime_ns(&status), &row) && mels_cli_in_shard(&folder->shard, row.id))
            CLI_TRY(mels_cli_sorter_add(load->sorter, &row, error));
    }
    return ferror(file) && errno != ESTALE ? CLI_FAIL_OS(error, errno, "cannot read %s/%s", folder->path, name)
                                           : MELS_OK;
}

static mels_status load_file(void *user, const char *name, mels_error *error) {
    const loading *load = user;
    const cli_folder *folder = load->ledger->folder;
    int fd = openat(folder->fd, name, O_RDONLY | O_CLOEXEC);
    FILE *file = fd >= 0 ? fdopen(fd, "r") : NULL;
    if (!file) {
        const int code = errno;
        mels_cli_discard_fd(&fd);
        const int shard_has_ended = code == ENOENT || code == ESTALE;
        return shard_has_ended ? MELS_OK : CLI_FAIL_OS(error, code, "cannot read %s/%s", folder->path, name);
    }
    const mels_status status = load_lines(load, file, name, error);
    fclose(file);
    return status;
}

mels_status mels_cli_ledger_load(cli_ledger *ledger, cli_sorter *sorter, mels_error *error) {
    loading load = {ledger, sorter};
    return mels_cli_folder_visit_records(ledger->folder, load_file, &load, error);
}

/* Each run has a journal of its own: its time of last change then dates its rows, and a torn line stays the last. */
static mels_status write_to_journal(cli_ledger *ledger, const cli_row *row, mels_error *error) {
    const cli_folder *folder = ledger->folder;
    char name[CLI_PATH_BYTES];
    if (ledger->journal < 0) {
        mels_cli_format(name, sizeof name, "journal-%s.jsonl", folder->run);
        CLI_TRY(mels_cli_folder_create(folder, name, &ledger->journal, error));
    }
    cli_text text = CLI_TEXT(ledger->line);
    mels_cli_row_add_json(&text, row);
    mels_cli_format(name, sizeof name, "the journal in %s", folder->path);
    CLI_TRY(mels_cli_write_at(ledger->journal, ledger->journal_bytes, text.data, text.length, name, error));
    ledger->journal_bytes += (int64_t)text.length;
    return MELS_OK;
}

void mels_cli_ledger_locate(const cli_ledger *ledger, const char *path, char result[CLI_PATH_BYTES]) {
    char absolute[CLI_PATH_BYTES];
    const int is_relative = *path && *path != '/' && !mels_cli_ends_with(path, "|");
    if (is_relative && *ledger->here && mels_cli_absolute_path(ledger->here, path, absolute))
        absolute[strlen(absolute) - 1] = '\0'; /* the slash */
    else
        mels_cli_format(absolute, sizeof absolute, "%s", path);
    memcpy(result, absolute, strlen(absolute) + 1);
}

mels_status mels_cli_ledger_add(cli_ledger *ledger, cli_row *row, int is_new, mels_error *error) {
    row->rank = 0;
    mels_cli_ledger_locate(ledger, row->source, row->source);
    pthread_mutex_lock(&ledger->lock);
    mels_status status = is_new && !row->failed ? write_to_journal(ledger, row, error) : MELS_OK;
    if (status == MELS_OK)
        status = mels_cli_sorter_add(ledger->rows, row, error);
    pthread_mutex_unlock(&ledger->lock);
    return status;
}
