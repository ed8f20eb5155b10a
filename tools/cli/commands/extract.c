/* melstream extract, for one input and one output. */
#include "cli/base/fail.h"
#include "cli/base/terminal.h"
#include "cli/corpus/corpus.h"
#include "cli/run/array.h"
#include "cli/run/outfile.h"
#include "commands.h"
#include "text/names.h"

#include <string.h>

static void announce(const cli_recipe *recipe, const cli_outfile *file, const cli_outcome *outcome) {
    char content[160];
    mels_text text = MELS_TEXT(content);
    mels_text_format(&text, "%s (", mels_cli_dtype_name(recipe));
    mels_cli_text_add_outcome_shape(&text, recipe, outcome);
    mels_text_format(&text, ") from %.2f s of audio", outcome->seconds);
    mels_cli_outfile_announce(file, recipe->request, content);
}

static mels_status write_features(const cli_recipe *recipe, cli_outfile *file, cli_array *array, mels_error *error) {
    cli_outcome outcome;
    CLI_TRY(mels_cli_array_open(array, recipe, error));
    const cli_sink sink =
        mels_cli_array_begin(array, &mels_cli_npy_form, file->fd, 0, file->streamed ? CLI_SCRATCH_NAME : file->name);
    CLI_TRY(mels_cli_extract_only_input(recipe, &sink, &outcome, error));
    CLI_TRY(mels_cli_array_end(array, &outcome, error));
    CLI_TRY(mels_cli_outfile_commit(file, error));
    announce(recipe, file, &outcome);
    return MELS_OK;
}

static mels_status check_single(const cli_request *request, mels_error *error) {
    struct stat input;
    if (request->input_count != 1 || request->lists.count || request->manifests.count ||
        mels_tar_ending(request->inputs[0]) ||
        (strcmp(request->inputs[0], "-") != 0 && stat(request->inputs[0], &input) == 0 && S_ISDIR(input.st_mode)))
        return CLI_FAIL_USAGE(
            error,
            "-o %s holds one clip; for a folder, a list, a manifest, a tar shard or several files, name a folder",
            request->output);
    if (request->format != CLI_NPY || request->shard.count > 1)
        return CLI_FAIL_USAGE(error, "--format ark and --shard write to a folder, which -o %s is not", request->output);
    return MELS_OK;
}

/* A folder that is named like a file was probably meant to be one. */
static void warn_of_folder_name(const cli_request *request) {
    const char *output = request->output, *name = mels_last_part(output);
    if (request->quiet || !strchr(name, '.') || !mels_is_known_non_audio(name) || !mels_cli_is_missing(output))
        return;
    const int for_kaldi = mels_ends_with(name, ".ark") || mels_ends_with(name, ".scp");
    mels_cli_say("warning: -o %s will be a folder, not a file; you probably meant %s", output,
                 for_kaldi ? "--format ark -o FOLDER, which writes FOLDER/feats.ark and feats.scp"
                           : "-o NAME.npy, the one kind of file that holds a single clip");
}

mels_status mels_cli_extract(const cli_recipe *recipe, mels_error *error) {
    const cli_request *request = recipe->request;
    if (!mels_ends_with(request->output, ".npy") && !mels_cli_is_stream(request->output)) {
        warn_of_folder_name(request);
        return mels_cli_extract_corpus(recipe, error);
    }
    CLI_TRY(check_single(request, error));
    cli_outfile file;
    cli_array array = {0};
    mels_status status = mels_cli_outfile_open(&file, request, error);
    if (status == MELS_OK)
        status = write_features(recipe, &file, &array, error);
    mels_cli_array_close(&array);
    mels_cli_outfile_close(&file);
    return status;
}
