#include "release.h"

#include <stdlib.h>
#include <string.h>

int64_t mels_cli_parse_release(const char *text) {
    int64_t release = 0;
    for (int part = 0; part < 3; part++) {
        const size_t digits = strspn(text, "0123456789");
        if (digits > 3 || (!digits && (*text || part < 2)))
            return 0;
        release = release * 1000 + strtol(text, NULL, 10);
        text += digits + (part < 2 && text[digits] == '.');
    }
    return *text ? 0 : release;
}

void mels_cli_text_add_release(mels_text *text, int64_t release) {
    mels_text_format(text, "%d.%d.%d", (int)(release / 1000000), (int)(release / 1000 % 1000), (int)(release % 1000));
}
