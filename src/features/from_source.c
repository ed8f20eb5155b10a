/* A whole clip from a source. A source is read once, so clip-wide steps keep its intermediate frames: in the workspace,
 * and in a temporary file once they outgrow it. `level` keeps its samples in the same way. */
#include "base/bounds.h"
#include "base/error.h"
#include "clip/clip.h"
#include "decode/source.h"
#include "features/spool.h"
#include "features/whole.h"
#include "os/tempfile.h"

typedef struct job {
    mels_whole whole;
    mels_source *source;
    bool named;       /* the error came from the source, and so bears its name */
    mels_view held;   /* frame by frame, each with all its channels */
    int file;         /* or -1 */
    int64_t spilled;  /* frames in the file */
    mels_spool spool; /* read in place of the source, once the level has been measured */
} job;

static mels_status from_source(job *work, mels_status status) {
    work->named = status != MELS_OK;
    return status;
}

static int64_t held_bytes(const job *work, int64_t frames) {
    return frames * work->held.frame_stride * (int64_t)sizeof(float);
}

static mels_status spill(job *work, mels_error *error) {
    if (work->file < 0)
        MELS_TRY(mels_temp_open(mels_source_temp_dir(work->source), &work->file, error));
    MELS_TRY(mels_temp_write(work->file, held_bytes(work, work->spilled), work->held.data,
                             (size_t)held_bytes(work, work->held.position), error));
    work->spilled += work->held.position;
    work->held.position = 0;
    return MELS_OK;
}

/* Takes samples, or the end of them for NULL, through the first pass. */
static mels_status take(job *work, mels_samples *input, mels_error *error) {
    mels_workspace *workspace = work->whole.workspace;
    if (!mels_passes_measuring(workspace))
        return input ? mels_whole_feed(&work->whole, *input, error) : mels_whole_finish(&work->whole, error);
    for (;;) {
        MELS_TRY(input ? mels_passes_feed(workspace, input, MELS_FEED_CLIP, &work->held, error)
                       : mels_whole_finish_held(&work->whole, &work->held, error));
        if (input ? input->count == 0 : workspace->complete)
            return MELS_OK;
        MELS_TRY(spill(work, error));
    }
}

/* Whether more audio could change neither the frames nor the warnings. */
static bool settled(const job *work) {
    const mels_workspace *workspace = work->whole.workspace;
    if (!workspace->complete)
        return false;
    const mels_extent extent = mels_passes_extent(workspace);
    return mels_clip_settled(&workspace->clip, &extent, workspace->end_frame);
}

static int64_t sample_bytes(const mels_clip *clip) {
    return clip->channels * (int64_t)(clip->format == MELS_S16 ? sizeof(int16_t) : sizeof(float));
}

/* The next samples, in workspace->decoded. */
static mels_status read_block(job *work, mels_samples *input, mels_error *error) {
    mels_workspace *workspace = work->whole.workspace;
    const mels_clip *clip = &workspace->clip;
    const int64_t capacity = MELS_DECODED_FLOATS / clip->channels;
    *input = (mels_samples){workspace->decoded, 0, clip->channels, clip->format};
    if (!work->spool.memory || workspace->leveling)
        return from_source(
            work, mels_source_read_clip(work->source, clip, workspace->decoded, capacity, &input->count, error));
    MELS_TRY(from_source(work, mels_source_poll(work->source, error)));
    input->count = mels_min(capacity, (work->spool.written - work->spool.read) / sample_bytes(clip));
    return mels_spool_read(&work->spool, workspace->decoded, input->count * sample_bytes(clip), error);
}

static mels_status measure_level(job *work, mels_error *error) {
    mels_workspace *workspace = work->whole.workspace;
    work->spool = (mels_spool){workspace->spooled, MELS_SPOOL_BYTES, mels_source_temp_dir(work->source), -1, 0, 0};
    for (bool more = true; more;) {
        mels_samples input;
        MELS_TRY(read_block(work, &input, error));
        more = input.count > 0;
        MELS_TRY(mels_spool_write(&work->spool, input.data, input.count * sample_bytes(&workspace->clip), error));
        MELS_TRY(mels_passes_feed(workspace, &input, MELS_FEED_CLIP, NULL, error));
        more = more && !(workspace->complete && mels_passes_extent(workspace).cut);
    }
    return mels_passes_close_level(work->whole.workspace, error);
}

static mels_status read_all(job *work, mels_error *error) {
    mels_samples input;
    do {
        MELS_TRY(read_block(work, &input, error));
        mels_samples rest = input;
        MELS_TRY(take(work, &rest, error));
    } while (input.count > 0 && !settled(work));
    return take(work, NULL, error);
}

static mels_status refine_spilled(job *work, mels_error *error) {
    for (int64_t first = 0; first < work->spilled; first += work->held.capacity) {
        mels_view block = work->held;
        block.capacity = mels_min(block.capacity, work->spilled - first);
        MELS_TRY(from_source(work, mels_source_poll(work->source, error)));
        MELS_TRY(mels_temp_read(work->file, held_bytes(work, first), block.data,
                                (size_t)held_bytes(work, block.capacity), error));
        MELS_TRY(mels_whole_refine(&work->whole, &block, error));
    }
    return MELS_OK;
}

static mels_status run(job *work, mels_result *result, mels_error *error) {
    mels_workspace *workspace = work->whole.workspace;
    const int64_t width = workspace->plan->settings.intermediate, frame = width * workspace->channels;
    work->held = (mels_view){workspace->held, workspace->held_floats / frame, frame, 1, width, 0};
    if (workspace->leveling)
        MELS_TRY(measure_level(work, error));
    MELS_TRY(read_all(work, error));
    if (work->spilled > 0)
        MELS_TRY(spill(work, error));
    while (mels_passes_measuring(workspace)) {
        mels_view unspilled = work->held;
        unspilled.capacity = unspilled.position;
        unspilled.position = 0;
        mels_passes_next(workspace);
        MELS_TRY(refine_spilled(work, error));
        MELS_TRY(mels_whole_refine(&work->whole, &unspilled, error));
        MELS_TRY(mels_whole_refine(&work->whole, NULL, error));
    }
    mels_source_info info = MELS_INIT(mels_source_info);
    mels_source_describe(work->source, &info);
    return mels_whole_close(&work->whole, info.warnings, result, error);
}

/* Only a fresh source at its own rate can skip ahead. A skip past the end also hides where that was, which the frames
 * of some options depend on. */
static bool can_skip(const mels_config *config, const mels_source_info *info) {
    const bool end_matters =
        config->extend_after || config->extend_least || config->extend_multiple || config->frames_multiple;
    return info->position == 0 && info->sample_rate == info->input_rate && !end_matters;
}

mels_status mels_transform_source(mels_workspace *workspace, const mels_clip *clip, mels_source *source,
                                  const mels_output *output, mels_result *result, mels_error *error) {
    if (!workspace || !source)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "the %s is NULL", workspace ? "source" : "workspace");
    mels_clip ours;
    mels_source_info info = MELS_INIT(mels_source_info);
    mels_source_describe(source, &info);
    MELS_TRY(mels_clip_of_source(clip, &info, &ours, error));
    if (mels_mixes_as_ffmpeg(&workspace->plan->settings.config))
        mels_source_mix_clip(source, &ours);
    job work = {.source = source, .file = -1, .spool.file = -1};
    mels_status status = mels_whole_open(&work.whole, workspace, &ours, output, error);
    if (status == MELS_OK && workspace->skipped > 0 && can_skip(&workspace->plan->settings.config, &info)) {
        status = from_source(&work, mels_source_select(source, workspace->skipped, -1, error));
        workspace->taken = workspace->skipped;
    }
    if (status == MELS_OK)
        status = run(&work, result, error);
    mels_temp_close(work.file);
    mels_temp_close(work.spool.file);
    if (status != MELS_OK && !work.named)
        mels_error_prefix(error, info.name);
    return status;
}
