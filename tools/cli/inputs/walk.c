#include "walk.h"

#include "cli/base/fail.h"
#include "cli/base/files.h"
#include "cli/base/stop.h"
#include "names.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

typedef struct walker {
    const cli_walk_hooks *hooks;
    size_t below; /* where the part after the root starts in `path` */
    char path[CLI_PATH_BYTES];
    char real_root[CLI_PATH_BYTES];
    char real_link[CLI_PATH_BYTES];
} walker;

typedef struct ancestor {
    struct stat status;
    const struct ancestor *parent;
} ancestor;

static mels_status take(const walker *walk, int os_error, mels_error *error) {
    return walk->hooks->take(walk->hooks->user, walk->path, walk->path + walk->below, os_error, error);
}

static mels_status pass_over(const walker *walk) {
    ++*walk->hooks->passed_over;
    return MELS_OK;
}

static int contains(const char *folder, const char *path) {
    const size_t length = strlen(folder);
    return mels_cli_starts_with(path, folder) && (length == 1 || !path[length] || path[length] == '/');
}

/* A folder inside the root is reached by its own name anyway, and one above it would bring in the root's neighbours. */
static int leads_back(walker *walk) {
    return realpath(walk->path, walk->real_link) &&
           (contains(walk->real_root, walk->real_link) || contains(walk->real_link, walk->real_root));
}

static mels_status walk_folder(walker *walk, const ancestor *parent, mels_error *error);

/* Most entries need no system call: their type comes with their name. */
static mels_status visit(walker *walk, int folder, const struct dirent *entry, const ancestor *parent,
                         mels_error *error) {
    struct stat status;
    unsigned type = entry->d_type;
    if (type == DT_UNKNOWN && fstatat(folder, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0)
        type = IFTODT(status.st_mode);
    const int linked = type == DT_LNK;
    if (linked && fstatat(folder, entry->d_name, &status, 0) == 0)
        type = IFTODT(status.st_mode);
    else if (linked && errno == ELOOP)
        return pass_over(walk);

    if (type == DT_DIR)
        return linked && leads_back(walk) ? pass_over(walk) : walk_folder(walk, parent, error);
    /* A link to nothing is taken, so that it is reported: it is what a missing download looks like. */
    const int special = type != DT_REG && type != DT_LNK && type != DT_UNKNOWN;
    return special || mels_cli_is_known_non_audio(entry->d_name) ? pass_over(walk) : take(walk, 0, error);
}

static mels_status read_entries(walker *walk, DIR *folder, const ancestor *self, mels_error *error) {
    const size_t length = strlen(walk->path);
    for (;;) {
        walk->path[length] = '\0';
        errno = 0;
        const struct dirent *entry = readdir(folder);
        if (!entry)
            return errno ? take(walk, errno, error) : MELS_OK;
        if (mels_cli_stopping())
            return CLI_FAIL_STOPPED(error);
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        if (entry->d_name[0] == '.')
            pass_over(walk);
        else if (mels_cli_format(walk->path + length, sizeof walk->path - length, "%s%s", self->parent ? "/" : "",
                                 entry->d_name))
            CLI_TRY(visit(walk, dirfd(folder), entry, self, error));
        else
            CLI_TRY(take(walk, ENAMETOOLONG, error));
    }
}

static int is_own_ancestor(const ancestor *self) {
    for (const ancestor *above = self->parent; above; above = above->parent)
        if (mels_cli_same_file(&above->status, &self->status))
            return 1;
    return 0;
}

static mels_status walk_folder(walker *walk, const ancestor *parent, mels_error *error) {
    ancestor self = {.parent = parent};
    DIR *folder = opendir(walk->path);
    if (!folder)
        return take(walk, errno, error);
    mels_status status = MELS_OK;
    if (fstat(dirfd(folder), &self.status) != 0)
        status = take(walk, errno, error);
    else
        status = is_own_ancestor(&self) ? pass_over(walk) : read_entries(walk, folder, &self, error);
    closedir(folder);
    return status;
}

mels_status mels_cli_walk(const char *folder, const cli_walk_hooks *hooks, mels_error *error) {
    walker walk = {.hooks = hooks};
    if (!mels_cli_format(walk.path, sizeof walk.path, "%s%s", folder, mels_cli_ends_with(folder, "/") ? "" : "/"))
        return CLI_FAIL_OS(error, ENAMETOOLONG, "cannot read the folder %s", folder);
    if (!realpath(folder, walk.real_root))
        return CLI_FAIL_OS(error, errno, "cannot read the folder %s", folder);
    walk.below = strlen(walk.path);
    return walk_folder(&walk, NULL, error);
}
