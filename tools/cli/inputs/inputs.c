/* Inputs that the command line names. */
#include "collector.h"

#include "cli/base/fail.h"
#include "cli/base/terminal.h"
#include "names.h"
#include "walk.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static void doubt(const cli_collector *inputs, const char *path, const char *why) {
    if (!*inputs->all->doubt)
        mels_cli_format(inputs->all->doubt, sizeof inputs->all->doubt, "%.700s: %s", path, why);
}

static mels_status take_walked(void *user, const char *path, const char *below, int os_error, mels_error *error) {
    cli_row *row = mels_cli_start_row(user, path);
    if (os_error) {
        mels_cli_set_error(error, MELS_ERR_IO, os_error, "%.700s: cannot look inside", path);
        mels_cli_row_fail(row, "%s", error->message);
        doubt(user, path, "cannot look inside");
    } else {
        mels_cli_name_by_path(user, below);
    }
    return mels_cli_add_row(user, error);
}

static mels_status add_folder(cli_collector *inputs, const char *path, mels_error *error) {
    const cli_walk_hooks hooks = {take_walked, inputs, &inputs->all->tars_passed_over, &inputs->all->passed_over};
    const int64_t before = inputs->all->found;
    CLI_TRY(mels_cli_walk(path, &hooks, error));
    if (inputs->all->found == before)
        doubt(inputs, path, "it holds no audio");
    return MELS_OK;
}

static mels_status add_operand(cli_collector *inputs, const char *path, mels_error *error) {
    struct stat status;
    const int piped = strcmp(path, "-") == 0;
    if (piped && inputs->request->command == CLI_EXTRACT)
        return CLI_FAIL_USAGE(error, "standard input has no name to give an output in a folder; use -o NAME.npy");
    const int reachable = !piped && stat(path, &status) == 0;
    if (reachable && S_ISDIR(status.st_mode))
        return add_folder(inputs, path, error);
    if (!reachable)
        doubt(inputs, path, "there is no such folder or file");
    cli_row *row = mels_cli_start_row(inputs, path);
    const char *slash = strrchr(path, '/');
    row->is_tar = mels_cli_tar_ending(path) > 0;
    if (!slash || slash[1])
        mels_cli_name_by_path(inputs, slash ? slash + 1 : path);
    else
        mels_cli_row_fail(row, "%s: there is no such folder", path);
    return mels_cli_add_row(inputs, error);
}

static const char *first_place(const cli_request *request) {
    if (request->input_count)
        return request->inputs[0];
    if (request->manifests.count)
        return request->manifests.paths[0];
    return request->segments ? request->segments : request->lists.paths[0];
}

mels_status mels_cli_collect_inputs(cli_collection *collection, mels_error *error) {
    const cli_request *request = collection->request;
    cli_collector inputs = {.request = request, .all = collection};
    if (request->root && !getcwd(inputs.here, sizeof inputs.here))
        return CLI_FAIL_OS(error, errno, "cannot tell the working folder, which --root needs");
    if (request->root && !mels_cli_absolute_path(inputs.here, request->root, inputs.root))
        return CLI_FAIL_USAGE(error, "--root is too long for a path");
    for (size_t i = 0; i < request->input_count; i++)
        CLI_TRY(add_operand(&inputs, request->inputs[i], error));
    CLI_TRY(mels_cli_add_listed(&inputs, error));
    if (collection->tars_passed_over && !request->quiet)
        mels_cli_say(
            "note: tar shards in a folder are passed over (%lld here); to read them, name them, as in FOLDER/*.tar",
            (long long)collection->tars_passed_over);
    if (!collection->found)
        return CLI_FAIL(error, MELS_ERR_FORMAT, "no audio files in %s (%lld passed over as hidden or not audio)",
                        first_place(request), (long long)collection->passed_over);
    return MELS_OK;
}
