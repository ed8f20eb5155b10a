/* In a build with MELS_DECODE=OFF no source can be opened, so there is nothing to make a batch of. */
#include "base/error.h"
#include "melstream_batch.h"

static mels_status refuse(mels_error *error) {
    return MELS_FAIL(error, MELS_ERR_UNSUPPORTED, "this build of melstream decodes no audio, so it makes no batches");
}

mels_status mels_batch_measure(const mels_plan *plan, const mels_batch_spec *spec, size_t *block_bytes,
                               size_t *scratch_bytes, mels_error *error) {
    (void)plan, (void)spec, (void)block_bytes, (void)scratch_bytes;
    return refuse(error);
}

mels_status mels_batch_fill(mels_engine *engine, const mels_batch_spec *spec, const mels_batch_item *items,
                            mels_outcome *outcomes, mels_batch *batch, const mels_run_spec *run, mels_error *error) {
    (void)engine, (void)spec, (void)items, (void)outcomes, (void)batch, (void)run;
    return refuse(error);
}
