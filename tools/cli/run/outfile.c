#include "outfile.h"

#include "cli/base/fail.h"
#include "cli/base/files.h"
#include "cli/base/stop.h"
#include "cli/base/terminal.h"
#include "text/names.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

int mels_cli_is_stream(const char *output) {
    struct stat status;
    if (strcmp(output, "-") == 0 || strcmp(output, "/dev/stdout") == 0)
        return 1;
    return stat(output, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

void mels_cli_warn_of_extension(const cli_request *request, const char *extension, const char *content) {
    const char *name = mels_last_part(request->output);
    const char *dot = strrchr(name, '.');
    if (!request->quiet && dot && mels_is_known_non_audio(name) && strcasecmp(dot, extension) != 0)
        mels_cli_say("warning: -o %s will be %s, not a %s file; you probably meant a name that ends in %s",
                     request->output, content, dot, extension);
}

static mels_status check_target(cli_outfile *file, const cli_request *request, mels_error *error) {
    struct stat target, input;
    file->replaces = stat(file->path, &target) == 0;
    if (file->replaces && S_ISDIR(target.st_mode))
        return CLI_FAIL_USAGE(error, "the output %s is a folder; name a file", file->path);
    for (size_t i = 0; file->replaces && i < request->input_count; i++)
        if (stat(request->inputs[i], &input) == 0 && mels_cli_same_file(&input, &target))
            return CLI_FAIL_USAGE(error, "the output %s is also an input", file->path);
    return MELS_OK;
}

/* Where it can, the file has no name until it is whole, so that not even SIGKILL leaves anything. */
static mels_status open_beside(cli_outfile *file, mels_error *error) {
    const int folder_length = (int)(mels_last_part(file->path) - file->path);
    char folder[MELS_PATH_BYTES];
    struct timespec now = {0};
    clock_gettime(CLOCK_REALTIME, &now);
    if (!mels_format(folder, sizeof folder, "%.*s.", folder_length, file->path) ||
        !mels_format(file->temp_name, sizeof file->temp_name, "%smelstream-%d-%ld.tmp", folder, (int)getpid(),
                     now.tv_nsec))
        return CLI_FAIL_OS(error, ENAMETOOLONG, "cannot write %s", file->name);
#if defined(__linux__)
    if (access("/proc/self/fd", X_OK) == 0)
        file->fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
#endif
    if (file->fd < 0) {
        file->fd = open(file->temp_name, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666);
        file->has_temp_name = file->fd >= 0;
    }
    return file->fd >= 0 ? MELS_OK : CLI_FAIL_OS(error, errno, "cannot write %s", file->name);
}

mels_status mels_cli_outfile_open(cli_outfile *file, const cli_request *request, mels_error *error) {
    const char *output = request->output;
    const int standard = strcmp(output, "-") == 0 || strcmp(output, "/dev/stdout") == 0;
    *file = (cli_outfile){.fd = -1,
                          .name = standard ? "standard output" : output,
                          .path = standard ? NULL : output,
                          .streamed = mels_cli_is_stream(output)};
    if (standard && isatty(STDOUT_FILENO))
        return CLI_FAIL_USAGE(error, "standard output is a terminal; redirect it, or name a file with -o");
    if (file->streamed)
        return mels_cli_open_scratch(request->temp_dir, &file->fd, error);
    CLI_TRY(check_target(file, request, error));
    return open_beside(file, error);
}

static mels_status copy_to(const cli_outfile *file, int target, mels_error *error) {
    char buffer[1 << 16];
    struct stat status;
    if (fstat(file->fd, &status) != 0)
        return CLI_FAIL_OS(error, errno, "cannot read %s", CLI_SCRATCH_NAME);
    for (int64_t done = 0; done < status.st_size;) {
        const size_t step =
            status.st_size - done < (int64_t)sizeof buffer ? (size_t)(status.st_size - done) : sizeof buffer;
        if (mels_cli_stopping())
            return CLI_FAIL_STOPPED(error);
        CLI_TRY(mels_cli_read_at(file->fd, done, buffer, step, CLI_SCRATCH_NAME, error));
        const ssize_t written = write(target, buffer, step);
        if (written > 0)
            done += written;
        else if (written == 0 || errno != EINTR)
            return CLI_FAIL_OS(error, written ? errno : ENOSPC, "cannot write %s", file->name);
    }
    return MELS_OK;
}

static mels_status commit_stream(const cli_outfile *file, mels_error *error) {
    if (!file->path)
        return copy_to(file, STDOUT_FILENO, error);
    int target = open(file->path, O_WRONLY | O_CLOEXEC);
    if (target < 0)
        return CLI_FAIL_OS(error, errno, "cannot write %s", file->name);
    mels_status status = copy_to(file, target, error);
    if (status == MELS_OK)
        status = mels_cli_close_written(&target, file->name, error);
    mels_cli_discard_fd(&target);
    return status;
}

mels_status mels_cli_outfile_commit(cli_outfile *file, mels_error *error) {
    if (file->streamed)
        return commit_stream(file, error);
#if defined(__linux__)
    if (!file->has_temp_name) {
        char self[64];
        mels_format(self, sizeof self, "/proc/self/fd/%d", file->fd);
        if (linkat(AT_FDCWD, self, AT_FDCWD, file->temp_name, AT_SYMLINK_FOLLOW) != 0)
            return CLI_FAIL_OS(error, errno, "cannot write %s", file->name);
        file->has_temp_name = 1;
    }
#endif
    CLI_TRY(mels_cli_close_written(&file->fd, file->name, error));
    if (rename(file->temp_name, file->path) != 0)
        return CLI_FAIL_OS(error, errno, "cannot write %s", file->name);
    file->has_temp_name = 0;
    return MELS_OK;
}

void mels_cli_outfile_close(cli_outfile *file) {
    mels_cli_discard_fd(&file->fd);
    if (file->has_temp_name)
        unlink(file->temp_name);
}

void mels_cli_outfile_announce(const cli_outfile *file, const cli_request *request, const char *content) {
    if (!request->quiet && !file->streamed && (mels_cli_terminal_columns() || getenv("MELSTREAM_VERBOSE")))
        mels_cli_say("%s %s: %s", file->replaces ? "replaced" : "wrote", file->name, content);
}
