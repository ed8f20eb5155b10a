#include "outputs.h"

#include "cli/base/fail.h"
#include "cli/base/stop.h"
#include "cli/base/terminal.h"
#include "cli/inputs/ids.h"
#include "text/names.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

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

typedef enum approach { FIND_FOLDERS, MAKE_FOLDERS } approach;

/* Returns 0 or an errno value. */
static int open_subfolder(cli_placer *placer, approach way) {
    enum { FLAGS = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC };
    for (const char *part = placer->subfolder; *part; part += strcspn(part, "/") + 1) {
        char name[MELS_PATH_BYTES];
        mels_format(name, sizeof name, "%.*s", (int)strcspn(part, "/"), part);
        const int above = placer->fd >= 0 ? placer->fd : placer->folder->fd;
        int fd = openat(above, name, FLAGS);
        if (fd < 0 && errno == ENOENT && way == MAKE_FOLDERS && (mkdirat(above, name, 0777) == 0 || errno == EEXIST))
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
static int locate(cli_placer *placer, const char *output, approach way, int *fd, const char **name) {
    *name = mels_last_part(output);
    *fd = placer->folder->fd;
    if (*name == output)
        return 0;
    const size_t length = (size_t)(*name - output);
    int code = 0;
    if (placer->fd < 0 || strlen(placer->subfolder) != length || strncmp(placer->subfolder, output, length) != 0) {
        mels_cli_discard_fd(&placer->fd);
        mels_format(placer->subfolder, sizeof placer->subfolder, "%.*s", (int)length, output);
        code = open_subfolder(placer, way);
    }
    *fd = placer->fd;
    return code;
}

static mels_status fail_to_place(const cli_placer *placer, const char *output, int code, mels_error *error) {
    const char *why = code == ENOTDIR || code == ELOOP ? ", where a file or a link stands in for a folder" : "";
    return CLI_FAIL_OS(error, code, "cannot write %s/%s%s", placer->folder->path, output, why);
}

mels_status mels_cli_prepare_place(cli_placer *placer, const char *output, int *taken, mels_error *error) {
    struct stat status;
    int fd = -1;
    const char *name = NULL;
    const int code = locate(placer, output, MAKE_FOLDERS, &fd, &name);
    if (code)
        return fail_to_place(placer, output, code, error);
    *taken = fstatat(fd, name, &status, AT_SYMLINK_NOFOLLOW) == 0;
    return *taken || errno == ENOENT ? MELS_OK : fail_to_place(placer, output, errno, error);
}

mels_status mels_cli_place(cli_placer *placer, const char *temp, const char *output, mels_error *error) {
    int fd = -1;
    const char *name = NULL;
    int code = locate(placer, output, FIND_FOLDERS, &fd, &name);
    if (!code && renameat(placer->folder->work_fd, temp, fd, name) != 0)
        code = errno;
    return code ? fail_to_place(placer, output, code, error) : MELS_OK;
}

mels_status mels_cli_set_aside(cli_placer *placer, const char *output, mels_error *error) {
    char aside[MELS_PATH_BYTES];
    struct stat status;
    int fd = -1, number = 0;
    const char *name = NULL;
    if (locate(placer, output, FIND_FOLDERS, &fd, &name) != 0) /* it lies behind a link, where nothing is written */
        return MELS_OK;
    do
        mels_format(aside, sizeof aside, "%s.aside-%d", name, ++number);
    while (fstatat(fd, aside, &status, AT_SYMLINK_NOFOLLOW) == 0);
    if (renameat(fd, name, fd, aside) != 0)
        return errno == ENOENT ? MELS_OK
                               : CLI_FAIL_OS(error, errno, "cannot rename %s/%s", placer->folder->path, output);
    mels_cli_say("%s/%s was in the way, and is now called %s", placer->folder->path, output, aside);
    return MELS_OK;
}

static int is_absent(int code) {
    return code == ENOENT || code == ENOTDIR || code == ELOOP || code == ESTALE;
}

mels_status mels_cli_remove_output(cli_placer *placer, const char *output, mels_error *error) {
    int fd = -1;
    const char *name = NULL;
    int code = locate(placer, output, FIND_FOLDERS, &fd, &name);
    if (!code && unlinkat(fd, name, 0) != 0)
        code = errno;
    if (code && !is_absent(code))
        return CLI_FAIL_OS(error, code, "cannot remove %s/%s", placer->folder->path, output);
    return MELS_OK;
}

/* ---- Checking ---- */

static mels_status hash_bytes(int fd, const cli_output *output, XXH64_state_t *hash, cli_appender *copy,
                              mels_error *error) {
    char header[256], values[1 << 16];
    assert(output->header_bytes <= sizeof header);
    CLI_TRY(mels_cli_read_at(fd, output->offset, header, output->header_bytes, output->name, error));
    if (copy)
        CLI_TRY(mels_cli_put(copy, header, output->header_bytes, error));
    XXH64_reset(hash, 0);
    for (int64_t done = (int64_t)output->header_bytes; done < output->bytes; done += (int64_t)sizeof values) {
        const int64_t left = output->bytes - done;
        const size_t step = left < (int64_t)sizeof values ? (size_t)left : sizeof values;
        if (mels_cli_stopping())
            return CLI_FAIL_STOPPED(error);
        CLI_TRY(mels_cli_read_at(fd, output->offset + done, values, step, output->name, error));
        XXH64_update(hash, values, step);
        if (copy)
            CLI_TRY(mels_cli_put(copy, values, step, error));
    }
    XXH64_update(hash, header, output->header_bytes);
    return MELS_OK;
}

static mels_status hash_output(int fd, const cli_output *output, cli_appender *copy, uint64_t *checksum,
                               mels_error *error) {
    XXH64_state_t *hash = XXH64_createState();
    if (!hash)
        return CLI_FAIL_MEMORY(error);
    const mels_status status = hash_bytes(fd, output, hash, copy, error);
    *checksum = status == MELS_OK ? XXH64_digest(hash) : 0;
    XXH64_freeState(hash);
    return status;
}

mels_status mels_cli_checksum(int fd, const cli_output *output, uint64_t *checksum, mels_error *error) {
    return hash_output(fd, output, NULL, checksum, error);
}

mels_status mels_cli_read_output(int fd, const cli_output *output, cli_appender *copy, mels_error *error) {
    uint64_t checksum = 0;
    CLI_TRY(hash_output(fd, output, copy, &checksum, error));
    return checksum == output->checksum
               ? MELS_OK
               : CLI_FAIL(error, MELS_ERR_DAMAGED, "%s has changed since it was written", output->name);
}

/* Whether the file was safely on disk when its record was written, and has not been written since. */
static int is_settled(const cli_output *output, const struct stat *status) {
    const int64_t written = mels_cli_mtime_ns(status);
    if (written > output->as_of || mels_starts_with(output->name, CLI_WORK_PREFIX))
        return 0;
    return output->is_in_archive || (uint64_t)output->as_of - (uint64_t)written > WRITE_BACK_NS;
}

static mels_status identify(const cli_folder *folder, const cli_output *output, struct stat *status,
                            cli_output_state *state, mels_error *error) {
    *state = CLI_OUTPUT_NONE;
    if (fstatat(folder->fd, output->name, status, 0) != 0)
        return is_absent(errno) ? MELS_OK : CLI_FAIL_OS(error, errno, "cannot read %s/%s", folder->path, output->name);
    const int64_t end = output->offset + output->bytes;
    *state = status->st_size >= end ? CLI_OUTPUT_WHOLE : CLI_OUTPUT_DAMAGED;
    if (output->is_in_archive ||
        (status->st_size == end && mels_cli_mtime_ns(status) <= output->as_of && S_ISREG(status->st_mode)))
        return MELS_OK;
    int fd = -1;
    CLI_TRY(mels_cli_folder_read(folder, output->name, &fd, status, error));
    if (fd < 0 || status->st_size > end || !output->recognises(fd, status->st_size, output->bytes))
        *state = CLI_OUTPUT_FOREIGN;
    mels_cli_discard_fd(&fd);
    return MELS_OK;
}

mels_status mels_cli_check_output(const cli_folder *folder, const cli_output *output, cli_scrutiny scrutiny,
                                  cli_output_state *state, mels_error *error) {
    struct stat status;
    int fd = -1;
    CLI_TRY(identify(folder, output, &status, state, error));
    if (scrutiny == CLI_IDENTIFY || *state != CLI_OUTPUT_WHOLE || is_settled(output, &status))
        return MELS_OK;
    CLI_TRY(mels_cli_folder_read(folder, output->name, &fd, &status, error));
    const mels_status read = fd >= 0 ? mels_cli_read_output(fd, output, NULL, error) : MELS_ERR_DAMAGED;
    mels_cli_discard_fd(&fd);
    if (read == MELS_ERR_DAMAGED)
        *state = CLI_OUTPUT_DAMAGED;
    return read == MELS_ERR_DAMAGED ? MELS_OK : read;
}
