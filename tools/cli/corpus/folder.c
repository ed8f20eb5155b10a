#include "folder.h"

#include "cli/base/fail.h"
#include "cli/base/files.h"
#include "cli/inputs/names.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { FOLDER_FLAGS = O_RDONLY | O_DIRECTORY | O_CLOEXEC };
#define UNFINISHED "unfinished"

/* ---- Names ---- */

/* N if `name` is `stem`, "-I-of-N" and `extension`; otherwise 0. */
static int64_t shard_count_in(const char *name, const char *stem, const char *extension) {
    static const char digits[] = "0123456789";
    if (!mels_cli_starts_with(name, stem) || name[strlen(stem)] != '-')
        return 0;
    const char *index = name + strlen(stem) + 1, *middle = index + strspn(index, digits);
    if (middle == index || !mels_cli_starts_with(middle, "-of-"))
        return 0;
    const char *count = middle + strlen("-of-");
    return strcmp(count + strspn(count, digits), extension) == 0 ? strtoll(count, NULL, 10) : 0;
}

/* N if `name` is the manifest of one of N shards; otherwise 0. */
static int64_t shard_count_of_manifest(const char *name) {
    return strcmp(name, "manifest.jsonl") == 0 ? 1 : shard_count_in(name, "manifest", ".jsonl");
}

static int is_work_folder(const char *name) {
    return shard_count_in(name, CLI_WORK_PREFIX, "") > 0;
}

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
    const cli_folder *folder;
    const char *work;
    const char *prefix; /* of the names that it is after */
    cli_name_visitor *visit;
    void *user;
} work_visit;

static mels_status visit_in_work(void *user, const char *name, mels_error *error) {
    const work_visit *in = user;
    char path[CLI_PATH_BYTES];
    if (!mels_cli_starts_with(name, in->prefix))
        return MELS_OK;
    mels_cli_format(path, sizeof path, "%s/%s", in->work, name);
    return in->visit(in->user, path, error);
}

static mels_status remove_file(void *user, const char *name, mels_error *error) {
    const cli_folder *folder = user;
    if (unlinkat(folder->fd, name, 0) != 0 && errno != ENOENT)
        return CLI_FAIL_OS(error, errno, "cannot remove %s/%s", folder->path, name);
    return MELS_OK;
}

static mels_status remove_from_work(const cli_folder *folder, const char *work, const char *prefix, mels_error *error) {
    work_visit in = {folder, work, prefix, remove_file, (void *)folder};
    return visit_names(folder, work, visit_in_work, &in, error);
}

static mels_status empty_work(const cli_folder *folder, const char *work, mels_error *error) {
    CLI_TRY(remove_from_work(folder, work, "journal-", error));
    CLI_TRY(remove_from_work(folder, work, "part-", error));
    return remove_from_work(folder, work, "tmp-", error);
}

/* ---- Locks ---- */

typedef enum lock_state { LOCK_TAKEN, LOCK_BUSY, LOCK_UNSUPPORTED, LOCK_GONE, LOCK_FAILED } lock_state;

/* A POSIX lock works across NFS, and ends with its process however that ends. `*fd` is the caller's to close. */
static lock_state take_lock(const cli_folder *folder, const char *work, int *fd) {
    char path[CLI_PATH_BYTES];
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    struct stat held, named;
    mels_cli_format(path, sizeof path, "%s/lock", work);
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
    char path[CLI_PATH_BYTES];
    mels_cli_format(path, sizeof path, "%s/lock", work);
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
                        *folder->suffix ? " as the same shard" : "");
    return CLI_FAIL_OS(error, code, "cannot lock %s/%s", folder->path, folder->work);
}

/* ---- Opening and closing ---- */

static mels_status make_folders(cli_folder *folder, mels_error *error) {
    char path[CLI_PATH_BYTES];
    if (!mels_cli_format(path, sizeof path, "%s/", folder->path))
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
    mels_cli_format(folder->work, sizeof folder->work, CLI_WORK_PREFIX "-%d-of-%d", (int)shard.index, (int)shard.count);
    mels_cli_format(folder->suffix, sizeof folder->suffix, "%s", shard.count > 1 ? strchr(folder->work, '-') : "");
    mels_cli_format(folder->run, sizeof folder->run, "%lld-%ld", (long long)now.tv_sec, now.tv_nsec);

    folder->existed = stat(path, &status) == 0;
    if (folder->existed && !S_ISDIR(status.st_mode))
        return CLI_FAIL_USAGE(error, "the output %s is a file; name a folder, or for one input a .npy", path);
    if (!folder->existed)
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
    *fd = openat(folder->work_fd, name, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666);
    return *fd >= 0 ? MELS_OK : CLI_FAIL_OS(error, errno, "cannot make a file in %s", folder->path);
}

mels_status mels_cli_folder_mark_unfinished(const cli_folder *folder, mels_error *error) {
    int fd = -1;
    CLI_TRY(mels_cli_folder_create(folder, UNFINISHED, &fd, error));
    return mels_cli_close_written(&fd, folder->path, error);
}

mels_status mels_cli_folder_mark_finished(const cli_folder *folder, mels_error *error) {
    return remove_from_work(folder, folder->work, UNFINISHED, error);
}

/* ---- Other runs ---- */

static mels_status visit_record(void *user, const char *name, mels_error *error) {
    const work_visit *top = user;
    if (shard_count_of_manifest(name))
        return top->visit(top->user, name, error);
    work_visit in = {top->folder, name, "journal-", top->visit, top->user};
    return is_work_folder(name) ? visit_names(top->folder, name, visit_in_work, &in, error) : MELS_OK;
}

mels_status mels_cli_folder_visit_records(const cli_folder *folder, cli_name_visitor *visit, void *user,
                                          mels_error *error) {
    work_visit top = {.folder = folder, .visit = visit, .user = user};
    return visit_names(folder, ".", visit_record, &top, error);
}

static int is_other_work(const cli_folder *folder, const char *name) {
    return is_work_folder(name) && strcmp(name, folder->work) != 0;
}

/* It only asks: to take the lock, however briefly, could turn away a shard that is just starting. */
static int is_running(const cli_folder *folder, const char *work) {
    char path[CLI_PATH_BYTES];
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    mels_cli_format(path, sizeof path, "%s/lock", work);
    int fd = openat(folder->fd, path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    const int running = fd < 0 ? errno != ENOENT : fcntl(fd, F_GETLK, &lock) != 0 || lock.l_type != F_UNLCK;
    mels_cli_discard_fd(&fd);
    return running;
}

typedef struct headcount {
    const cli_folder *folder;
    cli_neighbours *neighbours;
    int64_t latest_ns;
} headcount;

static mels_status find_latest(void *user, const char *name, mels_error *error) {
    headcount *heads = user;
    const cli_folder *folder = heads->folder;
    char path[CLI_PATH_BYTES];
    struct stat status;
    (void)error;
    const int64_t of_work = shard_count_in(name, CLI_WORK_PREFIX, "");
    const int64_t count = of_work ? of_work : shard_count_of_manifest(name);
    mels_cli_format(path, sizeof path, "%s%s", name, of_work ? "/" UNFINISHED : "");
    if (count && fstatat(folder->fd, path, &status, 0) == 0 && mels_cli_mtime_ns(&status) >= heads->latest_ns) {
        heads->latest_ns = mels_cli_mtime_ns(&status);
        heads->neighbours->shard_count = count;
    }
    heads->neighbours->running += is_other_work(folder, name) && is_running(folder, name);
    return MELS_OK;
}

static mels_status count_finished(void *user, const char *name, mels_error *error) {
    const headcount *heads = user;
    char path[CLI_PATH_BYTES];
    (void)error;
    const int64_t count = shard_count_of_manifest(name);
    if (!count || count != heads->neighbours->shard_count)
        return MELS_OK;
    const char *shard = count > 1 ? strchr(name, '-') : "-0-of-1";
    mels_cli_format(path, sizeof path, CLI_WORK_PREFIX "%.*s/" UNFINISHED, (int)strcspn(shard, "."), shard);
    heads->neighbours->finished += faccessat(heads->folder->fd, path, F_OK, 0) != 0;
    return MELS_OK;
}

mels_status mels_cli_folder_find_neighbours(const cli_folder *folder, cli_neighbours *neighbours, mels_error *error) {
    headcount heads = {folder, neighbours, INT64_MIN};
    *neighbours = (cli_neighbours){.shard_count = 1};
    CLI_TRY(visit_names(folder, ".", find_latest, &heads, error));
    return visit_names(folder, ".", count_finished, &heads, error);
}

static mels_status remove_other_work(const cli_folder *folder, const char *work, mels_error *error) {
    int lock_fd = -1;
    mels_status status = MELS_OK;
    if (take_lock(folder, work, &lock_fd) == LOCK_TAKEN) {
        status = empty_work(folder, work, error);
        if (status == MELS_OK)
            status = remove_from_work(folder, work, UNFINISHED, error);
        release_work(folder, work, &lock_fd);
    }
    mels_cli_discard_fd(&lock_fd);
    return status;
}

static mels_status remove_gathered(void *user, const char *name, mels_error *error) {
    const cli_folder *folder = user;
    struct stat status;
    const int work = is_other_work(folder, name);
    if (!work && !shard_count_in(name, "manifest", ".jsonl") && !shard_count_in(name, "feats", ".ark") &&
        !shard_count_in(name, "feats", ".scp"))
        return MELS_OK;
    /* What a shard wrote after this run began has not been gathered. */
    if (fstatat(folder->fd, name, &status, AT_SYMLINK_NOFOLLOW) != 0 || mels_cli_mtime_ns(&status) > folder->opened_ns)
        return MELS_OK;
    return work ? remove_other_work(folder, name, error) : remove_file(user, name, error);
}

mels_status mels_cli_folder_tidy(const cli_folder *folder, int gathered, mels_error *error) {
    CLI_TRY(empty_work(folder, folder->work, error));
    return gathered ? visit_names(folder, ".", remove_gathered, (void *)folder, error) : MELS_OK;
}
