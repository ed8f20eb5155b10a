#include "terminal.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { LINE_BYTES = 2 * MELS_PATH_BYTES };

static pthread_mutex_t screen = PTHREAD_MUTEX_INITIALIZER;
static int status_width; /* of the status line that is showing, or 0 */

void mels_cli_text_add_escaped(mels_text *text, const char *string) {
    while (*string) {
        const char *start = string;
        if (mels_is_printable(mels_next_character(&string)))
            mels_text_add(text, start, (size_t)(string - start));
        else
            for (; start < string; start++)
                mels_text_format(text, "\\x%02x", (unsigned char)*start);
    }
}

/* Spaces rather than an escape sequence, so that any terminal will do. */
static void erase_status(void) {
    if (status_width)
        fprintf(stderr, "\r%*s\r", status_width, "");
    status_width = 0;
}

void mels_cli_say(const char *format, ...) {
    char raw[LINE_BYTES], escaped[4 * LINE_BYTES];
    va_list values;
    va_start(values, format);
    vsnprintf(raw, sizeof raw, format, values);
    va_end(values);
    mels_text text = MELS_TEXT(escaped);
    mels_cli_text_add_escaped(&text, raw);

    pthread_mutex_lock(&screen);
    erase_status();
    fprintf(stderr, "melstream: %s\n", escaped);
    pthread_mutex_unlock(&screen);
}

int mels_cli_terminal_columns(void) {
    struct winsize size = {0};
    if (!isatty(STDERR_FILENO))
        return 0;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 80;
}

void mels_cli_show_status(const char *line) {
    pthread_mutex_lock(&screen);
    if (*line) {
        fprintf(stderr, "\r%-*s", status_width, line);
        status_width = (int)strlen(line);
    } else {
        erase_status();
    }
    pthread_mutex_unlock(&screen);
}
