/* Tags that programs stick before, between and behind audio of any format. They are measured, never loaded. */
#ifndef MELS_DECODE_IO_TAGS_H
#define MELS_DECODE_IO_TAGS_H

#include "decode/io/input.h"

/* How near the end a tag must begin to be told from audio of unknown length. A pipe holds this much back. */
enum { MELS_TRAILER_BYTES = 4096 };

/* More bytes than this that are neither frames nor tags, at the end of a stream of unknown length, are damage. */
enum { MELS_LONGEST_PADDING = 8192 };

/* The size of the ID3v2, ID3v1 or APE tag at `offset`, or 0. */
int64_t mels_tag_bytes(mels_input *input, int64_t offset);

/* The offset past all the tags that follow one another from `offset`. */
int64_t mels_skip_tags(mels_input *input, int64_t offset);

/* Whether these four bytes name a chunk that programs append to a WAV without mending its header. */
bool mels_is_metadata_chunk(const uint8_t *p);

/* Whether these eight bytes begin a CAF or Wave64 header. On a pipe, libsndfile (and so sox) writes one whenever it
 * would have gone back to update the first: once more before the audio, and once behind it. */
bool mels_is_repeated_header(const uint8_t *p);

/* Where the tags and metadata chunks at the end of the input begin, not before `floor`. The size must be known. */
int64_t mels_find_trailer(mels_input *input, int64_t floor);

#endif
