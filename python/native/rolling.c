/* Rolling: the library's rolling window. */
#include "native.h"

#include "melstream_rolling.h"

typedef struct rolling {
    PyObject ob_base;
    mels_py_plan *plan;
    mels_rolling *window;
    int32_t channels;
    atomic_bool busy;
} rolling;

static void rolling_dealloc(PyObject *object) {
    rolling *self = (rolling *)object;
    mels_rolling_destroy(self->window);
    Py_XDECREF((PyObject *)self->plan);
    mels_py_free(object);
}

static PyObject *rolling_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords)) {
    PyObject *plan;
    double seconds;
    mels_clip clip = MELS_INIT(mels_clip);
    if (!PyArg_ParseTuple(args, "O!diiIO&", mels_py_plan_type, &plan, &seconds, &clip.sample_rate, &clip.channels,
                          &clip.flags, mels_py_to_seed, &clip))
        return NULL;
    rolling *self = (rolling *)PyType_GenericAlloc(type, 0);
    if (!self)
        return NULL;
    self->plan = (mels_py_plan *)Py_NewRef(plan);
    self->channels = clip.channels > 0 ? clip.channels : 1;
    mels_error error = MELS_INIT(mels_error);
    mels_py_call call = {0};
    mels_py_leave(&call);
    const mels_status status = mels_rolling_create(self->plan->plan, &clip, seconds, &self->window, &error);
    mels_py_return(&call);
    if (status == MELS_OK)
        return (PyObject *)self;
    Py_DECREF((PyObject *)self);
    return mels_py_raise(&error);
}

static bool take(rolling *self) {
    return mels_py_take_turn(&self->busy, "rolling window");
}

static PyObject *give_back(rolling *self, mels_status status, const mels_error *error) {
    self->busy = false;
    return status == MELS_OK ? Py_NewRef(Py_None) : mels_py_raise(error);
}

static PyObject *rolling_push(PyObject *object, PyObject *samples_object) {
    rolling *self = (rolling *)object;
    Py_buffer samples;
    int32_t format;
    if (!mels_py_get_samples(samples_object, &samples, &format))
        return NULL;
    PyObject *outcome = NULL;
    if (samples.ndim != 1) {
        PyErr_SetString(PyExc_ValueError, "samples must be interleaved along one axis");
    } else if (take(self)) {
        mels_error error = MELS_INIT(mels_error);
        mels_py_call call = {0};
        mels_py_leave(&call);
        const mels_status status =
            mels_rolling_push(self->window, format, samples.buf, samples.shape[0] / self->channels, &error);
        mels_py_return(&call);
        outcome = give_back(self, status, &error);
    }
    PyBuffer_Release(&samples);
    return outcome;
}

static PyObject *rolling_features(PyObject *object, PyObject *out_object) {
    rolling *self = (rolling *)object;
    Py_buffer out;
    mels_output output;
    if (!mels_py_get_output(out_object, &self->plan->info, 0, mels_py_channel_axis(self->plan, self->channels), &out,
                            &output))
        return NULL;
    PyObject *outcome = NULL;
    if (take(self)) {
        mels_error error = MELS_INIT(mels_error);
        mels_py_call call = {0};
        mels_py_leave(&call);
        const mels_status status = mels_rolling_features(self->window, &output, NULL, &error);
        mels_py_return(&call);
        outcome = give_back(self, status, &error);
    }
    PyBuffer_Release(&out);
    return outcome;
}

static PyObject *rolling_drop(PyObject *object, PyObject *args) {
    rolling *self = (rolling *)object;
    double seconds;
    if (!PyArg_ParseTuple(args, "d", &seconds) || !take(self))
        return NULL;
    mels_error error = MELS_INIT(mels_error);
    return give_back(self, mels_rolling_drop(self->window, seconds, &error), &error);
}

static PyObject *rolling_describe(PyObject *object, PyObject *Py_UNUSED(args)) {
    rolling *self = (rolling *)object;
    mels_rolling_info info = MELS_INIT(mels_rolling_info);
    if (!take(self))
        return NULL;
    mels_rolling_describe(self->window, &info);
    self->busy = false;
    return Py_BuildValue("(ddLLK)", info.start, info.end, (long long)info.frames, (long long)info.real_frames,
                         (unsigned long long)info.memory_bytes);
}

static PyMethodDef methods[] = {{"describe", rolling_describe, METH_NOARGS, NULL},
                                {"drop", rolling_drop, METH_VARARGS, NULL},
                                {"features", rolling_features, METH_O, NULL},
                                {"push", rolling_push, METH_O, NULL},
                                {0}};

static PyType_Slot slots[] = {
    {Py_tp_new, rolling_new}, {Py_tp_dealloc, rolling_dealloc}, {Py_tp_methods, methods}, {0}};

PyType_Spec mels_py_rolling_spec = {"melstream._native.Rolling", sizeof(rolling), 0, Py_TPFLAGS_DEFAULT, slots};
