/* Messages on standard error, from any thread, with at most one status line below them. */
#ifndef MELS_CLI_TERMINAL_H
#define MELS_CLI_TERMINAL_H

#include "text/text.h"

/* Adds `string` with whatever a terminal could take for a command written as \xNN. */
void mels_cli_text_add_escaped(mels_text *text, const char *string);

/* Prints "melstream: " and one line, escaped. */
void mels_cli_say(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The width of standard error, or 0 if it is no terminal. */
int mels_cli_terminal_columns(void);

/* Draws the status line over the last one. An empty line removes it. */
void mels_cli_show_status(const char *line);

#endif
