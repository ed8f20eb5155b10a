/* In a build with MELS_DECODE=OFF no source can be opened, so there is no use in finding any. */
#include "base/error.h"
#include "melstream_dataset.h"

static mels_status refuse(mels_error *error) {
    return MELS_FAIL(error, MELS_ERR_UNSUPPORTED, "this build of melstream decodes no audio, so it reads no data sets");
}

mels_status mels_dataset_visit(const mels_dataset_spec *spec, mels_dataset_summary *summary, mels_error *error) {
    (void)spec, (void)summary;
    return refuse(error);
}

mels_status mels_shard_visit(const mels_shard_spec *spec, mels_error *error) {
    (void)spec;
    return refuse(error);
}
