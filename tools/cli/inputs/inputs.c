#include "inputs.h"

#include "cli/base/fail.h"
#include "cli/base/files.h"
#include "cli/base/stop.h"
#include "list.h"
#include "names.h"
#include "walk.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

typedef struct collector {
    const cli_request *request;
    cli_collection *all;
    const char *list_name;
    char here[CLI_PATH_BYTES], root[CLI_PATH_BYTES]; /* with --root */
    cli_row row;
} collector;

int mels_cli_in_shard(const cli_shard *shard, const char *id) {
    return shard->count == 1 || XXH64(id, strlen(id), 0) % (uint64_t)shard->count == (uint64_t)shard->index;
}

int mels_cli_same_source(const char *a, const char *b) {
    struct stat first, second;
    return strcmp(a, b) == 0 || (stat(a, &first) == 0 && stat(b, &second) == 0 && mels_cli_same_file(&first, &second));
}

static cli_row *start_row(collector *inputs, const char *source) {
    cli_row *row = &inputs->row;
    mels_cli_row_clear(row);
    row->rank = CLI_RANK_INPUT;
    if (!mels_cli_format(row->source, sizeof row->source, "%s", source))
        mels_cli_row_fail(row, "%.200s...: the path is too long", source);
    return row;
}

/* `name` is what the output is called after, unless --root says otherwise. */
static void name_by_path(const collector *inputs, const char *name, cli_row *row) {
    char absolute[CLI_PATH_BYTES];
    if (inputs->request->root) {
        if (mels_cli_absolute_path(inputs->here, row->source, absolute) && mels_cli_starts_with(absolute, inputs->root))
            name = absolute + strlen(inputs->root);
        else
            mels_cli_row_fail(row, "%s: it is not below --root %s", row->source, inputs->request->root);
    }
    if (!row->failed)
        mels_cli_id_of_path(name, row->id);
}

static mels_status add_row(collector *inputs, mels_error *error) {
    cli_row *row = &inputs->row;
    const int writes_outputs = inputs->request->command == CLI_EXTRACT;
    if (inputs->request->format == CLI_ARK)
        mels_cli_make_ark_key(row->id);
    if (writes_outputs && !row->failed && !mels_cli_is_safe_id(row->id))
        mels_cli_row_fail(row, "%s: \"%s\" cannot name an output: it would lie outside the folder, or on its own files",
                          row->source, row->id);
    if (!writes_outputs || !*row->id)
        mels_cli_format(row->id, sizeof row->id, "%s", *row->source ? row->source : "\"\"");
    cli_collection *all = inputs->all;
    all->found++;
    if (all->is_usable && !all->any_usable && !row->failed)
        all->any_usable = all->is_usable(all->user, row);
    if (!mels_cli_in_shard(&inputs->request->shard, row->id))
        return MELS_OK;
    return mels_cli_sorter_add(all->sorter, row, error);
}

static void doubt(const collector *inputs, const char *path, const char *why) {
    if (!*inputs->all->doubt)
        mels_cli_format(inputs->all->doubt, sizeof inputs->all->doubt, "%.700s: %s", path, why);
}

static mels_status take_walked(void *user, const char *path, const char *below, int os_error, mels_error *error) {
    cli_row *row = start_row(user, path);
    if (os_error) {
        mels_cli_set_error(error, MELS_ERR_IO, os_error, "%.700s: cannot look inside", path);
        mels_cli_row_fail(row, "%s", error->message);
        doubt(user, path, "cannot look inside");
    } else {
        name_by_path(user, below, row);
    }
    return add_row(user, error);
}

static int exists(void *user, const char *path) {
    struct stat status;
    (void)user;
    return lstat(path, &status) == 0;
}

static mels_status take_listed(void *user, const cli_list_entry *entry, mels_error *error) {
    collector *inputs = user;
    cli_row *row = start_row(inputs, strcmp(entry->path, "-") == 0 ? "./-" : entry->path);
    if (entry->is_command)
        mels_cli_row_fail(row,
                          "%s, line %zu: \"%.500s\" is a command pipe, which is refused and never run; list the audio "
                          "file itself",
                          inputs->list_name, entry->line, entry->path);
    row->named = entry->id != NULL;
    if (entry->id)
        mels_cli_format(row->id, sizeof row->id, "%s", entry->id);
    else
        name_by_path(inputs, entry->path, row);
    return add_row(inputs, error);
}

static mels_status feed_list(collector *inputs, int fd, mels_error *error) {
    const cli_list_hooks hooks = {inputs->list_name, exists, take_listed, inputs};
    cli_list_reader reader;
    char bytes[1 << 14];
    mels_cli_list_begin(&reader, &hooks);
    while (!mels_cli_stopping()) {
        const ssize_t count = read(fd, bytes, sizeof bytes);
        if (count == 0)
            return mels_cli_list_end(&reader, error);
        if (count > 0)
            CLI_TRY(mels_cli_list_feed(&reader, bytes, (size_t)count, error));
        else if (errno != EINTR)
            return CLI_FAIL_OS(error, errno, "cannot read the list %s", inputs->list_name);
    }
    return CLI_FAIL_STOPPED(error);
}

static mels_status add_list(collector *inputs, const char *path, mels_error *error) {
    const int piped = strcmp(path, "-") == 0;
    inputs->list_name = piped ? "standard input" : path;
    if (piped)
        return feed_list(inputs, STDIN_FILENO, error);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        mels_cli_set_error(error, MELS_ERR_CONFIG, errno, "cannot read the list %s", path);
        return MELS_ERR_CONFIG;
    }
    const mels_status status = feed_list(inputs, fd, error);
    mels_cli_discard_fd(&fd);
    return status;
}

static mels_status add_folder(collector *inputs, const char *path, mels_error *error) {
    const cli_walk_hooks hooks = {take_walked, inputs, &inputs->all->passed_over};
    const int64_t before = inputs->all->found;
    CLI_TRY(mels_cli_walk(path, &hooks, error));
    if (inputs->all->found == before)
        doubt(inputs, path, "it holds no audio");
    return MELS_OK;
}

static mels_status add_operand(collector *inputs, const char *path, mels_error *error) {
    struct stat status;
    const int piped = strcmp(path, "-") == 0;
    if (piped && inputs->request->command == CLI_EXTRACT)
        return CLI_FAIL_USAGE(error, "standard input has no name to give an output in a folder; use -o NAME.npy");
    const int reachable = !piped && stat(path, &status) == 0;
    if (reachable && S_ISDIR(status.st_mode))
        return add_folder(inputs, path, error);
    if (!reachable)
        doubt(inputs, path, "there is no such folder or file");
    cli_row *row = start_row(inputs, path);
    const char *slash = strrchr(path, '/');
    if (!slash || slash[1])
        name_by_path(inputs, slash ? slash + 1 : path, row);
    else
        mels_cli_row_fail(row, "%s: there is no such folder", path);
    return add_row(inputs, error);
}

mels_status mels_cli_collect_inputs(cli_collection *collection, mels_error *error) {
    const cli_request *request = collection->request;
    collector inputs = {.request = request, .all = collection};
    if (request->root && !getcwd(inputs.here, sizeof inputs.here))
        return CLI_FAIL_OS(error, errno, "cannot tell the working folder, which --root needs");
    if (request->root && !mels_cli_absolute_path(inputs.here, request->root, inputs.root))
        return CLI_FAIL_USAGE(error, "--root is too long for a path");
    for (size_t i = 0; i < request->input_count; i++)
        CLI_TRY(add_operand(&inputs, request->inputs[i], error));
    for (size_t i = 0; i < request->list_count; i++)
        CLI_TRY(add_list(&inputs, request->lists[i], error));
    if (!collection->found)
        return CLI_FAIL(error, MELS_ERR_FORMAT, "no audio files in %s (%lld passed over as hidden or not audio)",
                        request->input_count ? request->inputs[0] : inputs.list_name,
                        (long long)collection->passed_over);
    return MELS_OK;
}
