/* Samples in memory as the bytes of a WAV or FLAC file. It is part of libmelstream.
 *
 *     mels_encode_spec spec = {.size = sizeof spec, .samples = samples, .count = count, .sample_rate = 16000};
 *     mels_encode(&spec, NULL, 0, &bytes, &error);        how much room the file may need
 *     mels_encode(&spec, file, bytes, &bytes, &error);    the file, and its real size
 *
 * libsndfile writes WAV, and libFLAC writes FLAC. A build without that library gives MELS_ERR_UNSUPPORTED.
 */
#ifndef MELSTREAM_ENCODE_H
#define MELSTREAM_ENCODE_H

#include "melstream.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { MELS_CONTAINER_WAV, MELS_CONTAINER_FLAC };
enum { MELS_STORE_INTEGER, MELS_STORE_FLOAT, MELS_STORE_MULAW, MELS_STORE_ALAW };
enum { MELS_ENCODE_FROM_F64 = 64 }; /* double, full scale 1 */

typedef struct mels_encode_spec {
    size_t size;
    const void *samples;
    int64_t count; /* of instants */
    /* In values: 0 means that the channels are interleaved. Otherwise each channel's samples lie together, and start
     * this far after those of the channel before. */
    int64_t channel_stride;
    int32_t format; /* MELS_F32, MELS_S16 or MELS_ENCODE_FROM_F64 */
    int32_t sample_rate;
    int32_t channels;  /* 0: one. WAV holds up to 1,024, and FLAC up to 8. */
    int32_t container; /* MELS_CONTAINER_ */
    int32_t store;     /* MELS_STORE_. FLAC stores integers only. */
    /* Integers have 8, 16 or 24, and in WAV also 32. Floats have 32 or 64, and mu-law and A-law have 8.
     * 0: 16 for integers, and else the least. */
    int32_t bits;
    int64_t effort; /* FLAC's compression level plus one, from 1 to 9; 0: libFLAC's default. WAV has no use for it. */
} mels_encode_spec;

/* Writes the file into `file`, and sets `*bytes` to its size. If `file` is NULL, it only checks the spec and sets
 * `*bytes` to a capacity that is enough. Integers are rounded to the nearest, and clipped at full scale. Floats may
 * exceed it. A NaN or an infinity is MELS_ERR_SAMPLE. Any number of threads may call this at once. */
MELS_API mels_status mels_encode(const mels_encode_spec *spec, void *file, size_t capacity, size_t *bytes,
                                 mels_error *error);

#ifdef __cplusplus
}
#endif

#endif
