/* Numbers as text with a decimal point, whatever locale the program has chosen. */
#ifndef MELS_OS_LOCALE_H
#define MELS_OS_LOCALE_H

#include "melstream.h"

/* Puts this thread in the C locale until mels_locale_leave is given `*saved`. */
mels_status mels_locale_enter(void **saved, mels_error *error);
void mels_locale_leave(void *saved);

#endif
