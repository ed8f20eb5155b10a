/* Plan.transform and Plan.transform_source: whole clips, without the GIL. */
#include "native.h"

/* Clips go to the engine in groups: enough to fill a GPU's tiles, and few enough that Ctrl-C is soon noticed. */
enum { GROUP_CLIPS = 64, GROUP_SAMPLES = 1 << 24 };

/* Clips of one length along the leading axes of `samples`. `output` describes the first one's part of `out`. */
typedef struct clips {
    const mels_clip *clip;
    const Py_buffer *samples, *out;
    mels_output output;
    int64_t length;
} clips;

static mels_status transform_group(mels_engine *engine, const clips *all, Py_ssize_t first, Py_ssize_t count,
                                   mels_result *result, mels_error *error) {
    const int leading = all->samples->ndim - 1;
    mels_cuda_item items[GROUP_CLIPS];
    mels_output outputs[GROUP_CLIPS];
    for (Py_ssize_t i = 0; i < count; i++) {
        outputs[i] = all->output;
        outputs[i].data = mels_py_clip_at(all->out, leading, first + i);
        items[i] = (mels_cuda_item){.size = sizeof *items,
                                    .clip = all->clip,
                                    .samples = mels_py_clip_at(all->samples, leading, first + i),
                                    .count = all->length,
                                    .output = &outputs[i],
                                    .result = result};
    }
    return mels_engine_transform(engine, items, (size_t)count, error);
}

/* The clips have one length, so the last result speaks for them all. */
static PyObject *transform_clips(mels_py_plan *plan, const clips *all) {
    Py_ssize_t number = 1;
    for (int axis = 0; axis < all->samples->ndim - 1; axis++) {
        if (all->samples->shape[axis] != all->out->shape[axis])
            return PyErr_Format(PyExc_ValueError, "out does not have the leading axes of the samples");
        number *= all->samples->shape[axis];
    }
    mels_engine *engine = mels_py_borrow(plan);
    if (!engine)
        return NULL;
    const Py_ssize_t group = Py_MIN(GROUP_CLIPS, 1 + GROUP_SAMPLES / (all->length + 1));
    mels_error error = MELS_INIT(mels_error);
    mels_result result = MELS_INIT(mels_result);
    mels_status status = MELS_OK;
    mels_py_call call = {0};
    mels_py_leave(&call);
    for (Py_ssize_t i = 0; i < number && status == MELS_OK; i += group)
        status = i > 0 && mels_py_poll(&call)
                     ? MELS_ERR_CANCELLED
                     : transform_group(engine, all, i, Py_MIN(group, number - i), &result, &error);
    mels_py_return(&call);
    mels_py_give_back(plan, engine);
    return status == MELS_OK ? mels_py_outcome(&result) : mels_py_raise(&error);
}

PyObject *mels_py_transform(PyObject *self, PyObject *args) {
    mels_py_plan *plan = (mels_py_plan *)self;
    mels_clip clip = MELS_INIT(mels_clip);
    PyObject *samples_object, *out_object;
    int cut;
    if (!PyArg_ParseTuple(args, "OOiiO&p", &samples_object, &out_object, &clip.sample_rate, &clip.channels,
                          mels_py_to_seed, &clip, &cut))
        return NULL;
    clip.flags |= cut ? MELS_CLIP_CUT_TO_FIT : 0;

    Py_buffer samples, out;
    mels_output output;
    if (!mels_py_get_samples(samples_object, &samples, &clip.format))
        return NULL;
    PyObject *outcome = NULL;
    if (mels_py_get_output(out_object, &plan->info, samples.ndim - 1, mels_py_channel_axis(plan, clip.channels), &out,
                           &output)) {
        const int64_t length = samples.shape[samples.ndim - 1] / Py_MAX(clip.channels, 1);
        outcome = transform_clips(plan, &(clips){&clip, &samples, &out, output, length});
        PyBuffer_Release(&out);
    }
    PyBuffer_Release(&samples);
    return outcome;
}

typedef struct drain_target {
    mels_py_call *call;
    PyObject *callable;
} drain_target;

static int drain(void *user, int64_t frames) {
    drain_target *target = user;
    mels_py_return(target->call);
    PyObject *answer = PyErr_Occurred() ? NULL : PyObject_CallFunction(target->callable, "L", (long long)frames);
    int failed = answer == NULL;
    Py_XDECREF(answer);
    mels_py_leave(target->call);
    return failed;
}

static PyObject *transform_all(mels_py_plan *plan, const mels_clip *clip, mels_py_source *source,
                               const mels_output *output) {
    mels_engine *engine = mels_py_borrow(plan);
    if (!engine)
        return NULL;
    mels_error error = MELS_INIT(mels_error);
    mels_result result = MELS_INIT(mels_result);
    mels_py_leave(&source->call);
    mels_status status = mels_engine_transform_source(engine, clip, source->source, output, &result, &error);
    mels_py_return(&source->call);
    mels_py_give_back(plan, engine);
    return status == MELS_OK && !PyErr_Occurred() ? mels_py_outcome(&result) : mels_py_raise_of_file(error);
}

PyObject *mels_py_transform_source(PyObject *self, PyObject *args) {
    mels_py_plan *plan = (mels_py_plan *)self;
    mels_clip clip = MELS_INIT(mels_clip);
    mels_py_source *source;
    PyObject *out_object, *drain_object;
    long long first_frame, frame_count;
    int cut;
    if (!PyArg_ParseTuple(args, "O!OOLLO&p", mels_py_source_type, &source, &out_object, &drain_object, &first_frame,
                          &frame_count, mels_py_to_seed, &clip, &cut) ||
        !mels_py_source_claim(source))
        return NULL;
    clip.flags |= cut ? MELS_CLIP_CUT_TO_FIT : 0;
    clip.flags |= source->is_samples ? MELS_CLIP_UNROUNDED : 0;
    clip.first_frame = first_frame;
    clip.frame_count = frame_count;

    mels_source_info info = MELS_INIT(mels_source_info);
    mels_source_describe(source->source, &info);
    Py_buffer out;
    mels_output output;
    if (!mels_py_get_output(out_object, &plan->info, 0, mels_py_channel_axis(plan, info.channels), &out, &output))
        return mels_py_source_done(source, NULL);
    drain_target target = {&source->call, drain_object};
    output.drain = drain_object == Py_None ? NULL : drain;
    output.user = &target;
    PyObject *outcome = transform_all(plan, &clip, source, &output);
    PyBuffer_Release(&out);
    return mels_py_source_done(source, outcome);
}
