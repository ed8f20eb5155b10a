/* In a build with MELS_DECODE=OFF no source can be opened, so there is nothing to cut or to ask for. */
#include "base/error.h"
#include "melstream_cuts.h"
#include "melstream_request.h"

static mels_status refuse(mels_error *error) {
    return MELS_FAIL(error, MELS_ERR_UNSUPPORTED,
                     "this build of melstream decodes no audio, so it takes no parts of any");
}

mels_status mels_engine_run(mels_engine *engine, const mels_request *requests, mels_outcome *outcomes, size_t count,
                            const mels_run_spec *spec, mels_error *error) {
    (void)engine, (void)requests, (void)outcomes, (void)count, (void)spec;
    return refuse(error);
}

void mels_cursor_close(mels_cursor *cursor) {
    (void)cursor;
}

mels_status mels_cuts_open(const mels_cuts_spec *spec, mels_cuts **cuts, mels_error *error) {
    (void)spec;
    if (cuts)
        *cuts = NULL;
    return refuse(error);
}

void mels_cuts_close(mels_cuts *cuts) {
    (void)cuts;
}

mels_status mels_cuts_take(mels_cuts *cuts, double offset, double duration, mels_source **clip, mels_error *error) {
    (void)cuts, (void)offset, (void)duration, (void)clip;
    return refuse(error);
}

mels_status mels_cuts_next_chunk(mels_cuts *cuts, double *offset, mels_source **clip, mels_error *error) {
    (void)cuts, (void)offset, (void)clip;
    return refuse(error);
}
