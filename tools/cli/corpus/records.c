#include "records.h"

#include "cli/base/fail.h"
#include "cli/base/files.h"
#include "cli/base/stop.h"

#include <errno.h>
#include <stdlib.h>

mels_status mels_cli_records_open(cli_records *records, const cli_folder *folder, const char *name, mels_error *error) {
    struct stat status;
    int fd = -1;
    *records = (cli_records){.folder = folder, .name = name};
    CLI_TRY(mels_cli_folder_read(folder, name, &fd, &status, error));
    if (fd < 0)
        return MELS_OK;
    records->bytes = status.st_size;
    records->written_ns = mels_cli_mtime_ns(&status);
    records->file = fdopen(fd, "r");
    if (!records->file) {
        const int code = errno;
        mels_cli_discard_fd(&fd);
        return CLI_FAIL_OS(error, code, "cannot read %s/%s", folder->path, name);
    }
    records->line = malloc(CLI_RECORD_JSON_BYTES);
    return records->line ? MELS_OK : CLI_FAIL_MEMORY(error);
}

void mels_cli_records_close(cli_records *records) {
    if (records->file)
        fclose(records->file);
    free(records->line);
}

mels_status mels_cli_records_next(cli_records *records, int *found, mels_error *error) {
    *found = 0;
    while (records->file && !*found && fgets(records->line, CLI_RECORD_JSON_BYTES, records->file)) {
        if (mels_cli_stopping())
            return CLI_FAIL_STOPPED(error);
        *found = mels_cli_record_parse(records->line, records->written_ns, &records->record, &records->fields);
    }
    /* On NFS, the journal of a shard that has just ended goes stale. */
    if (records->file && ferror(records->file) && errno != ESTALE)
        return CLI_FAIL_OS(error, errno, "cannot read %s/%s", records->folder->path, records->name);
    return MELS_OK;
}
