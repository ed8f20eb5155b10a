/* Fuzzes the reader of a folder's records, which a crash can leave torn. A record that it takes must be written as a
 * line that it takes again. */
#include "cli/corpus/record.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static cli_record record, again;
    static char written[CLI_RECORD_JSON_BYTES];
    mels_json_span fields;
    char *line = strndup((const char *)data, size);
    if (mels_cli_record_parse(line, 1, &record, &fields)) {
        mels_text text = MELS_TEXT(written);
        mels_cli_record_add_line(&text, &record, NULL, NULL);
        if (!mels_cli_record_parse(written, 1, &again, &fields) || strcmp(record.source, again.source) != 0 ||
            record.result.failed != again.result.failed)
            abort();
    }
    free(line);
    return 0;
}
