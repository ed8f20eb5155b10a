/* melstream extract into a folder. The inputs and the records of earlier runs are each sorted by id. claim.c joins them
 * and looks them over, worker.c does the work on several threads, and the records that come of it are sorted again into
 * the manifest. */
#include "corpus.h"

#include "cli/base/fail.h"
#include "cli/base/terminal.h"
#include "cli/run/jobs.h"
#include "extraction.h"
#include "shards.h"

#include <stdlib.h>

enum { MISSING_INPUTS_SHOWN = 20 };

/* ---- Before the folder is touched ---- */

/* A missing GPU must show before --overwrite removes anything. */
static mels_status probe_device(const cli_recipe *recipe, mels_error *error) {
    cli_extractor extractor = {0};
    const mels_status status =
        recipe->device == MELS_DEVICE_CPU ? MELS_OK : mels_cli_extractor_open(&extractor, recipe, NULL, error);
    mels_cli_extractor_close(&extractor);
    return status;
}

static mels_status stop_at_first_member(void *user, const mels_member *member, mels_error *error) {
    (void)member, (void)error;
    *(int *)user = 1;
    return MELS_ERR_CANCELLED;
}

static mels_status try_to_open(const cli_request *request, const cli_input *input, mels_error *error) {
    const cli_audio audio = mels_cli_audio_at(input->source, CLI_WHOLE);
    const mels_source_spec spec = mels_cli_source_spec(request, &audio);
    mels_source *source = NULL;
    const mels_status status = mels_source_open(&spec, &source, error);
    mels_source_close(source);
    return status;
}

static int is_readable(const cli_request *request, const cli_input *input) {
    mels_error ignored = MELS_INIT(mels_error);
    struct stat status;
    int has_member = 0;
    if (stat(input->source, &status) == 0 && !S_ISREG(status.st_mode))
        return 1; /* a pipe can be read only once */
    if (!(input->flags & MELS_ITEM_SHARD))
        return try_to_open(request, input, &ignored) == MELS_OK;
    const mels_shard_spec shard = {sizeof shard, input->source, 1, &has_member, stop_at_first_member, NULL, NULL};
    mels_shard_visit(&shard, NULL);
    return has_member;
}

/* A mistyped path must not leave a folder behind. The lines of a list do get their failures in a manifest, for scripts
 * to read. */
static mels_status refuse_if_nothing_is_there(cli_extraction *run, mels_error *error) {
    const cli_request *request = run->corpus.request;
    cli_inputs *inputs = &run->inputs;
    char settings[2 * MELS_PATH_BYTES];
    cli_input input;
    cli_result result;
    mels_format(settings, sizeof settings, "%s/%s", request->output, CLI_SETTINGS_NAME);
    if (inputs->any_there || !inputs->any_missing || request->lists.count || !mels_cli_is_missing(settings))
        return MELS_OK;
    for (int shown = 0; inputs->has_ahead && shown < MISSING_INPUTS_SHOWN; shown++) {
        CLI_TRY(mels_cli_inputs_next(inputs, &input, error));
        mels_cli_result_fail(&result, "%s", input.problem);
        if (!*input.problem && try_to_open(request, &input, error) != MELS_OK)
            mels_cli_result_fail_with(&result, &input, error, "");
        mels_cli_say("%s", result.note);
    }
    return CLI_FAIL(error, MELS_ERR_FORMAT, "none of the inputs is there, so nothing is written to %s%s",
                    request->output,
                    request->manifests.count ? "; --audio-root says where a manifest's paths start" : "");
}

/* ---- The run ---- */

/* Each line of the index has the folder's whole path. */
static mels_status check_path_for_index(const cli_corpus *corpus, mels_error *error) {
    char real[MELS_PATH_BYTES];
    if (corpus->settings.format == CLI_ARK && realpath(corpus->folder.path, real) && strpbrk(real, "\r\n"))
        return CLI_FAIL_USAGE(error, "the path of %s holds a line break, which feats.scp cannot; choose another folder",
                              corpus->folder.path);
    return MELS_OK;
}

/* After Ctrl-C, a folder of .npy gets a manifest of what is done. An archive takes too long to put together, so its
 * parts and journal wait for the next run, as everything does after an error. */
static mels_status work_and_publish(cli_extraction *run, int removes_other_shards, mels_error *error) {
    cli_corpus *corpus = &run->corpus;
    const size_t jobs = mels_cli_job_count(corpus->request, corpus->progress.total);
    CLI_TRY(mels_cli_schedule_rewind(&run->tasks, error));
    const mels_status status = mels_cli_run_jobs(jobs, mels_cli_extraction_work, run, &corpus->progress, error);
    if (status == MELS_ERR_CANCELLED && corpus->settings.format == CLI_NPY)
        CLI_TRY(mels_cli_postpone(corpus, &run->tasks, error));
    else
        CLI_TRY(status);
    CLI_TRY(mels_cli_corpus_publish(corpus, error));
    return status == MELS_OK && removes_other_shards ? mels_cli_remove_gathered(&corpus->folder, error) : status;
}

static mels_status extract(cli_extraction *run, mels_error *error) {
    cli_corpus *corpus = &run->corpus;
    const cli_request *request = corpus->request;
    cli_neighbours neighbours = {0};
    CLI_TRY(probe_device(run->recipe, error));
    CLI_TRY(mels_cli_settings_describe(run->recipe, &corpus->settings, error));
    CLI_TRY(mels_cli_inputs_open(&run->inputs, error));
    CLI_TRY(refuse_if_nothing_is_there(run, error));
    CLI_TRY(mels_cli_folder_open(&corpus->folder, request->output, request->shard, error));
    CLI_TRY(check_path_for_index(corpus, error));
    if (request->shard.count == 1)
        CLI_TRY(mels_cli_find_neighbours(&corpus->folder, corpus->settings.id, &neighbours, error));
    CLI_TRY(mels_cli_claim(run, error));
    CLI_TRY(mels_cli_operands_open(&run->operands, request, &corpus->ledger, error));
    CLI_TRY(mels_cli_folder_mark(&corpus->folder, CLI_UNFINISHED, error));
    if (neighbours.running && !request->quiet)
        mels_cli_say("warning: shards are still at work in %s, so their files stay", request->output);
    const mels_status status = work_and_publish(run, request->shard.count == 1 && !neighbours.running, error);
    return mels_cli_corpus_conclude(corpus, "converted", status, error);
}

mels_status mels_cli_extract_corpus(const cli_recipe *recipe, mels_error *error) {
    const cli_request *request = recipe->request;
    cli_extraction *run = calloc(1, sizeof *run);
    if (!run)
        return CLI_FAIL_MEMORY(error);
    mels_cli_corpus_start(&run->corpus, request);
    run->recipe = recipe;
    run->inputs.request = request;
    run->inputs.fields = &run->corpus.fields;
    run->inputs.is_usable = request->overwrite || request->prune ? is_readable : NULL;
    run->tasks.temp_dir = request->temp_dir;
    const mels_status status = extract(run, error);
    mels_cli_schedule_close(&run->tasks);
    mels_cli_operands_close(&run->operands);
    mels_cli_inputs_close(&run->inputs);
    mels_cli_corpus_close(&run->corpus);
    free(run);
    return status;
}
