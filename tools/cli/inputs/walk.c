#include "walk.h"

#include "cli/base/fail.h"
#include "cli/base/files.h"
#include "cli/base/stop.h"
#include "names.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

typedef struct links {
    char **paths;
    size_t count, capacity;
} links;

/* The root is one tree, and each linked folder that no earlier tree holds is another. */
typedef struct walker {
    const cli_walk_hooks *hooks;
    size_t below;    /* where the part after the root starts in `path` */
    size_t in_tree;  /* and the part after the top of this tree */
    void *tops;      /* for tsearch: the real path of the top of each tree */
    const char *top; /* of this tree */
    links waiting;   /* links to folders that have not been followed yet */
    char path[CLI_PATH_BYTES];
    char real_root[CLI_PATH_BYTES];
    char real[2 * CLI_PATH_BYTES];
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

static int compare_strings(const void *a, const void *b) {
    return strcmp(a, b);
}

static int is_top(const walker *walk, const char *real) {
    return tfind(real, &walk->tops, compare_strings) != NULL;
}

/* Whether a subfolder of this tree has been walked as a tree of its own. */
static int was_walked(walker *walk) {
    const char *rest = walk->path + walk->in_tree;
    mels_cli_format(walk->real, sizeof walk->real, "%s/%s", walk->top[1] ? walk->top : "", rest + (*rest == '/'));
    return is_top(walk, walk->real);
}

/* Whether an earlier tree holds the folder, by a way on which nothing is hidden. */
static int is_reached_already(const walker *walk, const char *real) {
    char above[CLI_PATH_BYTES];
    mels_cli_format(above, sizeof above, "%s", real);
    while (!is_top(walk, *above ? above : "/")) {
        char *slash = strrchr(above, '/');
        if (!slash || slash[1] == '.')
            return 0;
        *slash = '\0';
    }
    return 1;
}

static mels_status note_link(walker *walk, mels_error *error) {
    links *waiting = &walk->waiting;
    if (waiting->count == waiting->capacity) {
        char **larger = realloc(waiting->paths, (2 * waiting->capacity + 16) * sizeof *larger);
        if (!larger)
            return CLI_FAIL_MEMORY(error);
        waiting->paths = larger;
        waiting->capacity = 2 * waiting->capacity + 16;
    }
    waiting->paths[waiting->count] = strdup(walk->path);
    return waiting->paths[waiting->count++] ? MELS_OK : CLI_FAIL_MEMORY(error);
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

    if (type == DT_DIR && linked)
        return note_link(walk, error);
    if (type == DT_DIR)
        return was_walked(walk) ? pass_over(walk) : walk_folder(walk, parent, error);
    /* A link to nothing is taken, so that it is reported: it is what a missing download looks like. */
    const int special = type != DT_REG && type != DT_LNK && type != DT_UNKNOWN;
    *walk->hooks->tars += mels_cli_tar_ending(entry->d_name) > 0;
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
        else if (mels_cli_format(walk->path + length, sizeof walk->path - length, "%s%s",
                                 walk->path[length - 1] == '/' ? "" : "/", entry->d_name))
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

/* Walks `walk->path`, whose real path is `real`. */
static mels_status walk_tree(walker *walk, const char *real, mels_error *error) {
    char *top = strdup(real);
    if (!top || !tsearch(top, &walk->tops, compare_strings)) {
        free(top);
        return CLI_FAIL_MEMORY(error);
    }
    walk->top = top;
    walk->in_tree = strlen(walk->path);
    return walk_folder(walk, NULL, error);
}

static mels_status follow_link(walker *walk, const char *path, mels_error *error) {
    mels_cli_format(walk->path, sizeof walk->path, "%s", path);
    if (!realpath(path, walk->real))
        return take(walk, errno, error);
    /* A folder above the root would bring in the root's neighbours. */
    if (contains(walk->real, walk->real_root) || is_reached_already(walk, walk->real))
        return pass_over(walk);
    return walk_tree(walk, walk->real, error);
}

static int compare_pointed(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void free_links(links *some) {
    while (some->count)
        free(some->paths[--some->count]);
    free(some->paths);
}

/* A folder takes the name with the fewest links, and of those the first in order, however the system lists them. */
static mels_status follow_links(walker *walk, mels_error *error) {
    mels_status status = MELS_OK;
    while (status == MELS_OK && walk->waiting.count) {
        links round = walk->waiting;
        walk->waiting = (links){0};
        qsort(round.paths, round.count, sizeof *round.paths, compare_pointed);
        for (size_t i = 0; status == MELS_OK && i < round.count; i++)
            status = follow_link(walk, round.paths[i], error);
        free_links(&round);
    }
    return status;
}

mels_status mels_cli_walk(const char *folder, const cli_walk_hooks *hooks, mels_error *error) {
    walker walk = {.hooks = hooks};
    if (!mels_cli_format(walk.path, sizeof walk.path, "%s%s", folder, mels_cli_ends_with(folder, "/") ? "" : "/"))
        return CLI_FAIL_OS(error, ENAMETOOLONG, "cannot read the folder %s", folder);
    if (!realpath(folder, walk.real_root))
        return CLI_FAIL_OS(error, errno, "cannot read the folder %s", folder);
    walk.below = strlen(walk.path);
    mels_status status = walk_tree(&walk, walk.real_root, error);
    if (status == MELS_OK)
        status = follow_links(&walk, error);
    free_links(&walk.waiting);
    while (walk.tops) {
        char *top = *(char **)walk.tops;
        tdelete(top, &walk.tops, compare_strings);
        free(top);
    }
    return status;
}
