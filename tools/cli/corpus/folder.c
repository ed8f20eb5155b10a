#include "folder.h"

#include "cli/base/fail.h"
#include "cli/base/files.h"
#include "cli/inputs/ids.h"

#include <assert.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { FOLDER_FLAGS = O_RDONLY | O_DIRECTORY | O_CLOEXEC };

/* ---- Names ---- */

static const struct {
    const char *stem, *extension;
} shard_files[] = {[CLI_MANIFEST] = {"manifest", ".jsonl"},
                   [CLI_DROPPED_ROWS] = {CLI_WORK_PREFIX "-dropped", ".jsonl"},
                   [CLI_ARCHIVE] = {"feats", ".ark"},
                   [CLI_INDEX] = {"feats", ".scp"},
                   [CLI_WORK_FOLDER] = {CLI_WORK_PREFIX, ""}};

void mels_cli_name_shard_file(cli_shard_file file, cli_shard shard, char name[CLI_NAME_BYTES]) {
    mels_text text = mels_text_in(name, CLI_NAME_BYTES);
    mels_text_format(&text, "%s", shard_files[file].stem);
    if (shard.count > 1 || file == CLI_WORK_FOLDER)
        mels_text_format(&text, "-%lld-of-%lld", (long long)shard.index, (long long)shard.count);
    mels_text_format(&text, "%s", shard_files[file].extension);
}

int mels_cli_is_shard_file(cli_shard_file file, const char *name, cli_shard *shard) {
    char proper[CLI_NAME_BYTES], *rest = NULL;
    if (!mels_starts_with(name, shard_files[file].stem))
        return 0;
    const char *suffix = name + strlen(shard_files[file].stem);
    *shard = (cli_shard){0, 1};
    if (*suffix == '-') {
        shard->index = strtoll(suffix + 1, &rest, 10);
        shard->count = mels_starts_with(rest, "-of-") ? strtoll(rest + strlen("-of-"), NULL, 10) : 0;
    }
    mels_cli_name_shard_file(file, *shard, proper);
    return shard->index >= 0 && shard->index < shard->count && strcmp(name, proper) == 0;
}

/* ---- Files ---- */

/* `inside` is "." or a work folder, which may vanish at any moment. */
static mels_status visit_names(const cli_folder *folder, const char *inside, cli_name_visitor *visit, void *user,
                               mels_error *error) {
    int fd = openat(folder->fd, inside, FOLDER_FLAGS | O_NOFOLLOW);
    DIR *entries = fd >= 0 ? fdopendir(fd) : NULL;
    mels_status status = MELS_OK;
    for (const struct dirent *entry = NULL; entries && status == MELS_OK; status = visit(user, entry->d_name, error)) {
        errno = 0;
        entry = readdir(entries);
        if (!entry)
            break;
    }
    if (status == MELS_OK && errno && errno != ENOENT && errno != ESTALE)
        status = CLI_FAIL_OS(error, errno, "cannot read the folder %s/%s", folder->path, inside);
    if (entries)
        closedir(entries);
    else
        mels_cli_discard_fd(&fd);
    return status;
}

/* What a visitor of one work folder needs. */
typedef struct work_visit {
    const char *work;
    const char *prefix; /* of the names that it is after */
    cli_name_visitor *visit;
    void *user;
} work_visit;

static mels_status visit_in_work(void *user, const char *name, mels_error *error) {
    const work_visit *in = user;
    char path[MELS_PATH_BYTES];
    if (!mels_starts_with(name, in->prefix))
        return MELS_OK;
    mels_format(path, sizeof path, "%s/%s", in->work, name);
    return in->visit(in->user, path, error);
}

mels_status mels_cli_folder_visit(const cli_folder *folder, cli_name_visitor *visit, void *user, mels_error *error) {
    return visit_names(folder, ".", visit, user, error);
}

mels_status mels_cli_folder_visit_work(const cli_folder *folder, const char *work, const char *prefix,
                                       cli_name_visitor *visit, void *user, mels_error *error) {
    work_visit in = {work, prefix, visit, user};
    return visit_names(folder, work, visit_in_work, &in, error);
}

int mels_cli_folder_holds(const cli_folder *folder, const char *name) {
    struct stat status;
    return fstatat(folder->fd, name, &status, AT_SYMLINK_NOFOLLOW) == 0;
}

mels_status mels_cli_folder_read(const cli_folder *folder, const char *name, int *fd, struct stat *status,
                                 mels_error *error) {
    *fd = openat(folder->fd, name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    const int code = *fd < 0 || fstat(*fd, status) != 0 ? errno : 0;
    if (*fd >= 0 && (code || !S_ISREG(status->st_mode)))
        mels_cli_discard_fd(fd);
    if (code && code != ENOENT && code != ENOTDIR && code != ELOOP && code != ESTALE)
        return CLI_FAIL_OS(error, code, "cannot read %s/%s", folder->path, name);
    return MELS_OK;
}

mels_status mels_cli_folder_remove(const cli_folder *folder, const char *name, mels_error *error) {
    if (unlinkat(folder->fd, name, 0) != 0 && errno != ENOENT)
        return CLI_FAIL_OS(error, errno, "cannot remove %s/%s", folder->path, name);
    return MELS_OK;
}

static mels_status remove_visited(void *folder, const char *name, mels_error *error) {
    return mels_cli_folder_remove(folder, name, error);
}

static mels_status remove_from_work(const cli_folder *folder, const char *work, const char *prefix, mels_error *error) {
    return mels_cli_folder_visit_work(folder, work, prefix, remove_visited, (void *)folder, error);
}

mels_status mels_cli_folder_empty_work(const cli_folder *folder, const char *work, mels_error *error) {
    CLI_TRY(remove_from_work(folder, work, CLI_PLACING, error));
    CLI_TRY(remove_from_work(folder, work, CLI_JOURNAL_PREFIX, error));
    CLI_TRY(remove_from_work(folder, work, "part-", error));
    return remove_from_work(folder, work, "tmp-", error);
}

/* ---- Locks ---- */

typedef enum lock_state { LOCK_TAKEN, LOCK_BUSY, LOCK_UNSUPPORTED, LOCK_GONE, LOCK_FAILED } lock_state;

/* A POSIX lock works across NFS, and ends with its process however that ends. `*fd` is the caller's to close. */
static lock_state take_lock(const cli_folder *folder, const char *work, int *fd) {
    char path[MELS_PATH_BYTES];
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    struct stat held, named;
    mels_format(path, sizeof path, "%s/lock", work);
    *fd = openat(folder->fd, path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (*fd < 0)
        return errno == ENOENT ? LOCK_GONE : LOCK_FAILED;
    if (fcntl(*fd, F_SETLK, &lock) != 0)
        return errno == EAGAIN || errno == EACCES ? LOCK_BUSY : LOCK_UNSUPPORTED;
    if (fstat(*fd, &held) != 0)
        return LOCK_FAILED;
    return fstatat(folder->fd, path, &named, 0) == 0 && mels_cli_same_file(&held, &named) ? LOCK_TAKEN : LOCK_GONE;
}

/* Unlinked while it is held, so that nobody can lock a file that is about to go. */
static void release_work(const cli_folder *folder, const char *work, int *lock_fd) {
    char path[MELS_PATH_BYTES];
    mels_format(path, sizeof path, "%s/lock", work);
    unlinkat(folder->fd, path, 0);
    mels_cli_discard_fd(lock_fd);
    unlinkat(folder->fd, work, AT_REMOVEDIR); /* fails, rightly, if there is work to resume */
}

static mels_status lock_own_work(cli_folder *folder, mels_error *error) {
    lock_state state = LOCK_GONE;
    int code = 0;
    for (int attempt = 0; attempt < 8 && state == LOCK_GONE; attempt++) {
        mels_cli_discard_fd(&folder->lock_fd);
        if (mkdirat(folder->fd, folder->work, 0777) != 0 && errno != EEXIST)
            return CLI_FAIL_OS(error, errno, "cannot write in %s", folder->path);
        state = take_lock(folder, folder->work, &folder->lock_fd);
        code = errno;
    }
    /* Where the file system has no locks, it is up to the user not to run one shard twice at once. */
    if (state == LOCK_TAKEN || state == LOCK_UNSUPPORTED)
        return MELS_OK;
    mels_cli_discard_fd(&folder->lock_fd);
    if (state == LOCK_BUSY)
        return CLI_FAIL(error, MELS_ERR_STATE,
                        "another run is writing %s%s; wait for it, or give each run its own --shard", folder->path,
                        folder->shard.count > 1 ? " as the same shard" : "");
    return CLI_FAIL_OS(error, code, "cannot lock %s/%s", folder->path, folder->work);
}

/* ---- Opening and closing ---- */

static mels_status make_folders(cli_folder *folder, mels_error *error) {
    char path[MELS_PATH_BYTES];
    if (!mels_format(path, sizeof path, "%s/", folder->path))
        return CLI_FAIL_OS(error, ENAMETOOLONG, "cannot make the folder %s", folder->path);
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        const int code = mkdir(path, 0777) == 0 ? 0 : errno;
        if (code && access(path, F_OK) != 0)
            return CLI_FAIL_OS(error, code, "cannot make the folder %s", path);
        *slash = '/';
    }
    return MELS_OK;
}

mels_status mels_cli_folder_open(cli_folder *folder, const char *path, cli_shard shard, mels_error *error) {
    struct timespec now = {0};
    struct stat status;
    clock_gettime(CLOCK_REALTIME, &now);
    *folder = CLI_FOLDER_CLOSED;
    folder->path = path;
    folder->shard = shard;
    mels_cli_name_shard_file(CLI_WORK_FOLDER, shard, folder->work);
    mels_format(folder->run, sizeof folder->run, "%lld-%ld", (long long)now.tv_sec, now.tv_nsec);

    const int existed = stat(path, &status) == 0;
    if (existed && !S_ISDIR(status.st_mode))
        return CLI_FAIL_USAGE(error, "the output %s is a file; name a folder, or for one input a .npy", path);
    if (!existed)
        CLI_TRY(make_folders(folder, error));
    folder->fd = open(path, FOLDER_FLAGS);
    if (folder->fd < 0)
        return CLI_FAIL_OS(error, errno, "cannot open the folder %s", path);
    CLI_TRY(lock_own_work(folder, error));
    folder->work_fd = openat(folder->fd, folder->work, FOLDER_FLAGS | O_NOFOLLOW);
    if (folder->work_fd < 0 || futimens(folder->lock_fd, NULL) != 0 || fstat(folder->lock_fd, &status) != 0)
        return CLI_FAIL_OS(error, errno, "cannot write in %s/%s", path, folder->work);
    folder->opened_ns = mels_cli_mtime_ns(&status);
    return remove_from_work(folder, folder->work, "tmp-", error);
}

void mels_cli_folder_close(cli_folder *folder) {
    mels_error ignored = MELS_INIT(mels_error); /* the next run tries again */
    mels_cli_discard_fd(&folder->work_fd);
    if (folder->lock_fd >= 0) {
        remove_from_work(folder, folder->work, "tmp-", &ignored);
        release_work(folder, folder->work, &folder->lock_fd);
    }
    mels_cli_discard_fd(&folder->fd);
}

mels_status mels_cli_folder_create(const cli_folder *folder, const char *name, int *fd, mels_error *error) {
    *fd = openat(folder->work_fd, name, O_RDWR | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666);
    return *fd >= 0 ? MELS_OK : CLI_FAIL_OS(error, errno, "cannot make a file in %s", folder->path);
}

mels_status mels_cli_folder_place(const cli_folder *folder, const char *temp, const char *name, mels_error *error) {
    if (renameat(folder->work_fd, temp, folder->fd, name) != 0)
        return CLI_FAIL_OS(error, errno, "cannot write %s/%s", folder->path, name);
    return MELS_OK;
}

mels_status mels_cli_folder_mark(const cli_folder *folder, const char *mark, mels_error *error) {
    int fd = -1;
    CLI_TRY(mels_cli_folder_create(folder, mark, &fd, error));
    return mels_cli_close_written(&fd, folder->path, error);
}

mels_status mels_cli_folder_unmark(const cli_folder *folder, const char *mark, mels_error *error) {
    return remove_from_work(folder, folder->work, mark, error);
}

/* ---- Other runs ---- */

int mels_cli_folder_has_mark(const cli_folder *folder, cli_shard shard, const char *mark) {
    char work[CLI_NAME_BYTES], path[MELS_PATH_BYTES];
    mels_cli_name_shard_file(CLI_WORK_FOLDER, shard, work);
    mels_format(path, sizeof path, "%s/%s", work, mark);
    return mels_cli_folder_holds(folder, path);
}

/* It only asks: to take the lock, however briefly, could turn away a shard that is just starting. */
int mels_cli_folder_is_locked(const cli_folder *folder, const char *work) {
    char path[MELS_PATH_BYTES];
    assert(strcmp(work, folder->work) != 0); /* closing any descriptor of our own lock would release it */
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    mels_format(path, sizeof path, "%s/lock", work);
    int fd = openat(folder->fd, path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    const int running = fd < 0 ? errno != ENOENT : fcntl(fd, F_GETLK, &lock) != 0 || lock.l_type != F_UNLCK;
    mels_cli_discard_fd(&fd);
    return running;
}

mels_status mels_cli_folder_remove_work(const cli_folder *folder, const char *work, mels_error *error) {
    int lock_fd = -1;
    mels_status status = MELS_OK;
    if (take_lock(folder, work, &lock_fd) == LOCK_TAKEN) {
        status = mels_cli_folder_empty_work(folder, work, error);
        if (status == MELS_OK)
            status = remove_from_work(folder, work, CLI_UNFINISHED, error);
        release_work(folder, work, &lock_fd);
    }
    mels_cli_discard_fd(&lock_fd);
    return status;
}
