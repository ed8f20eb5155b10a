/* Samples as the bytes of an audio file. */
#include "native.h"

#include "melstream_encode.h"

#include <string.h>

/* From (channels, samples), contiguous in either order. */
static bool describe_samples(const Py_buffer *view, mels_encode_spec *spec) {
    const char *type = view->format ? view->format : "";
    if (view->ndim != 2 || view->shape[0] < 1 || view->shape[0] > INT32_MAX || strlen(type) != 1 ||
        !strchr("fhd", *type)) {
        PyErr_SetString(PyExc_ValueError, "samples must be an aligned (channels, samples) array of floats or int16");
        return false;
    }
    spec->samples = view->buf;
    spec->channels = (int32_t)view->shape[0];
    spec->count = view->shape[1];
    spec->channel_stride = PyBuffer_IsContiguous(view, 'C') ? view->shape[1] : 0;
    spec->format = *type == 'f' ? MELS_F32 : *type == 'h' ? MELS_S16 : MELS_ENCODE_FROM_F64;
    return true;
}

static PyObject *encoded(const mels_encode_spec *spec) {
    mels_error error = MELS_INIT(mels_error);
    size_t bytes = 0;
    if (mels_encode(spec, NULL, 0, &bytes, &error) != MELS_OK)
        return mels_py_raise(&error);
    PyObject *file = PyByteArray_FromStringAndSize(NULL, 0);
    if (!file || PyByteArray_Resize(file, (Py_ssize_t)bytes) < 0) {
        Py_XDECREF(file);
        return NULL;
    }
    char *room = PyByteArray_AsString(file);
    PyThreadState *thread = PyEval_SaveThread();
    const mels_status status = mels_encode(spec, room, bytes, &bytes, &error);
    PyEval_RestoreThread(thread);
    if (status == MELS_OK && PyByteArray_Resize(file, (Py_ssize_t)bytes) == 0)
        return file;
    Py_DECREF(file);
    return mels_py_raise(&error);
}

PyObject *mels_py_encode(PyObject *Py_UNUSED(module), PyObject *args) {
    mels_encode_spec spec = MELS_INIT(mels_encode_spec);
    PyObject *samples;
    int effort;
    Py_buffer view;
    if (!PyArg_ParseTuple(args, "Oiiiii", &samples, &spec.sample_rate, &spec.container, &spec.store, &spec.bits,
                          &effort) ||
        PyObject_GetBuffer(samples, &view, PyBUF_ANY_CONTIGUOUS | PyBUF_FORMAT) < 0)
        return NULL;
    spec.effort = effort;
    PyObject *file = describe_samples(&view, &spec) ? encoded(&spec) : NULL;
    PyBuffer_Release(&view);
    return file;
}
