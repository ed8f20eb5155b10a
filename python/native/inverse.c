/* Inverse: the inverse STFT of a Plan's settings, for one clip at a time. */
#include "native.h"

#include "melstream_inverse.h"

typedef struct inverse {
    PyObject ob_base;
    mels_inverse *inverse;
    mels_plan_info info;
    atomic_bool busy;
} inverse;

typedef enum step { TRANSFORM, PUSH, FINISH } step;

static void inverse_dealloc(PyObject *object) {
    mels_inverse_destroy(((inverse *)object)->inverse);
    mels_py_free(object);
}

static PyObject *inverse_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords)) {
    mels_py_plan *plan;
    if (!PyArg_ParseTuple(args, "O!", mels_py_plan_type, &plan))
        return NULL;
    inverse *self = (inverse *)PyType_GenericAlloc(type, 0);
    if (!self)
        return NULL;
    self->info = plan->info;
    mels_error error = MELS_INIT(mels_error);
    if (mels_inverse_create(&plan->settings.config, NULL, 0, &self->inverse, &error) == MELS_OK)
        return (PyObject *)self;
    Py_DECREF((PyObject *)self);
    return mels_py_raise(&error);
}

static PyObject *inverse_length(PyObject *object, PyObject *args) {
    long long frames;
    if (!PyArg_ParseTuple(args, "L", &frames))
        return NULL;
    return PyLong_FromLongLong(mels_inverse_length(((inverse *)object)->inverse, frames));
}

/* Returns the samples that a stream wrote. `out` must have room for all of them. */
static PyObject *run(inverse *self, step kind, const mels_output *bins, int64_t length, PyObject *out_object) {
    Py_buffer out;
    if (!mels_py_get_floats(out_object, &out, true))
        return NULL;
    if (!mels_py_take_turn(&self->busy, "stream")) {
        PyBuffer_Release(&out);
        return NULL;
    }
    const int64_t room = out.len / out.itemsize;
    mels_error error = MELS_INIT(mels_error);
    mels_inverse_result result = MELS_INIT(mels_inverse_result);
    mels_py_call call = {0};
    mels_py_leave(&call);
    const mels_status status =
        kind == FINISH ? mels_inverse_finish(self->inverse, length, out.buf, room, &result, &error)
        : kind == PUSH ? mels_inverse_push(self->inverse, bins, bins->capacity, out.buf, room, &result, &error)
                       : mels_inverse_transform(self->inverse, bins, bins->capacity, out.buf, room, &error);
    mels_py_return(&call);
    self->busy = false;
    PyBuffer_Release(&out);
    return status == MELS_OK ? PyLong_FromLongLong(result.samples) : mels_py_raise(&error);
}

static PyObject *run_on_bins(inverse *self, step kind, PyObject *args) {
    PyObject *bins_object, *out;
    Py_buffer view;
    mels_output bins;
    if (!PyArg_ParseTuple(args, "OO", &bins_object, &out) ||
        !mels_py_get_output(bins_object, &self->info, 0, 0, &view, &bins))
        return NULL;
    PyObject *count = run(self, kind, &bins, 0, out);
    PyBuffer_Release(&view);
    return count;
}

static PyObject *inverse_transform(PyObject *self, PyObject *args) {
    return run_on_bins((inverse *)self, TRANSFORM, args);
}

static PyObject *inverse_push(PyObject *self, PyObject *args) {
    return run_on_bins((inverse *)self, PUSH, args);
}

static PyObject *inverse_finish(PyObject *self, PyObject *args) {
    long long length;
    PyObject *out;
    return PyArg_ParseTuple(args, "LO", &length, &out) ? run((inverse *)self, FINISH, NULL, length, out) : NULL;
}

static PyMethodDef methods[] = {{"length", inverse_length, METH_VARARGS, NULL},
                                {"transform", inverse_transform, METH_VARARGS, NULL},
                                {"push", inverse_push, METH_VARARGS, NULL},
                                {"finish", inverse_finish, METH_VARARGS, NULL},
                                {0}};

static PyType_Slot slots[] = {
    {Py_tp_new, inverse_new}, {Py_tp_dealloc, inverse_dealloc}, {Py_tp_methods, methods}, {0}};

PyType_Spec mels_py_inverse_spec = {"melstream._native.Inverse", sizeof(inverse), 0, Py_TPFLAGS_DEFAULT, slots};
