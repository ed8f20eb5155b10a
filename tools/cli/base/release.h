#ifndef MELS_CLI_RELEASE_H
#define MELS_CLI_RELEASE_H

#include "text/text.h"

/* A release such as "0.2.0" or "0.2", as a number that grows with each release. 0 if the text is none. */
int64_t mels_cli_parse_release(const char *text);
void mels_cli_text_add_release(mels_text *text, int64_t release);

#endif
