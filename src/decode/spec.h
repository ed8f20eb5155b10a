/* Validating and keeping a caller's mels_source_spec. */
#ifndef MELS_DECODE_SPEC_H
#define MELS_DECODE_SPEC_H

#include "melstream.h"

/* Copies and validates it. The copy has a name, and its strings are still the caller's. */
mels_status mels_spec_read(const mels_source_spec *theirs, mels_source_spec *spec, mels_error *error);

/* A copy that keeps its strings in `strings`, which must have this many bytes. */
size_t mels_spec_string_bytes(const mels_source_spec *spec);
void mels_spec_copy(mels_source_spec *copy, const mels_source_spec *spec, char *strings);

#endif
