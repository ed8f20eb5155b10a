#include "outputs.h"

#include "cli/base/fail.h"
#include "cli/base/stop.h"
#include "cli/inputs/names.h"
#include "cli/run/array.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Outputs are not synced one by one. Linux writes them back within about 35 s, so a crash can only have torn those
 * made shortly before their record's file was last written. */
#define WRITE_BACK_NS (120 * UINT64_C(1000000000))

void mels_cli_placer_open(cli_placer *placer, const cli_folder *folder) {
    placer->folder = folder;
    placer->fd = -1;
}

void mels_cli_placer_close(cli_placer *placer) {
    mels_cli_discard_fd(&placer->fd);
}

/* Returns 0 or an errno value. */
static int open_subfolder(cli_placer *placer, int make) {
    enum { FLAGS = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC };
    for (const char *part = placer->subfolder; *part; part += strcspn(part, "/") + 1) {
        char name[CLI_PATH_BYTES];
        mels_cli_format(name, sizeof name, "%.*s", (int)strcspn(part, "/"), part);
        const int above = placer->fd >= 0 ? placer->fd : placer->folder->fd;
        int fd = openat(above, name, FLAGS);
        if (fd < 0 && errno == ENOENT && make && (mkdirat(above, name, 0777) == 0 || errno == EEXIST))
            fd = openat(above, name, FLAGS);
        const int code = errno;
        mels_cli_discard_fd(&placer->fd);
        placer->fd = fd;
        if (fd < 0)
            return code;
    }
    return 0;
}

/* Gives the folder that holds `output`, and its name there. Returns 0 or an errno value. */
static int locate(cli_placer *placer, const char *output, int make, int *fd, const char **name) {
    const char *slash = strrchr(output, '/');
    *name = slash ? slash + 1 : output;
    *fd = placer->folder->fd;
    if (!slash)
        return 0;
    const size_t length = (size_t)(*name - output);
    int code = 0;
    if (placer->fd < 0 || strlen(placer->subfolder) != length || strncmp(placer->subfolder, output, length) != 0) {
        mels_cli_discard_fd(&placer->fd);
        mels_cli_format(placer->subfolder, sizeof placer->subfolder, "%.*s", (int)length, output);
        code = open_subfolder(placer, make);
    }
    *fd = placer->fd;
    return code;
}

mels_status mels_cli_place(cli_placer *placer, const char *temp, const char *output, mels_error *error) {
    int fd = -1;
    const char *name = NULL;
    int code = locate(placer, output, 1, &fd, &name);
    if (!code && renameat(placer->folder->work_fd, temp, fd, name) != 0)
        code = errno;
    const char *why = code == ENOTDIR || code == ELOOP ? ", where a file or a link stands in for a folder" : "";
    return code ? CLI_FAIL_OS(error, code, "cannot write %s/%s%s", placer->folder->path, output, why) : MELS_OK;
}

static int is_absent(int code) {
    return code == ENOENT || code == ENOTDIR || code == ELOOP || code == ESTALE;
}

mels_status mels_cli_remove_output(cli_placer *placer, const char *output, mels_error *error) {
    int fd = -1;
    const char *name = NULL;
    int code = locate(placer, output, 0, &fd, &name);
    if (!code && unlinkat(fd, name, 0) != 0)
        code = errno;
    if (code && !is_absent(code))
        return CLI_FAIL_OS(error, code, "cannot remove %s/%s", placer->folder->path, output);
    return MELS_OK;
}

static mels_status hash_output(int fd, const cli_row *row, XXH64_state_t *hash, cli_writer *copy, mels_error *error) {
    char header[CLI_NPY_HEADER_BYTES], values[1 << 16];
    const int64_t start = row->offset < 0 ? 0 : row->offset;
    const size_t header_bytes = row->offset < 0 ? CLI_NPY_HEADER_BYTES : CLI_ARK_HEADER_BYTES;
    CLI_TRY(mels_cli_read_at(fd, start, header, header_bytes, row->output, error));
    if (copy)
        CLI_TRY(mels_cli_put(copy, header, header_bytes, error));
    XXH64_reset(hash, 0);
    for (int64_t done = (int64_t)header_bytes; done < row->bytes; done += (int64_t)sizeof values) {
        const size_t step = row->bytes - done < (int64_t)sizeof values ? (size_t)(row->bytes - done) : sizeof values;
        if (mels_cli_stopping())
            return CLI_FAIL_STOPPED(error);
        CLI_TRY(mels_cli_read_at(fd, start + done, values, step, row->output, error));
        XXH64_update(hash, values, step);
        if (copy)
            CLI_TRY(mels_cli_put(copy, values, step, error));
    }
    XXH64_update(hash, header, header_bytes);
    if (XXH64_digest(hash) != row->checksum)
        return CLI_FAIL(error, MELS_ERR_DAMAGED, "%s has changed since it was written", row->output);
    return MELS_OK;
}

mels_status mels_cli_read_output(int fd, const cli_row *row, cli_writer *copy, mels_error *error) {
    XXH64_state_t *hash = XXH64_createState();
    if (!hash)
        return CLI_FAIL_MEMORY(error);
    const mels_status status = hash_output(fd, row, hash, copy, error);
    XXH64_freeState(hash);
    return status;
}

/* Whether the file was safely on disk when the row was recorded, and has not been written since. */
static int is_settled(const cli_row *row, const struct stat *status) {
    const int64_t written = mels_cli_mtime_ns(status);
    if (written > row->as_of || mels_cli_starts_with(row->output, CLI_WORK_PREFIX))
        return 0;
    return row->offset >= 0 /* an archive is synced */ || (uint64_t)row->as_of - (uint64_t)written > WRITE_BACK_NS;
}

static mels_status fail_to_open(const cli_folder *folder, const cli_row *row, mels_error *error) {
    if (is_absent(errno))
        return CLI_FAIL(error, MELS_ERR_DAMAGED, "%s is missing", row->output);
    return CLI_FAIL_OS(error, errno, "cannot read %s/%s", folder->path, row->output);
}

mels_status mels_cli_check_output(const cli_folder *folder, const cli_row *row, mels_error *error) {
    struct stat status;
    if (fstatat(folder->fd, row->output, &status, 0) != 0)
        return fail_to_open(folder, row, error);
    const int sized = row->offset < 0 ? status.st_size == row->bytes : status.st_size >= row->offset + row->bytes;
    if (!S_ISREG(status.st_mode) || !sized)
        return CLI_FAIL(error, MELS_ERR_DAMAGED, "%s is torn", row->output);
    if (is_settled(row, &status))
        return MELS_OK;
    int fd = openat(folder->fd, row->output, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail_to_open(folder, row, error);
    const mels_status whole = mels_cli_read_output(fd, row, NULL, error);
    mels_cli_discard_fd(&fd);
    return whole;
}
