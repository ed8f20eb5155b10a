#include "decode/selection.h"

#include "base/bounds.h"
#include "base/memory.h"

#include <assert.h>
#include <math.h>

/* Values in one step: few enough to be checked while they are still in the cache, and for cancelling to be prompt. */
enum { STEP_VALUES = 65536 };

static mels_status need_scratch(mels_selection *selection) {
    if (!selection->scratch)
        selection->scratch = mels_alloc(MELS_SELECTION_SCRATCH * sizeof(float));
    return selection->scratch ? MELS_OK : MELS_FAIL_MEMORY(&selection->decoder->report->error, "decoding");
}

static mels_status decode(mels_selection *selection, void *samples, int64_t capacity, int64_t *count) {
    mels_decoder *decoder = selection->decoder;
    mels_input_cancelled(decoder->input);
    MELS_TRY(decoder->input->failure.status);
    MELS_TRY(mels_decoder_read(decoder, samples, capacity, count));
    selection->ended = *count == 0;
    return decoder->input->failure.status;
}

static mels_status go_to_first(mels_selection *selection) {
    mels_decoder *decoder = selection->decoder;
    const bool can_skip = !selection->started && selection->first && decoder->calls->skip;
    selection->started = true;
    if (can_skip)
        MELS_TRY(decoder->calls->skip(decoder, mels_min(selection->first, decoder->limit)));
    while (decoder->position < selection->first && !selection->ended) {
        MELS_TRY(need_scratch(selection));
        int64_t count;
        MELS_TRY(decode(selection, selection->scratch,
                        mels_min(selection->first - decoder->position, MELS_SELECTION_SCRATCH / decoder->channels),
                        &count));
    }
    return MELS_OK;
}

/* `samples` are the `count` that the decoder gave last. */
static mels_status check_finite(const mels_selection *selection, float *samples, int64_t count) {
    mels_decoder *decoder = selection->decoder;
    const int64_t values = count * decoder->channels;
    if (decoder->is_integer || decoder->format == MELS_S16 ||
        selection->kernels->all_finite(samples, (ptrdiff_t)values))
        return MELS_OK;
    for (int64_t i = 0; i < values; i++) {
        if (isfinite(samples[i]))
            continue;
        const int64_t position = decoder->position - count + i / decoder->channels;
        mels_damage damage = mels_damage_of(MELS_CAUSE_NOT_FINITE, (double)position / decoder->rate, NULL,
                                            isnan(samples[i]) ? "NaN" : "infinite");
        damage.numbers[0] = position;
        damage.numbers[1] = i % decoder->channels;
        MELS_TRY(mels_report_damage(decoder->report, &damage));
        samples[i] = 0;
    }
    return MELS_OK;
}

static mels_status read_widened(mels_selection *selection, float *samples, int64_t capacity, int64_t *count) {
    const int64_t channels = selection->decoder->channels;
    MELS_TRY(need_scratch(selection));
    MELS_TRY(decode(selection, selection->scratch, mels_min(capacity, (int64_t)2 * MELS_SELECTION_SCRATCH / channels),
                    count));
    selection->kernels->mono_s16(selection->scratch, (ptrdiff_t)(*count * channels), samples);
    return MELS_OK;
}

mels_status mels_selection_read(mels_selection *selection, int32_t format, void *samples, int64_t capacity,
                                int64_t *count) {
    mels_decoder *decoder = selection->decoder;
    assert(format == MELS_F32 || format == decoder->format);
    *count = 0;
    MELS_TRY(go_to_first(selection));
    capacity = mels_min(mels_min(capacity, STEP_VALUES / decoder->channels), selection->end - decoder->position);
    if (selection->ended || capacity <= 0)
        return MELS_OK;
    if (format != decoder->format)
        return read_widened(selection, samples, capacity, count);
    MELS_TRY(decode(selection, samples, capacity, count));
    return check_finite(selection, samples, *count);
}

int64_t mels_selection_length(const mels_selection *selection) {
    const int64_t length = selection->decoder->length;
    return length < 0 ? -1 : mels_max(mels_min(length, selection->end) - selection->start, 0);
}

void mels_selection_release(mels_selection *selection) {
    mels_decoder_destroy(selection->decoder);
    mels_dealloc(selection->scratch);
}
