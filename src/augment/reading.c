/* Requests whose results go into the scratch of a batch. */
#include "augment/work.h"

#include "request/answer.h"
#include "request/check.h"
#include "request/cursor.h"

mels_status mels_batch_request_read(const mels_batch_work *work, const mels_request *theirs, mels_batch_request *ours,
                                    mels_error *error) {
    enum {
        OURS = MELS_REQUEST_SIGNAL | MELS_REQUEST_NO_FEATURES | MELS_REQUEST_INNER_IN_SAMPLES | MELS_REQUEST_LENGTH_ONLY
    };
    const mels_request *request = &ours->request;
    *ours = (mels_batch_request){0};
    MELS_TRY(mels_request_read(theirs, &work->plan->settings, &ours->request, &ours->source, error));
    if (request->flags & OURS || request->inner_offset || request->inner_duration || request->crop || request->chunk ||
        request->first_frame || request->frame_count || request->max_frames || request->output)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT,
                         "a batch's request names a segment, and leaves the rest to the batch");
    return MELS_OK;
}

/* Whether the audio goes on past the limit. A segment with both its ends stated is meant to leave some out. */
static bool is_longer(mels_recording *recording, const mels_request *request, double most_seconds) {
    if (request->duration && !(request->flags & MELS_REQUEST_ROUNDED_DURATION))
        return false;
    const int64_t end =
        mels_stretch_end(mels_stretch_narrow(MELS_EVERYTHING, request->offset, most_seconds, recording->rate));
    if (recording->length > end || request->crop || recording->ended)
        return recording->length > end;
    /* A header may give no length, or too short a one. If the look fails, there is something that was not read. */
    mels_report report = {.error = MELS_INIT(mels_error)};
    bool reaches = false;
    return mels_recording_share(recording, 0, 0, NULL) != MELS_OK ||
           mels_recording_reaches(recording, end, end, &reaches, &report) != MELS_OK || reaches;
}

mels_status mels_batch_request_run(const mels_batch_work *work, mels_batch_request *ours, bool uses_engine,
                                   mels_outcome *outcome, mels_error *error) {
    const mels_settings *settings = &work->plan->settings;
    mels_cursor *cursor = NULL;
    *outcome = (mels_outcome){.size = sizeof *outcome, .done = 1, .damage_seconds = -1};
    mels_task task = {.engine = uses_engine ? work->engine : NULL,
                      .plan = uses_engine ? work->plan : NULL,
                      .settings = uses_engine ? settings : NULL,
                      .run = &work->run,
                      .request = &ours->request,
                      .spec = &ours->source,
                      .room = ours->room,
                      .room_stride = ours->room_stride,
                      .most_samples = ours->most_samples,
                      .outcome = outcome};
    if (!uses_engine) {
        ours->source.mono = 1;
        ours->source.sample_rate = settings->config.sample_rate;
        ours->source.resampler = settings->config.resampler;
    }
    ours->request.inner_duration = ours->request.crop ? 0 : ours->most_seconds;
    const mels_status status = mels_answer(&task, &cursor, -1, error);
    if (status == MELS_OK && ours->most_seconds && cursor &&
        is_longer(&cursor->recording, &ours->request, ours->most_seconds))
        outcome->warnings |= MELS_WARN_CUT;
    outcome->signal = NULL;
    mels_cursor_close(cursor);
    return status;
}
