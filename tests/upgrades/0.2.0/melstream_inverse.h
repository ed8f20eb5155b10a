/* The inverse STFT: complex frames back to samples, whole or as a stream. The conventions are those of melstream.h.
 *
 *     mels_config_preset(&config, "spectrogram", &error);
 *     config.power = 0;                                       the settings that made the frames
 *     mels_inverse_create(&config, NULL, 0, &inverse, &error);
 *     mels_inverse_transform(inverse, &bins, frames, samples, length, &error);
 *
 * Each frame is transformed back, weighed by the window and added in its place, and each sample is then divided by the
 * sum of the squared weights that it got, as in torch.istft and librosa.istft. `stft_norm` and `gain` are undone. The
 * result is one channel at the settings' sample_rate.
 *
 * A round trip is within 1e-5 of full scale. The exception is an end of the clip that only the rim of a window covers,
 * as with framing "none": there rounding errors grow as the weights shrink, and a sample with no weight is 0.
 */
#ifndef MELSTREAM_INVERSE_H
#define MELSTREAM_INVERSE_H

#include "melstream.h"

#ifdef __cplusplus
extern "C" {
#endif

/* One thread at a time may use it. */
typedef struct mels_inverse mels_inverse;

/* Validates settings and reports their memory: workspace_bytes is the inverse itself, and table_bytes is shared.
 * `memory` may be NULL. Refused are a `power` other than 0, and steps that cannot be undone, such as remove_dc. */
MELS_API mels_status mels_inverse_check(const mels_config *config, mels_memory *memory, mels_error *error);

/* Also refuses a window and hop_length under which some samples get next to no weight. `block` is as for
 * mels_workspace_create. No later call allocates, takes a lock or makes a system call. */
MELS_API mels_status mels_inverse_create(const mels_config *config, void *block, size_t bytes, mels_inverse **inverse,
                                         mels_error *error);
MELS_API void mels_inverse_destroy(mels_inverse *inverse);

/* The length of the shortest clip that gives `frames` frames, or -1 if the count is out of range. Frames do not tell a
 * clip's exact length: it can be up to hop_length - 1 more. */
MELS_API int64_t mels_inverse_length(const mels_inverse *inverse, int64_t frames);

/* Writes exactly `length` samples from the first `count` frames of `bins`, which describes one channel the way an
 * output does. The imaginary parts of the bins at 0 Hz and at half the rate are ignored. It resets the inverse
 * itself. */
MELS_API mels_status mels_inverse_transform(mels_inverse *inverse, const mels_output *bins, int64_t count,
                                            float *samples, int64_t length, mels_error *error);

/* ---- Streams ------------------------------------------------------------------------------------------------- */
/*     for each block:  until it is used up:  mels_inverse_push(inverse, &block, count, samples, room, &result, &error);
 *                                            take result.samples samples; step over result.used frames
 *     until result.done:                     mels_inverse_finish(inverse, -1, samples, room, &result, &error);
 *                                            take result.samples samples
 *
 * Any split of the frames and any capacity give the same bytes as mels_inverse_transform.
 */

typedef struct mels_inverse_result {
    size_t size;
    int64_t used;    /* frames, by this call */
    int64_t samples; /* written by this call */
    int64_t done;    /* mels_inverse_finish has written the last sample */
} mels_inverse_result;

/* Starts a clip. A new inverse needs no reset. */
MELS_API void mels_inverse_reset(mels_inverse *inverse);

/* Takes frames and writes every sample that no later frame can change. If result.samples is the whole capacity, more
 * may be waiting; a push of no frames, for which `bins` may be NULL, fetches them. A push with a NaN or infinite bin is
 * refused whole, and leaves the stream as it was. */
MELS_API mels_status mels_inverse_push(mels_inverse *inverse, const mels_output *bins, int64_t count, float *samples,
                                       int64_t capacity, mels_inverse_result *result, mels_error *error);

/* Ends the frames, and writes samples until the clip has `length` in all; -1 stands for mels_inverse_length. A length
 * below what has been written already is refused. Call it until result.done. */
MELS_API mels_status mels_inverse_finish(mels_inverse *inverse, int64_t length, float *samples, int64_t capacity,
                                         mels_inverse_result *result, mels_error *error);

#ifdef __cplusplus
}
#endif

#endif
