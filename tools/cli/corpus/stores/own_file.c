#include "own_file.h"

#include "cli/base/fail.h"

mels_status mels_cli_write_own_file(cli_job_tools *tools, cli_record *record, const char *extension,
                                    cli_file_filler *fill, mels_error *error) {
    mels_format(record->output, sizeof record->output, "%s%s", record->id, extension);
    mels_format(tools->file, sizeof tools->file, "tmp-%zu", tools->index);
    CLI_TRY(mels_cli_folder_create(tools->ledger->folder, tools->file, &tools->fd, error));
    mels_status status = fill(tools, record, error);
    if (status == MELS_OK)
        status = mels_cli_close_written(&tools->fd, record->output, error);
    mels_cli_discard_fd(&tools->fd);
    return status;
}

mels_status mels_cli_fail_as_in_the_way(const cli_folder *folder, const char *name, mels_error *error) {
    return CLI_FAIL(error, MELS_ERR_STATE, CLI_IN_THE_WAY ", and run again", folder->path, name);
}

/* A file that no record names, but that holds the very bytes which were just made, has only lost its record. */
static mels_status adopt(const cli_job_tools *tools, const char *output, mels_error *error) {
    const cli_folder *folder = tools->ledger->folder;
    char temp[MELS_PATH_BYTES];
    struct stat ours, theirs;
    int fds[2] = {-1, -1}, same = 0;
    mels_format(temp, sizeof temp, "%s/%s", folder->work, tools->file);
    mels_status status = mels_cli_folder_read(folder, temp, &fds[0], &ours, error);
    if (status == MELS_OK)
        status = mels_cli_folder_read(folder, output, &fds[1], &theirs, error);
    if (status == MELS_OK && fds[0] >= 0 && fds[1] >= 0 && ours.st_size == theirs.st_size)
        status = mels_cli_compare_files(fds[0], fds[1], ours.st_size, output, &same, error);
    mels_cli_discard_fd(&fds[0]);
    mels_cli_discard_fd(&fds[1]);
    return status == MELS_OK && !same ? mels_cli_fail_as_in_the_way(folder, output, error) : status;
}

mels_status mels_cli_journal_own_file(cli_job_tools *tools, cli_record *record, int *is_there, mels_error *error) {
    CLI_TRY(mels_cli_prepare_place(&tools->placer, record->output, is_there, error));
    if (*is_there)
        CLI_TRY(adopt(tools, record->output, error));
    return mels_cli_ledger_journal(tools->ledger, record, error);
}
