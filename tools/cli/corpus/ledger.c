#include "ledger.h"

#include "cli/base/fail.h"
#include "cli/base/files.h"
#include "cli/inputs/inputs.h"
#include "cli/inputs/names.h"
#include "records.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

mels_status mels_cli_ledger_open(cli_ledger *ledger, const cli_folder *folder, cli_fields *fields, mels_error *error) {
    ledger->folder = folder;
    ledger->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    ledger->journal = -1;
    ledger->journal_bytes = 0;
    if (!getcwd(ledger->here, sizeof ledger->here))
        *ledger->here = '\0'; /* it is gone, and no relative path leads anywhere */
    ledger->fields = fields;
    ledger->line = malloc(CLI_ROW_JSON_BYTES);
    if (!ledger->line)
        return CLI_FAIL_MEMORY(error);
    return mels_cli_sorter_open(fields->temp_dir, &ledger->rows, error);
}

void mels_cli_ledger_close(cli_ledger *ledger) {
    if (!ledger->folder)
        return;
    mels_cli_discard_fd(&ledger->journal);
    mels_cli_sorter_close(ledger->rows);
    free(ledger->line);
}

typedef struct loading {
    cli_ledger *ledger;
    cli_sorter *sorter;
} loading;

static mels_status load_rows(const loading *load, cli_records *records, mels_error *error) {
    for (int found = 1; found;) {
        CLI_TRY(mels_cli_records_next(records, &found, error));
        if (!found || !mels_cli_in_shard(&load->ledger->folder->shard, records->row.id))
            continue;
        CLI_TRY(mels_cli_fields_keep(load->ledger->fields, records->fields, &records->row.fields, error));
        CLI_TRY(mels_cli_sorter_add(load->sorter, &records->row, error));
    }
    return MELS_OK;
}

static mels_status load_file(void *user, const char *name, mels_error *error) {
    const loading *load = user;
    cli_records records;
    mels_status status = mels_cli_records_open(&records, load->ledger->folder, name, error);
    if (status == MELS_OK)
        status = load_rows(load, &records, error);
    mels_cli_records_close(&records);
    return status;
}

static mels_status load_if_rows(void *user, const char *name, mels_error *error) {
    const loading *load = user;
    cli_shard shard;
    if (mels_cli_is_shard_file(CLI_MANIFEST, name, &shard) || mels_cli_is_shard_file(CLI_DROPPED_ROWS, name, &shard))
        return load_file(user, name, error);
    if (mels_cli_is_shard_file(CLI_WORK_FOLDER, name, &shard))
        return mels_cli_folder_visit_work(load->ledger->folder, name, "journal-", load_file, user, error);
    return MELS_OK;
}

mels_status mels_cli_ledger_load(cli_ledger *ledger, cli_sorter *sorter, mels_error *error) {
    loading load = {ledger, sorter};
    return mels_cli_folder_visit(ledger->folder, load_if_rows, &load, error);
}

/* Each run has a journal of its own: its time of last change then dates its rows, and a torn line stays the last. */
static mels_status write_to_journal(cli_ledger *ledger, const cli_row *row, mels_error *error) {
    const cli_folder *folder = ledger->folder;
    char name[CLI_PATH_BYTES];
    if (ledger->journal < 0) {
        mels_cli_format(name, sizeof name, "journal-%s.jsonl", folder->run);
        CLI_TRY(mels_cli_folder_create(folder, name, &ledger->journal, error));
    }
    cli_text text = mels_cli_text(ledger->line, CLI_ROW_JSON_BYTES);
    CLI_TRY(mels_cli_add_row_line(&text, row, ledger->fields, error));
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

mels_status mels_cli_ledger_journal(cli_ledger *ledger, cli_row *row, mels_error *error) {
    assert(!row->failed);
    mels_cli_ledger_locate(ledger, row->source, row->source);
    pthread_mutex_lock(&ledger->lock);
    const mels_status status = write_to_journal(ledger, row, error);
    pthread_mutex_unlock(&ledger->lock);
    return status;
}

mels_status mels_cli_ledger_add(cli_ledger *ledger, cli_row *row, mels_error *error) {
    assert(row->settings);
    row->rank = 0;
    row->place_in_group = 0;
    *row->group = '\0';
    mels_cli_ledger_locate(ledger, row->source, row->source);
    pthread_mutex_lock(&ledger->lock);
    const mels_status status = mels_cli_sorter_add(ledger->rows, row, error);
    pthread_mutex_unlock(&ledger->lock);
    return status;
}
