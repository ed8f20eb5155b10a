/* Source.cut, take and next_chunk. After `cut`, a Source stands for one clip of its recording after another, so that
 * the recording's callbacks find the same object whichever clip is being read. */
#include "native.h"

void mels_py_close_cuts(mels_py_source *self) {
    if (self->source == self->recording)
        self->source = NULL;
    mels_source_close(self->source);
    mels_cuts_close(self->cuts);
    mels_source_close(self->recording);
    self->source = self->recording = NULL;
    self->cuts = NULL;
}

PyObject *mels_py_cut(PyObject *object, PyObject *args) {
    mels_py_source *self = (mels_py_source *)object;
    mels_cuts_spec spec = MELS_INIT(mels_cuts_spec);
    mels_error error = MELS_INIT(mels_error);
    if (!PyArg_ParseTuple(args, "dddd", &spec.speed, &spec.overlap, &spec.chunk, &spec.chunk_step) ||
        !mels_py_source_claim(self))
        return NULL;
    if (self->cuts)
        return mels_py_source_done(self, PyErr_Format(PyExc_RuntimeError, "the source is being cut already"));
    spec.recording = self->source;
    if (mels_cuts_open(&spec, &self->cuts, &error) != MELS_OK)
        return mels_py_source_done(self, mels_py_raise(&error));
    self->recording = self->source;
    return mels_py_source_done(self, Py_NewRef(Py_None));
}

/* Claims the source, and closes the clip that it stood for. */
static bool leave_clip(mels_py_source *self) {
    if (!mels_py_source_claim(self))
        return false;
    if (self->cuts && self->source != self->recording) {
        mels_source_close(self->source);
        self->source = self->recording;
    }
    return true;
}

PyObject *mels_py_take(PyObject *object, PyObject *args) {
    mels_py_source *self = (mels_py_source *)object;
    mels_error error = MELS_INIT(mels_error);
    mels_source *clip = NULL;
    double offset, duration;
    if (!PyArg_ParseTuple(args, "dd", &offset, &duration) || !leave_clip(self))
        return NULL;
    if (mels_cuts_take(self->cuts, offset, duration, &clip, &error) != MELS_OK)
        return mels_py_source_done(self, mels_py_raise(&error));
    self->source = clip;
    return mels_py_source_done(self, Py_NewRef(Py_None));
}

PyObject *mels_py_next_chunk(PyObject *object, PyObject *Py_UNUSED(args)) {
    mels_py_source *self = (mels_py_source *)object;
    mels_error error = MELS_INIT(mels_error);
    mels_source *clip = NULL;
    double offset = 0;
    if (!leave_clip(self))
        return NULL;
    mels_py_leave(&self->call);
    const mels_status status = mels_cuts_next_chunk(self->cuts, &offset, &clip, &error);
    mels_py_return(&self->call);
    self->source = clip ? clip : self->source;
    if (status != MELS_OK || PyErr_Occurred())
        return mels_py_source_done(self, mels_py_raise_of_file(error));
    return mels_py_source_done(self, clip ? PyFloat_FromDouble(offset) : Py_NewRef(Py_None));
}
