#include "dataset/files/walk.h"

#include "base/memory.h"
#include "os/paths.h"
#include "text/names.h"

#include <errno.h>
#include <string.h>

/* Copies of paths, in order. */
typedef struct path_set {
    char **paths;
    size_t count, capacity;
} path_set;

/* The place of the first path that is not before this one. */
static size_t place_of(const path_set *set, const char *path) {
    size_t low = 0, high = set->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (strcmp(set->paths[middle], path) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Returns the copy, or NULL for lack of memory. */
static const char *add_path(path_set *set, const char *path) {
    if (set->count == set->capacity) {
        char **larger = mels_alloc((2 * set->capacity + 16) * sizeof *larger);
        if (!larger)
            return NULL;
        if (set->count)
            memcpy(larger, set->paths, set->count * sizeof *larger);
        mels_dealloc(set->paths);
        *set = (path_set){larger, set->count, 2 * set->capacity + 16};
    }
    char *copy = mels_alloc(strlen(path) + 1);
    if (!copy)
        return NULL;
    const size_t place = place_of(set, path);
    memmove(set->paths + place + 1, set->paths + place, (set->count++ - place) * sizeof *set->paths);
    return set->paths[place] = memcpy(copy, path, strlen(path) + 1);
}

static void free_paths(path_set *set) {
    while (set->count)
        mels_dealloc(set->paths[--set->count]);
    mels_dealloc(set->paths);
}

/* The root is one tree, and each linked folder that no earlier tree holds is another. */
typedef struct walker {
    const mels_walk_hooks *hooks;
    size_t below;     /* where the part after the root starts in `path` */
    size_t in_tree;   /* and the part after the top of this tree */
    path_set tops;    /* the real path of the top of each tree */
    const char *top;  /* of this tree */
    path_set waiting; /* links to folders that have not been followed yet */
    int has_metadata;
    char path[MELS_PATH_BYTES];
    char real_root[MELS_PATH_BYTES];
    char real[2 * MELS_PATH_BYTES];
} walker;

typedef struct ancestor {
    mels_path_facts facts;
    const struct ancestor *parent;
} ancestor;

static mels_status take(const walker *walk, int os_error, mels_error *error) {
    return walk->hooks->take(walk->hooks->user, walk->path, walk->path + walk->below, os_error, error);
}

static mels_status skip(const walker *walk) {
    ++*walk->hooks->skipped;
    return MELS_OK;
}

static int contains(const char *folder, const char *path) {
    const size_t length = strlen(folder);
    return mels_starts_with(path, folder) && (length == 1 || !path[length] || path[length] == '/');
}

static int is_top(const walker *walk, const char *real) {
    const size_t place = place_of(&walk->tops, real);
    return place < walk->tops.count && strcmp(walk->tops.paths[place], real) == 0;
}

/* Whether a subfolder of this tree has been walked as a tree of its own. */
static int was_walked(walker *walk) {
    const char *rest = walk->path + walk->in_tree;
    mels_format(walk->real, sizeof walk->real, "%s/%s", walk->top[1] ? walk->top : "", rest + (*rest == '/'));
    return is_top(walk, walk->real);
}

/* Whether an earlier tree holds the folder, by a way on which nothing is hidden. */
static int is_reached_already(const walker *walk, const char *real) {
    char above[MELS_PATH_BYTES];
    mels_format(above, sizeof above, "%s", real);
    while (!is_top(walk, *above ? above : "/")) {
        char *slash = strrchr(above, '/');
        if (!slash || slash[1] == '.')
            return 0;
        *slash = '\0';
    }
    return 1;
}

static mels_status walk_folder(walker *walk, const ancestor *parent, mels_error *error);

static mels_status visit(walker *walk, const char *name, mels_path_kind kind, const ancestor *parent,
                         mels_error *error) {
    mels_path_facts facts = {.kind = kind};
    if (kind == MELS_PATH_LINK && mels_path_look(walk->path, &facts) == ELOOP)
        return skip(walk);
    if (facts.kind == MELS_PATH_FOLDER && kind == MELS_PATH_LINK)
        return add_path(&walk->waiting, walk->path) ? MELS_OK : MELS_FAIL_MEMORY(error, "a link to a folder");
    if (facts.kind == MELS_PATH_FOLDER)
        return was_walked(walk) ? skip(walk) : walk_folder(walk, parent, error);
    if (!walk->has_metadata && mels_is_among(" metadata.csv metadata.jsonl ", name, strlen(name))) {
        walk->has_metadata = 1;
        MELS_WARN_CALLER(walk->hooks->caller,
                         "%.700s is skipped, so the audio gets no fields; to read it, pass it with --manifest in place "
                         "of the folder",
                         walk->path);
    }
    /* A link to nothing is taken, so that it is reported: it is what a missing download looks like. */
    *walk->hooks->tars += mels_tar_ending(name) > 0;
    return facts.kind == MELS_PATH_SPECIAL || mels_is_known_non_audio(name) ? skip(walk) : take(walk, 0, error);
}

static mels_status read_entries(walker *walk, mels_listing *listing, const ancestor *self, mels_error *error) {
    const size_t length = strlen(walk->path);
    for (;;) {
        const char *name = NULL;
        mels_path_kind kind = MELS_PATH_FILE;
        walk->path[length] = '\0';
        const int code = mels_listing_next(listing, &name, &kind);
        if (!name)
            return code ? take(walk, code, error) : MELS_OK;
        MELS_TRY(mels_caller_poll(walk->hooks->caller, error));
        if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
            continue;
        if (*name == '.')
            skip(walk);
        else if (mels_format(walk->path + length, sizeof walk->path - length, "%s%s",
                             walk->path[length - 1] == '/' ? "" : "/", name))
            MELS_TRY(visit(walk, name, kind, self, error));
        else
            MELS_TRY(take(walk, ENAMETOOLONG, error));
    }
}

static int is_own_ancestor(const ancestor *self) {
    for (const ancestor *above = self->parent; above; above = above->parent)
        if (above->facts.device == self->facts.device && above->facts.number == self->facts.number)
            return 1;
    return 0;
}

static mels_status walk_folder(walker *walk, const ancestor *parent, mels_error *error) {
    ancestor self = {.parent = parent};
    mels_listing *listing = NULL;
    int code = mels_path_look(walk->path, &self.facts);
    if (!code && is_own_ancestor(&self))
        return skip(walk);
    code = code ? code : mels_listing_open(walk->path, &listing);
    if (code)
        return take(walk, code, error);
    const mels_status status = read_entries(walk, listing, &self, error);
    mels_listing_close(listing);
    return status;
}

/* Walks `walk->path`, whose real path is `real`. */
static mels_status walk_tree(walker *walk, const char *real, mels_error *error) {
    walk->top = add_path(&walk->tops, real);
    walk->in_tree = strlen(walk->path);
    return walk->top ? walk_folder(walk, NULL, error) : MELS_FAIL_MEMORY(error, "the name of a folder");
}

static mels_status follow_link(walker *walk, const char *path, mels_error *error) {
    mels_format(walk->path, sizeof walk->path, "%s", path);
    const int code = mels_path_real(path, walk->real);
    if (code)
        return take(walk, code, error);
    /* A folder above the root would bring in the root's neighbours. */
    if (contains(walk->real, walk->real_root) || is_reached_already(walk, walk->real))
        return skip(walk);
    return walk_tree(walk, walk->real, error);
}

/* A folder takes the name with the fewest links, and of those the first in order, however the system lists them. */
static mels_status follow_links(walker *walk, mels_error *error) {
    mels_status status = MELS_OK;
    while (status == MELS_OK && walk->waiting.count) {
        path_set round = walk->waiting;
        walk->waiting = (path_set){0};
        for (size_t i = 0; status == MELS_OK && i < round.count; i++)
            status = follow_link(walk, round.paths[i], error);
        free_paths(&round);
    }
    return status;
}

mels_status mels_walk(const char *folder, const mels_walk_hooks *hooks, mels_error *error) {
    walker walk = {.hooks = hooks};
    const int code = mels_format(walk.path, sizeof walk.path, "%s%s", folder, mels_ends_with(folder, "/") ? "" : "/")
                         ? mels_path_real(folder, walk.real_root)
                         : ENAMETOOLONG;
    if (code)
        return MELS_FAIL_OS(error, code, "cannot read the folder %s", folder);
    walk.below = strlen(walk.path);
    mels_status status = walk_tree(&walk, walk.real_root, error);
    if (status == MELS_OK)
        status = follow_links(&walk, error);
    free_paths(&walk.waiting);
    free_paths(&walk.tops);
    return status;
}
