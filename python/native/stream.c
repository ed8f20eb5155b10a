/* Stream: an engine borrowed from a Plan for one live clip. */
#include "native.h"

typedef struct stream {
    PyObject ob_base;
    mels_py_plan *plan;
    mels_engine *engine;
    int32_t channels;
    int32_t format;
    atomic_bool busy;
} stream;

static void stream_dealloc(PyObject *object) {
    stream *self = (stream *)object;
    if (self->engine)
        mels_py_give_back(self->plan, self->engine);
    Py_XDECREF((PyObject *)self->plan);
    mels_py_free(object);
}

static bool start(stream *self, const mels_clip *clip) {
    self->engine = mels_py_borrow(self->plan);
    if (!self->engine)
        return false;
    mels_error error = MELS_INIT(mels_error);
    mels_py_call call = {0};
    mels_py_leave(&call);
    mels_status status = mels_reset(mels_engine_workspace(self->engine), clip, &error);
    mels_py_return(&call);
    if (status != MELS_OK)
        mels_py_raise(&error);
    return status == MELS_OK;
}

static PyObject *stream_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords)) {
    PyObject *plan;
    int int16;
    mels_clip clip = MELS_INIT(mels_clip);
    if (!PyArg_ParseTuple(args, "O!iipIO&", mels_py_plan_type, &plan, &clip.sample_rate, &clip.channels, &int16,
                          &clip.flags, mels_py_to_seed, &clip))
        return NULL;
    clip.format = int16 ? MELS_S16 : MELS_F32;
    stream *self = (stream *)PyType_GenericAlloc(type, 0);
    if (!self)
        return NULL;
    self->plan = (mels_py_plan *)Py_NewRef(plan);
    self->channels = clip.channels > 0 ? clip.channels : 1;
    self->format = clip.format;
    if (start(self, &clip))
        return (PyObject *)self;
    Py_DECREF((PyObject *)self);
    return NULL;
}

/* Pushes `count` samples, or finishes if there are none to point to. `out` must have room for every frame. */
static PyObject *step(stream *self, const void *samples, int64_t count, PyObject *out_object) {
    Py_buffer out;
    mels_output output;
    if (!mels_py_get_output(out_object, &self->plan->info, 0, mels_py_channel_axis(self->plan, self->channels), &out,
                            &output))
        return NULL;
    if (!mels_py_take_turn(&self->busy, "stream")) {
        PyBuffer_Release(&out);
        return NULL;
    }
    mels_error error = MELS_INIT(mels_error);
    mels_result result = MELS_INIT(mels_result);
    mels_py_call call = {0};
    mels_py_leave(&call);
    mels_status status = samples
                             ? mels_push(mels_engine_workspace(self->engine), samples, count, &output, &result, &error)
                             : mels_finish(mels_engine_workspace(self->engine), &output, &result, &error);
    mels_py_return(&call);
    self->busy = false;
    PyBuffer_Release(&out);
    if (status == MELS_ERR_STATE)
        return PyErr_Format(PyExc_RuntimeError,
                            "this stream ended when its features overflowed; Extractor.stream starts another");
    if (status != MELS_OK)
        return mels_py_raise(&error);
    if (samples ? result.used < count : !result.done)
        return PyErr_Format(PyExc_RuntimeError, "the stream made more frames than there is room for");
    return mels_py_outcome(&result);
}

static PyObject *stream_push(PyObject *object, PyObject *args) {
    stream *self = (stream *)object;
    PyObject *samples_object, *out;
    Py_buffer samples;
    int32_t format;
    if (!PyArg_ParseTuple(args, "OO", &samples_object, &out) || !mels_py_get_samples(samples_object, &samples, &format))
        return NULL;
    PyObject *outcome =
        samples.ndim == 1 && format == self->format
            ? step(self, samples.buf, samples.shape[0] / self->channels, out)
            : PyErr_Format(PyExc_TypeError,
                           "a stream takes float or int16 samples throughout: this chunk differs from its first");
    PyBuffer_Release(&samples);
    return outcome;
}

static PyObject *stream_finish(PyObject *self, PyObject *out) {
    return step((stream *)self, NULL, 0, out);
}

static PyMethodDef methods[] = {
    {"push", stream_push, METH_VARARGS, NULL}, {"finish", stream_finish, METH_O, NULL}, {0}};

static PyType_Slot slots[] = {{Py_tp_new, stream_new}, {Py_tp_dealloc, stream_dealloc}, {Py_tp_methods, methods}, {0}};

PyType_Spec mels_py_stream_spec = {"melstream._native.Stream", sizeof(stream), 0, Py_TPFLAGS_DEFAULT, slots};
