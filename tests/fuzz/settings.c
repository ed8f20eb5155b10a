/* Fuzzes the reader of settings files. What it takes must be written and read again as the same text. */
#include "config/load.h"

#include <stdlib.h>
#include <string.h>

/* NULL if the text is refused. */
static char *rewritten(const char *text) {
    mels_config config = MELS_INIT(mels_config);
    mels_loaded *loaded = NULL;
    char *written = NULL;
    if (mels_config_parse(&config, text, NULL, &loaded, NULL) == MELS_OK)
        mels_config_json(&config, loaded->preset, NULL, &written, NULL);
    mels_free(loaded);
    return written;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = strndup((const char *)data, size);
    char *first = text ? rewritten(text) : NULL, *second = first ? rewritten(first) : NULL;
    if (first && (!second || strcmp(first, second) != 0))
        abort();
    free(text);
    mels_free(first);
    mels_free(second);
    return 0;
}
