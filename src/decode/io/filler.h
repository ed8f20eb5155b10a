/* Telling what may be audio from the padding and the notes that programs leave behind it. */
#ifndef MELS_DECODE_IO_FILLER_H
#define MELS_DECODE_IO_FILLER_H

#include "decode/io/input.h"

/* Counting stops here: so many bytes are no stray remnant. */
enum { MELS_SUBSTANTIAL_BYTES = 4096 };

/* Quiet audio of one byte a value can look like text in an old encoding, so behind that, text must be ASCII or UTF-8.
 */
typedef enum mels_text_kind { MELS_TEXT_ANY, MELS_TEXT_UTF8 } mels_text_kind;

/* Counts, in blocks, the bytes from `offset` on that are neither tags, nor text, nor one byte over and over. */
int64_t mels_count_unexplained(mels_input *input, int64_t offset, mels_text_kind text);

#endif
