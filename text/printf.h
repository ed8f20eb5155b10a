#ifndef MELS_TEXT_PRINTF_H
#define MELS_TEXT_PRINTF_H

/* Checks the arguments from place `first` on against the format at place `text`. */
#if defined(__MINGW32__) && !defined(__clang__)
#define MELS_PRINTF(text, first) __attribute__((format(gnu_printf, text, first)))
#elif defined(__GNUC__)
#define MELS_PRINTF(text, first) __attribute__((format(printf, text, first)))
#else
#define MELS_PRINTF(text, first)
#endif

#endif
