/* Tags that programs stick before, between and behind audio of any format. They are measured, never loaded. */
#ifndef MELS_DECODE_IO_TAGS_H
#define MELS_DECODE_IO_TAGS_H

#include "decode/io/input.h"

/* A pipe holds up to this much back, so that a short tag at its end is never taken for audio. The first few bytes of
 * such a tag show that it may be one. */
enum { MELS_TRAILER_BYTES = 4096, MELS_TRAILER_SIGN = 10 };

/* More bytes than this that are neither frames nor tags, at the end of a stream of unknown length, are damage. */
enum { MELS_LONGEST_PADDING = 8192 };

/* The size of the ID3v2, ID3v1 or APE tag at `offset`, or 0. */
int64_t mels_tag_bytes(mels_input *input, int64_t offset);

/* The bytes in front of `offset` that belong to the tag there: an APE tag may have a footer and no header. */
int64_t mels_tag_bytes_before(mels_input *input, int64_t offset);

/* The offset past all the tags that follow one another from `offset`. */
int64_t mels_skip_tags(mels_input *input, int64_t offset);

/* The offset past the tags with which the input begins. A pipe does not keep them. */
int64_t mels_skip_leading_tags(mels_input *input);

/* Where the first ID3v2 or APE tag begins among these bytes, by signs that audio hardly ever shows; or `bytes`. */
size_t mels_find_tag(const uint8_t *p, size_t bytes);

/* Whether a tag begins between `from` and `end`, and runs past `end`: what should have ended there was cut short. */
bool mels_tag_lies_across(mels_input *input, int64_t from, int64_t end);

/* Whether these four bytes name a chunk that programs append to a WAV without mending its header. */
bool mels_is_metadata_chunk(const uint8_t *p);

/* Whether these eight bytes begin a CAF or Wave64 header. On a pipe, libsndfile (and so sox) writes one whenever it
 * would have gone back to update the first: once more before the audio, and once behind it. */
bool mels_is_repeated_header(const uint8_t *p);

/* Of `bytes` bytes that a pipe has at hand, how many of the first `wanted` can be no part of a short trailer, even if
 * the pipe ends soon. */
int64_t mels_bytes_before_trailer(const uint8_t *data, int64_t bytes, int64_t wanted);

enum { MELS_NO_STATED_END = -1 };

/* Where the tags and metadata chunks at the end of the input begin, not before `floor`. The size must be known. Those
 * that end at `stated_end` are the container's own, and stay. */
int64_t mels_find_trailer(mels_input *input, int64_t floor, int64_t stated_end);

#endif
