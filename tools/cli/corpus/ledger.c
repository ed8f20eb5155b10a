#include "ledger.h"

#include "cli/base/fail.h"
#include "cli/base/files.h"
#include "text/names.h"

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
    ledger->line = malloc(CLI_RECORD_JSON_BYTES);
    if (!ledger->line)
        return CLI_FAIL_MEMORY(error);
    return mels_cli_sorter_open(fields->temp_dir, &ledger->records, error);
}

void mels_cli_ledger_close(cli_ledger *ledger) {
    if (!ledger->folder)
        return;
    mels_cli_discard_fd(&ledger->journal);
    mels_cli_sorter_close(ledger->records);
    free(ledger->line);
}

/* Each run has a journal of its own: its time of last change then dates its records, and a torn line stays the last. */
static mels_status write_to_journal(cli_ledger *ledger, const cli_record *record, mels_error *error) {
    const cli_folder *folder = ledger->folder;
    char name[MELS_PATH_BYTES];
    if (ledger->journal < 0) {
        mels_format(name, sizeof name, CLI_JOURNAL_PREFIX "%s.jsonl", folder->run);
        CLI_TRY(mels_cli_folder_create(folder, name, &ledger->journal, error));
    }
    mels_text text = mels_text_in(ledger->line, CLI_RECORD_JSON_BYTES);
    CLI_TRY(mels_cli_record_add_line(&text, record, ledger->fields, error));
    mels_format(name, sizeof name, "the journal in %s", folder->path);
    CLI_TRY(mels_cli_write_at(ledger->journal, ledger->journal_bytes, text.data, text.length, name, error));
    ledger->journal_bytes += (int64_t)text.length;
    return MELS_OK;
}

void mels_cli_ledger_locate(const cli_ledger *ledger, const char *path, char result[MELS_PATH_BYTES]) {
    char absolute[MELS_PATH_BYTES];
    const int is_relative = *path && !mels_is_absolute(path) && !mels_ends_with(path, "|");
    if (is_relative && *ledger->here && mels_absolute_path(ledger->here, path, absolute))
        absolute[strlen(absolute) - 1] = '\0'; /* the slash */
    else
        mels_format(absolute, sizeof absolute, "%s", path);
    memcpy(result, absolute, strlen(absolute) + 1);
}

mels_status mels_cli_ledger_journal(cli_ledger *ledger, cli_record *record, mels_error *error) {
    assert(!record->result.failed);
    mels_cli_ledger_locate(ledger, record->source, record->source);
    pthread_mutex_lock(&ledger->lock);
    const mels_status status = write_to_journal(ledger, record, error);
    pthread_mutex_unlock(&ledger->lock);
    return status;
}

mels_status mels_cli_ledger_add(cli_ledger *ledger, cli_record *record, mels_error *error) {
    assert(record->settings);
    record->rank = 0;
    mels_cli_ledger_locate(ledger, record->source, record->source);
    pthread_mutex_lock(&ledger->lock);
    const mels_status status = mels_cli_record_sort(ledger->records, record, error);
    pthread_mutex_unlock(&ledger->lock);
    return status;
}
