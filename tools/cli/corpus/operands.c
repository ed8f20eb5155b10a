#include "operands.h"

#include "cli/base/fail.h"

#include <stdlib.h>
#include <string.h>

static int compare_pointed(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static mels_status add(cli_operands *operands, const cli_ledger *ledger, const char *operand, mels_error *error) {
    char path[MELS_PATH_BYTES];
    mels_cli_ledger_locate(ledger, operand, path);
    for (size_t length = strlen(path); length && path[length - 1] == '/';)
        path[--length] = '\0';
    operands->paths[operands->count] = strdup(path);
    return operands->paths[operands->count++] ? MELS_OK : CLI_FAIL_MEMORY(error);
}

mels_status mels_cli_operands_open(cli_operands *operands, const cli_request *request, const cli_ledger *ledger,
                                   mels_error *error) {
    *operands = (cli_operands){calloc(request->input_count + request->manifests.count + 1, sizeof *operands->paths), 0};
    if (!operands->paths)
        return CLI_FAIL_MEMORY(error);
    for (size_t i = 0; i < request->input_count; i++)
        CLI_TRY(add(operands, ledger, request->inputs[i], error));
    /* A bad line is recorded with its file as the source. */
    for (size_t i = 0; i < request->manifests.count; i++)
        CLI_TRY(add(operands, ledger, request->manifests.paths[i], error));
    if (request->dataset.segments)
        CLI_TRY(add(operands, ledger, request->dataset.segments, error));
    qsort(operands->paths, operands->count, sizeof *operands->paths, compare_pointed);
    return MELS_OK;
}

void mels_cli_operands_close(cli_operands *operands) {
    while (operands->count)
        free(operands->paths[--operands->count]);
    free(operands->paths);
}

/* Cuts `path` down to the nearest operand that would have found it. Returns 0 if there is none. */
static int find_operand(const cli_operands *operands, char *path) {
    while (!bsearch(&path, operands->paths, operands->count, sizeof *operands->paths, compare_pointed)) {
        char *slash = strrchr(path, '/');
        if (!slash)
            return 0;
        *slash = '\0';
    }
    return 1;
}

int mels_cli_has_left_the_corpus(const cli_operands *operands, const cli_record *record) {
    char operand[MELS_PATH_BYTES];
    mels_format(operand, sizeof operand, "%s", record->source);
    const int was_sought = find_operand(operands, operand);
    if (record->result.failed)
        return was_sought || mels_cli_is_missing(record->source);
    /* A whole operand that is missing is more likely mistyped or unmounted than meant to be forgotten. */
    return was_sought && mels_cli_is_missing(record->source) && !mels_cli_is_missing(operand);
}
