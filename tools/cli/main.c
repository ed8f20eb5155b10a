#include "cli/base/fail.h"
#include "cli/base/stop.h"
#include "cli/base/terminal.h"
#include "cli/commands/commands.h"
#include "cli/corpus/corpus.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum { EXIT_DONE = 0, EXIT_FAILED = 1, EXIT_USAGE = 2 };

/* Were one of them closed, an output file would take its number, and messages would land in it. */
static void hold_standard_descriptors(void) {
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY) < 0)
            return;
}

/* Trained models have them too, so this is only a hint for a person at a terminal; info always counts them. */
static void mention_empty_filters(const cli_recipe *recipe) {
    if (recipe->shape.empty_filters && !recipe->request->quiet && mels_cli_terminal_columns())
        mels_cli_say("note: %d of the %d mel filters cover no FFT bin", recipe->shape.empty_filters,
                     recipe->config.n_mels);
}

static mels_status run_recipe(const cli_recipe *recipe, mels_error *error) {
    if (recipe->request->command != CLI_INFO)
        mention_empty_filters(recipe);
    switch (recipe->request->command) {
    case CLI_STATS:
        return mels_cli_stats(recipe, error);
    case CLI_PLOT:
        return mels_cli_plot(recipe, error);
    case CLI_INFO:
        return mels_cli_info(recipe, error);
    default:
        return mels_cli_extract(recipe, error);
    }
}

static mels_status run(cli_request *request, mels_error *error) {
    if (request->help || request->help_settings) {
        mels_cli_help(request);
        return MELS_OK;
    }
    if (request->version) {
        printf("melstream %s\n", mels_version());
        return MELS_OK;
    }
    if (request->command == CLI_PRESETS)
        return mels_cli_presets(request, error);
    if (request->command == CLI_GATHER)
        return mels_cli_gather(request, error);
    if (request->command == CLI_STATS)
        CLI_TRY(mels_cli_adapt_for_stats(&request->config, error));

    cli_recipe recipe;
    mels_status status = mels_cli_recipe_open(&recipe, request, error);
    if (status == MELS_OK && request->command == CLI_PLOT)
        status = mels_cli_adapt_for_plot(&recipe, error);
    if (status == MELS_OK)
        status = mels_cli_recipe_plan(&recipe, error);
    if (status == MELS_OK)
        status = run_recipe(&recipe, error);
    mels_cli_recipe_close(&recipe);
    return status;
}

int main(int argc, char **argv) {
    mels_error error = MELS_INIT(mels_error);
    cli_request request;
    hold_standard_descriptors();
    mels_cli_catch_signals();
    mels_status status = mels_cli_parse_arguments(argc, argv, mels_config_load, &request, &error);
    if (status == MELS_OK)
        status = run(&request, &error);
    mels_free(request.loaded);
    if (status == MELS_OK && (fflush(stdout) != 0 || ferror(stdout)))
        status = CLI_FAIL_OS(&error, errno, "cannot write standard output");

    /* A reader that has seen enough, such as head, needs no message. */
    const int reader_left = status == MELS_ERR_IO && error.os_error == EPIPE;
    if (status != MELS_OK && *error.message && !reader_left)
        mels_cli_say("%s", error.message);
    mels_cli_raise_caught_signal();
    return status == MELS_OK ? EXIT_DONE : status == MELS_ERR_CONFIG ? EXIT_USAGE : EXIT_FAILED;
}
