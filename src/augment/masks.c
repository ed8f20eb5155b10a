/* SpecAugment's stripes. */
#include "augment/work.h"

#include <math.h>

/* A block of one item's features, through all its channels. */
typedef struct block {
    int64_t first_frame, frames, first_bin, bins;
} block;

/* The same, as lines of floats that lie side by side. */
typedef struct lines {
    float *first;
    int64_t count, stride, floats;
} lines;

static int64_t bins_of(const mels_batch_work *work) {
    const mels_settings *settings = &work->plan->settings;
    return (int64_t)settings->width * settings->config.stack / settings->floats_per_bin;
}

static lines lines_of(const mels_batch_work *work, int32_t channel, block area) {
    const int64_t floats = work->plan->settings.floats_per_bin, bins = bins_of(work), frames = work->most_frames;
    float *features = work->features + channel * frames * bins * floats;
    if (work->plan->settings.config.layout == MELS_LAYOUT_BINS_FRAMES)
        return (lines){features + (area.first_bin * frames + area.first_frame) * floats, area.bins, frames * floats,
                       area.frames * floats};
    return (lines){features + (area.first_frame * bins + area.first_bin) * floats, area.frames, bins * floats,
                   area.bins * floats};
}

/* For complex bins, of the real parts and of the imaginary parts. */
static void find_mean(const mels_batch_work *work, block area, float mean[2]) {
    enum { SUMS = 8 }; /* an even number of them, which the compiler can keep in vectors */
    double sums[SUMS] = {0}, parts[2] = {0};
    for (int32_t channel = 0; channel < work->channels; channel++) {
        const lines all = lines_of(work, channel, area);
        for (const float *line = all.first; line < all.first + all.count * all.stride; line += all.stride) {
            int64_t i = 0;
            for (; i + SUMS <= all.floats; i += SUMS)
                for (int j = 0; j < SUMS; j++)
                    sums[j] += line[i + j];
            for (; i < all.floats; i++)
                parts[i % 2] += line[i];
        }
    }
    for (int j = 0; j < SUMS; j++)
        parts[j % 2] += sums[j];
    const double count = (double)(area.frames * area.bins * work->channels);
    for (int part = 0; part < 2; part++)
        mean[part] = (float)((work->plan->settings.floats_per_bin == 2 ? parts[part] : parts[0] + parts[1]) / count);
}

static void fill(const mels_batch_work *work, block area, const float values[2]) {
    const float even = values[0], odd = values[1];
    for (int32_t channel = 0; channel < work->channels; channel++) {
        const lines stripe = lines_of(work, channel, area);
        for (int64_t line = 0; line < stripe.count; line++)
            for (int64_t i = 0; i < stripe.floats; i++)
                stripe.first[line * stripe.stride + i] = i % 2 ? odd : even;
    }
}

/* Narrows a range of `*count` to the step's stripe. */
static void place_stripe(const mels_step *step, int64_t *first, int64_t *count) {
    const int64_t width = (int64_t)(step->extent * (floor(fmin(step->amount, (double)*count)) + 1));
    *first = (int64_t)(step->position * (double)(*count - width + 1));
    *count = width;
}

void mels_apply_masks(const mels_batch_work *work, const mels_batch_item *item, int64_t real_frames) {
    const block real = {0, real_frames, 0, bins_of(work)};
    float mean[2] = {0};
    bool needs_mean = false;
    for (size_t i = 0; i < item->step_count; i++)
        needs_mean |= mels_step_at(item, i)->kind >= MELS_STEP_MASK_FRAMES && isnan(mels_step_at(item, i)->fill);
    if (needs_mean && real_frames)
        find_mean(work, real, mean);
    for (size_t i = 0; i < item->step_count; i++) {
        const mels_step *step = mels_step_at(item, i);
        const float given[2] = {(float)step->fill, work->plan->settings.floats_per_bin == 2 ? 0 : (float)step->fill};
        block stripe = real;
        if (step->kind == MELS_STEP_MASK_FRAMES)
            place_stripe(step, &stripe.first_frame, &stripe.frames);
        else if (step->kind == MELS_STEP_MASK_BINS)
            place_stripe(step, &stripe.first_bin, &stripe.bins);
        else
            continue;
        fill(work, stripe, isnan(step->fill) ? mean : given);
    }
}
