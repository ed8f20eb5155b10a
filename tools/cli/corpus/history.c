#include "history.h"

#include "cli/base/fail.h"
#include "cli/inputs/ids.h"
#include "records.h"

/* ---- Loading ---- */

typedef struct loading {
    const cli_folder *folder;
    cli_fields *fields;
    cli_sorter *sorter;
} loading;

static mels_status load_records(const loading *load, cli_records *records, mels_error *error) {
    for (int found = 1; found;) {
        CLI_TRY(mels_cli_records_next(records, &found, error));
        if (!found || !mels_cli_in_shard(&load->folder->shard, records->record.id))
            continue;
        CLI_TRY(mels_cli_fields_keep(load->fields, records->fields, &records->record.fields, error));
        CLI_TRY(mels_cli_record_sort(load->sorter, &records->record, error));
    }
    return MELS_OK;
}

static mels_status load_file(void *user, const char *name, mels_error *error) {
    const loading *load = user;
    cli_records records;
    mels_status status = mels_cli_records_open(&records, load->folder, name, error);
    if (status == MELS_OK)
        status = load_records(load, &records, error);
    mels_cli_records_close(&records);
    return status;
}

static mels_status load_if_records(void *user, const char *name, mels_error *error) {
    const loading *load = user;
    cli_shard shard;
    if (mels_cli_is_shard_file(CLI_MANIFEST, name, &shard) || mels_cli_is_shard_file(CLI_DROPPED_ROWS, name, &shard))
        return load_file(user, name, error);
    if (mels_cli_is_shard_file(CLI_WORK_FOLDER, name, &shard))
        return mels_cli_folder_visit_work(load->folder, name, CLI_JOURNAL_PREFIX, load_file, user, error);
    return MELS_OK;
}

mels_status mels_cli_history_open(cli_history *history, const cli_folder *folder, cli_fields *fields,
                                  mels_error *error) {
    CLI_TRY(mels_cli_sorter_open(fields->temp_dir, &history->sorter, error));
    loading load = {folder, fields, history->sorter};
    CLI_TRY(mels_cli_folder_visit(folder, load_if_records, &load, error));
    return mels_cli_history_rewind(history, error);
}

void mels_cli_history_close(cli_history *history) {
    mels_cli_sorter_close(history->sorter);
    history->sorter = NULL;
}

/* ---- Going through them ---- */

static mels_status advance(cli_history *history, mels_error *error) {
    return mels_cli_record_next(history->sorter, &history->ahead, &history->has_ahead, error);
}

mels_status mels_cli_history_rewind(cli_history *history, mels_error *error) {
    mels_cli_record_clear(&history->previous);
    CLI_TRY(mels_cli_sorter_rewind(history->sorter, error));
    return advance(history, error);
}

/* The latest record of an id stands, and beside it the failures of other sources from the same manifest. So does the
 * latest that names an output, if a failure came after it, but only as the proof of who wrote that output. */
static int stands(cli_history *history) {
    cli_record *record = &history->ahead;
    const cli_record *previous = &history->previous;
    if (strcmp(record->id, previous->id) != 0) {
        history->id_has_output = !record->result.failed;
        return 1;
    }
    if (record->result.failed)
        return record->rank == previous->rank && strcmp(record->source, previous->source) != 0;
    record->dropped = !history->id_has_output;
    history->id_has_output = 1;
    return record->dropped;
}

mels_status mels_cli_history_next(cli_history *history, const char *limit, cli_record *record, int *found,
                                  mels_error *error) {
    *found = 0;
    while (!*found && history->has_ahead && (!limit || strcmp(history->ahead.id, limit) < 0)) {
        *found = stands(history);
        if (*found) {
            mels_cli_record_copy(record, &history->ahead);
            mels_cli_record_copy(&history->previous, record);
        }
        CLI_TRY(advance(history, error));
    }
    return MELS_OK;
}

mels_status mels_cli_history_take(cli_history *history, const char *id, cli_record *record, int *found,
                                  mels_error *error) {
    for (*found = 0; history->has_ahead && strcmp(history->ahead.id, id) == 0; *found = 1) {
        if (!*found || (record->result.failed && !history->ahead.result.failed))
            mels_cli_record_copy(record, &history->ahead);
        CLI_TRY(advance(history, error));
    }
    return MELS_OK;
}
