/* Fuzzes the reader of manifest lines, which a crash can leave torn. A row that it takes must be written as a line
 * that it takes again. */
#include "cli/inputs/row.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static cli_row row, again;
    static char written[CLI_ROW_JSON_BYTES];
    cli_json_span fields;
    char *line = strndup((const char *)data, size);
    if (mels_cli_row_parse(line, 1, &row, &fields)) {
        cli_text text = mels_cli_text(written, sizeof written);
        mels_cli_row_add_json(&text, &row);
        mels_cli_text_add(&text, "}", 1);
        if (!mels_cli_row_parse(written, 1, &again, &fields) || strcmp(row.source, again.source) != 0 ||
            row.failed != again.failed)
            abort();
    }
    free(line);
    return 0;
}
