/* Plan.transform: an array of clips of one length, without the GIL. */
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
    if (!PyArg_ParseTuple(args, "OOiO&", &samples_object, &out_object, &clip.sample_rate, mels_py_to_seed, &clip))
        return NULL;

    Py_buffer samples, out;
    mels_output output;
    if (!mels_py_get_samples(samples_object, &samples, &clip.format))
        return NULL;
    PyObject *outcome = NULL;
    if (mels_py_get_output(out_object, &plan->info, samples.ndim - 1, 0, &out, &output)) {
        const int64_t length = samples.shape[samples.ndim - 1];
        outcome = transform_clips(plan, &(clips){&clip, &samples, &out, output, length});
        PyBuffer_Release(&out);
    }
    PyBuffer_Release(&samples);
    return outcome;
}
