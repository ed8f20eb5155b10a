/* Fuzzes the command line. Each line of the input is one argument. */
#include "cli/base/arguments.h"

#include <stdlib.h>
#include <string.h>

static mels_status load_nothing(mels_config *config, const char *path, const char *const *given, mels_loaded **loaded,
                                mels_error *error) {
    static mels_loaded nothing = {.size = sizeof nothing, .preset = "logmel"};
    (void)given;
    *loaded = &nothing;
    return mels_config_preset(config, path, error);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    enum { MOST = 200 };
    char *text = strndup((const char *)data, size), *rest = text, *words[MOST], *argv[MOST + 1] = {0};
    int argc = 0;
    /* Each in a block of its own, so that ASan sees a read past its end. */
    for (const char *word = "melstream"; word && argc < MOST; word = strsep(&rest, "\n"), argc++)
        argv[argc] = words[argc] = strdup(word);
    cli_request request;
    mels_error error = MELS_INIT(mels_error);
    const mels_status status = mels_cli_parse_arguments(argc, argv, load_nothing, &request, &error);
    if (status == MELS_OK) {
        if (request.input_count >= (size_t)argc || request.lists.count > CLI_MAX_LISTS ||
            request.shard.index >= request.shard.count || request.jobs < 0 || !(request.offset >= 0))
            abort();
    } else if (status != MELS_ERR_CONFIG || !error.message[0]) {
        abort();
    }
    while (argc--)
        free(words[argc]);
    free(text);
    return 0;
}
