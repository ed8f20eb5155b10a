/* A streaming resampler for one channel, in memory that its owner carves. Positions count from the start of the clip.
 *
 *     write into mels_resampler_space, then commit; read until nothing comes; at the end, end and read the rest
 */
#ifndef MELS_RESAMPLE_RESAMPLER_H
#define MELS_RESAMPLE_RESAMPLER_H

#include "base/arena.h"
#include "resample/libsrc.h"
#include "resample/method.h"

typedef struct mels_resampler {
    const mels_kernels *kernels;
    mels_libsrc *converter;
    float *input;
    float *block;   /* the outputs of the latest block */
    float *scratch; /* for blocks; resamplers that take turns may share it */

    mels_method method;
    int64_t base, filled; /* `input` holds these positions, padding included */
    int64_t taken;        /* real inputs so far */
    int64_t made;         /* outputs so far */
    int64_t total;        /* of outputs, once the input has ended; until then INT64_MAX */
    int64_t needed;       /* the first input that is still of use */
    int64_t block_end;    /* `block` holds the outputs before this one */
    bool mirror_pending;  /* ffmpeg's padding on the left has yet to be written */
} mels_resampler;

/* What a resampler must be ready for. */
typedef struct mels_resampler_needs {
    int32_t resampler;
    int32_t reach; /* the longest */
    bool blocks;
} mels_resampler_needs;

float *mels_resampler_carve_scratch(const mels_resampler_needs *needs, mels_arena *arena);
void mels_resampler_carve(mels_resampler *resampler, const mels_resampler_needs *needs, float *scratch,
                          mels_arena *arena);

/* Opening allocates libsamplerate's state if it is needed. Any carved resampler may be closed. */
mels_status mels_resampler_open(mels_resampler *resampler, int32_t kind, const mels_kernels *kernels,
                                mels_error *error);
void mels_resampler_close(mels_resampler *resampler);

/* Starts a clip, of which outputs before `wanted` are of no use. It may then begin midway: the first input to write is
 * number `taken`, and the first output is number `made`. The method's table must stay held.
 * With MELS_BY_COPY the other functions work, but an owner can save a copy by passing the resampler by. */
void mels_resampler_start(mels_resampler *resampler, const mels_method *method, int64_t wanted);

/* Where the next inputs go. `*room` is 0 only while outputs are waiting. */
float *mels_resampler_space(mels_resampler *resampler, int64_t *room);
void mels_resampler_commit(mels_resampler *resampler, int64_t count);
void mels_resampler_end(mels_resampler *resampler);

/* For an owner that has the whole clip in one array, after a read that left nothing waiting. It makes up to `capacity`
 * outputs straight from that array, or none where they would need padding or the method cannot. Afterwards the next
 * input to write is number `taken`, which may have moved either way. */
int64_t mels_resampler_read_from(mels_resampler *resampler, const float *clip, int64_t length, float *out,
                                 int64_t capacity);

/* Returns fewer than `capacity` only when it needs input or has made its total. */
int64_t mels_resampler_read(mels_resampler *resampler, float *out, int64_t capacity);

#endif
