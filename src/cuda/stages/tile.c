#include "cuda/stages/tile.h"

#include "cuda/sizes.h"
#include "cuda/stages/queue.h"
#include "cuda/stages/runs.h"

static mels_status flush_framings(mels_cuda_workspace *workspace, mels_error *error) {
    MELS_TRY(mels_gpu_runs_flush(workspace, error));
    workspace->signal_used = 0;
    return mels_gpu_queue_launch(workspace, &workspace->framings, MELS_GPU_FRAME, error);
}

mels_status mels_gpu_run_fft(mels_cuda_workspace *workspace, mels_error *error) {
    cufftComplex *tile = (cufftComplex *)workspace->plan.tile;
    if (!workspace->has_fft)
        return MELS_OK;
    MELS_TRY(MELS_CUFFT(cufftSetStream(workspace->fft, workspace->stream)));
    return MELS_CUFFT(cufftExecC2C(workspace->fft, tile, tile, CUFFT_FORWARD));
}

mels_status mels_gpu_tile_flush(mels_cuda_workspace *workspace, mels_error *error) {
    mels_gpu_launch *tile = &workspace->framings;
    if (tile->tile_rows == 0)
        return MELS_OK;
    MELS_TRY(flush_framings(workspace, error));
    MELS_TRY(mels_gpu_run_fft(workspace, error));
    mels_gpu_queue_add(tile, mels_ceil_div(tile->tile_rows, MELS_GPU_ROWS));
    MELS_TRY(mels_gpu_queue_launch(workspace, tile, MELS_GPU_SPECTRUM, error));
    tile->held_row += tile->tile_rows;
    tile->tile_rows = 0;
    return MELS_OK;
}

/* The samples of the signal that its frames read, with the one before for pre-emphasis. */
static mels_gpu_span samples_of(const mels_settings *settings, const mels_gpu_framing *framing) {
    const int64_t hop = settings->config.hop_length, first = framing->first * hop - settings->left;
    const int64_t end = first + (framing->count - 1) * hop + settings->config.win_length;
    const mels_gpu_span span = mels_gpu_span_folded((mels_gpu_span){first, end}, framing->length);
    return (mels_gpu_span){mels_max(span.first - 1, 0), mels_min(span.end, framing->covered)};
}

/* Brings the audio under a run of frames into `signal`. Where the clip repeats, that is all of it or a part that may
 * wrap round its end. */
static mels_status bring_audio(mels_cuda_workspace *workspace, mels_gpu_clip *clip, int32_t channel,
                               mels_gpu_framing *framing, mels_error *error) {
    const mels_gpu_span span = samples_of(&workspace->settings, framing);
    const int64_t length = clip->length, count = mels_clamp(span.end - span.first, 0, length);
    float *out = workspace->signal + workspace->signal_used;
    framing->audio = (mels_gpu_source){.data = out, .origin = length, .length = length, .channels = 1};
    if (count == 0)
        return MELS_OK;
    const int64_t first = count == length ? 0 : span.first % length, unwrapped = mels_min(count, length - first);
    framing->audio.origin = first;
    workspace->signal_used += count;
    MELS_TRY(mels_gpu_runs_add(workspace, clip, channel, (mels_gpu_span){first, first + unwrapped}, out, error));
    return mels_gpu_runs_add(workspace, clip, channel, (mels_gpu_span){0, count - unwrapped}, out + unwrapped, error);
}

static int64_t frames_for_signal_room(const mels_cuda_workspace *workspace) {
    const mels_settings *settings = &workspace->settings;
    const int64_t spare = workspace->sizes.signal_floats - workspace->signal_used - mels_gpu_frame_span(settings);
    return spare < 0 ? 0 : 1 + spare / settings->config.hop_length;
}

static mels_gpu_framing framing_of(const mels_config *config, const mels_gpu_clip *clip) {
    const int64_t length = config->clip_samples ? config->clip_samples : clip->length;
    const bool repeats = config->clip_fill == MELS_FILL_REPEAT && clip->length > 0 && clip->length < length;
    return (mels_gpu_framing){.covered =
                                  repeats ? length / clip->length * clip->length : mels_min(clip->length, length),
                              .length = length,
                              .seed = clip->clip.dither_seed};
}

mels_status mels_gpu_tile_add(mels_cuda_workspace *workspace, mels_gpu_clip *clip, int32_t channel,
                              mels_gpu_span frames, mels_error *error) {
    const mels_config *config = &workspace->settings.config;
    const bool in_place = clip->place == MELS_GPU_ON_DEVICE && clip->ratio.up == clip->ratio.down;
    mels_gpu_launch *tile = &workspace->framings;
    mels_gpu_framing framing = framing_of(config, clip);
    for (framing.first = frames.first; framing.first < frames.end; framing.first += framing.count) {
        if (tile->tile_rows == workspace->sizes.tile_rows)
            MELS_TRY(mels_gpu_tile_flush(workspace, error));
        if (mels_gpu_queue_full(tile) || frames_for_signal_room(workspace) == 0)
            MELS_TRY(flush_framings(workspace, error));
        const int64_t count = mels_min(frames.end - framing.first, workspace->sizes.tile_rows - tile->tile_rows);
        framing.count = (int32_t)(in_place ? count : mels_min(count, frames_for_signal_room(workspace)));
        framing.row = tile->tile_rows;
        if (in_place)
            framing.audio = mels_gpu_clip_source(workspace, clip, channel);
        else
            MELS_TRY(bring_audio(workspace, clip, channel, &framing, error));
        framing.audio.rounds = (int16_t)(config->round_to_int16 && clip->clip.flags & MELS_CLIP_DECODED);
        mels_gpu_queue_add(tile, mels_ceil_div(framing.count, MELS_GPU_ROWS))->framing = framing;
        tile->tile_rows += framing.count;
    }
    return MELS_OK;
}
