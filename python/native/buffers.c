/* Python's buffers and numbers as the library's samples, outputs and results. */
#include "native.h"

#include <string.h>

static bool refuse(Py_buffer *view, const char *message) {
    PyBuffer_Release(view);
    PyErr_SetString(PyExc_ValueError, message);
    return false;
}

/* NumPy marks unaligned and byte-swapped arrays with a prefix, so they fail this too. */
static bool holds(const Py_buffer *view, const char *format) {
    return view->format && strcmp(view->format, format) == 0;
}

bool mels_py_get_samples(PyObject *object, Py_buffer *view, int32_t *format) {
    if (PyObject_GetBuffer(object, view, PyBUF_RECORDS_RO) < 0)
        return false;
    int last = view->ndim - 1;
    if (last < 0 || !(holds(view, "f") || holds(view, "h")))
        return refuse(view, "samples must be an aligned array of float32 or int16");
    if (view->len > 0 && view->shape[last] > 1 && view->strides[last] != view->itemsize)
        return refuse(view, "the samples of a clip must be contiguous");
    *format = holds(view, "f") ? MELS_F32 : MELS_S16;
    return true;
}

bool mels_py_get_floats(PyObject *object, Py_buffer *view, bool writable) {
    if (PyObject_GetBuffer(object, view, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT | (writable ? PyBUF_WRITABLE : 0)) < 0)
        return false;
    return holds(view, "f") || refuse(view, "an aligned array of float32 is needed");
}

/* In floats. That of an axis with one entry or none means nothing, and NumPy leaves anything there. */
static int64_t stride_of(const Py_buffer *view, int axis) {
    Py_ssize_t bytes = view->len > 0 && view->shape[axis] > 1 ? view->strides[axis] : view->itemsize;
    return bytes / (Py_ssize_t)sizeof(float);
}

bool mels_py_get_output(PyObject *object, const mels_plan_info *plan, int leading, int32_t channels, Py_buffer *view,
                        mels_output *output) {
    if (PyObject_GetBuffer(object, view, PyBUF_RECORDS) < 0)
        return false;
    if (!holds(view, plan->floats_per_bin == 2 ? "Zf" : "f"))
        return refuse(view, "out must be an aligned array of float32, or of complex64 for complex bins");
    bool frames_last = plan->layout == MELS_LAYOUT_BINS_FRAMES;
    int frame_axis = view->ndim - (frames_last ? 1 : 2);
    int bin_axis = view->ndim - (frames_last ? 2 : 1);
    if (view->ndim != leading + (channels > 0) + 2 || view->shape[bin_axis] != plan->bins ||
        (channels > 0 && view->shape[leading] != channels))
        return refuse(view, "out does not have the shape of the features");
    for (int axis = 0; axis < view->ndim; axis++)
        if (stride_of(view, axis) <= 0)
            return refuse(view, "out must not be reversed or broadcast along any axis");

    *output = MELS_INIT(mels_output);
    output->data = view->buf;
    output->capacity = view->shape[frame_axis];
    output->frame_stride = stride_of(view, frame_axis);
    output->bin_stride = stride_of(view, bin_axis);
    output->channel_stride = channels > 0 ? stride_of(view, leading) : 0;
    return true;
}

void *mels_py_clip_at(const Py_buffer *view, int leading, Py_ssize_t index) {
    char *start = view->buf;
    for (int axis = leading - 1; axis >= 0 && view->len > 0; axis--) {
        start += index % view->shape[axis] * view->strides[axis];
        index /= view->shape[axis];
    }
    return start;
}

int mels_py_to_seed(PyObject *object, void *clip) {
    if (object == Py_None)
        return 1;
    ((mels_clip *)clip)->flags |= MELS_CLIP_SEED;
    ((mels_clip *)clip)->dither_seed = PyLong_AsUnsignedLongLong(object);
    return !PyErr_Occurred();
}

PyObject *mels_py_outcome(const mels_result *result) {
    return Py_BuildValue("(LLI)", (long long)result->frames, (long long)result->real_frames, result->warnings);
}
