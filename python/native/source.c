/* Source: a mels_source over a path, a buffer or a file object. */
#include "native.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

PyTypeObject *mels_py_source_type;

static bool claim(mels_py_source *self) {
    const bool was_busy = atomic_exchange(&self->busy, true);
    if (was_busy)
        PyErr_SetString(PyExc_RuntimeError, "the source is in use");
    return !was_busy;
}

PyObject *mels_py_source_done(mels_py_source *source, PyObject *outcome) {
    source->busy = false;
    return outcome;
}

bool mels_py_source_claim(mels_py_source *source) {
    if (!claim(source))
        return false;
    if (source->source)
        return true;
    mels_py_source_done(source, PyErr_Format(PyExc_RuntimeError, "the source is closed"));
    return false;
}

/* The library's callbacks. They come without the GIL, and leave a Python exception for mels_py_raise to find. */

static int poll_source(void *user) {
    return mels_py_poll(&((mels_py_source *)user)->call);
}

static int64_t leave_again(mels_py_source *self, PyObject *answer, int64_t outcome) {
    Py_XDECREF(answer);
    outcome = PyErr_Occurred() ? -1 : outcome;
    mels_py_leave(&self->call);
    errno = EIO;
    return outcome;
}

static int64_t read_object(void *user, void *buffer, size_t bytes) {
    mels_py_source *self = user;
    mels_py_return(&self->call);
    PyObject *answer = PyErr_Occurred() ? NULL : PyObject_CallMethod(self->reader, "read", "n", (Py_ssize_t)bytes);
    char *data = NULL;
    Py_ssize_t count = 0;
    if (answer && PyBytes_AsStringAndSize(answer, &data, &count) == 0) {
        if ((size_t)count <= bytes)
            memcpy(buffer, data, (size_t)count);
        else
            PyErr_SetString(PyExc_OSError, "the file object gave more bytes than were asked for");
    }
    return leave_again(self, answer, count);
}

static int64_t seek_object(void *user, int64_t offset, int whence) {
    mels_py_source *self = user;
    mels_py_return(&self->call);
    PyObject *answer =
        PyErr_Occurred() ? NULL : PyObject_CallMethod(self->reader, "seek", "Li", (long long)offset, whence);
    return leave_again(self, answer, answer ? PyLong_AsLongLong(answer) : -1);
}

static bool open_source(mels_py_source *self, mels_source_spec *spec, PyObject *content, PyObject *stop) {
    if (spec->from == MELS_FROM_MEMORY) {
        if (PyObject_GetBuffer(content, &self->content, PyBUF_SIMPLE) < 0)
            return false;
        spec->data = self->content.buf;
        spec->bytes = (size_t)self->content.len;
    } else if (spec->from == MELS_FROM_CALLBACKS) {
        self->reader = Py_NewRef(content);
        spec->read = read_object;
    }
    self->is_samples = spec->raw != MELS_RAW_NONE;
    self->call.stop = stop == Py_None ? NULL : Py_NewRef(stop);
    spec->cancelled = poll_source;
    spec->user = self;

    mels_error error = MELS_INIT(mels_error);
    mels_py_leave(&self->call);
    mels_status status = mels_source_open(spec, &self->source, &error);
    mels_py_return(&self->call);
    if (status != MELS_OK)
        mels_py_raise(&error);
    return !PyErr_Occurred();
}

static PyObject *source_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords)) {
    mels_source_spec spec = MELS_INIT(mels_source_spec);
    PyObject *content, *stop;
    const char *path, *temp_dir;
    int seekable, keep_damaged, use_ffmpeg;
    if (!PyArg_ParseTuple(args, "(iyOpiii)ppypiiOi", &spec.from, &path, &content, &seekable, &spec.raw, &spec.raw_rate,
                          &spec.raw_channels, &keep_damaged, &use_ffmpeg, &temp_dir, &spec.mono, &spec.sample_rate,
                          &spec.resampler, &stop, &spec.track))
        return NULL;
    spec.path = path;
    spec.name = *path ? path : NULL;
    spec.seek = seekable ? seek_object : NULL;
    spec.temp_dir = *temp_dir ? temp_dir : NULL;
    spec.on_damage = keep_damaged ? MELS_DAMAGE_KEEP : MELS_DAMAGE_ERROR;
    spec.no_ffmpeg = !use_ffmpeg;
    spec.has_track = spec.track >= 0;

    PyObject *self = PyType_GenericAlloc(type, 0);
    if (self && !open_source((mels_py_source *)self, &spec, content, stop))
        Py_CLEAR(self);
    return self;
}

static void release(mels_py_source *self) {
    mels_py_close_cuts(self);
    PyBuffer_Release(&self->content);
    Py_CLEAR(self->call.stop);
    Py_CLEAR(self->reader);
}

static void source_dealloc(PyObject *self) {
    release((mels_py_source *)self);
    mels_py_free(self);
}

static PyObject *source_enter(PyObject *self, PyObject *Py_UNUSED(args)) {
    return Py_NewRef(self);
}

static PyObject *source_exit(PyObject *object, PyObject *Py_UNUSED(args)) {
    mels_py_source *self = (mels_py_source *)object;
    if (!claim(self))
        return NULL;
    release(self);
    return mels_py_source_done(self, Py_NewRef(Py_None));
}

/* The strings in `info` are the source's, so it stays claimed. */
static bool claim_and_describe(mels_py_source *self, mels_source_info *info) {
    if (!mels_py_source_claim(self))
        return false;
    *info = MELS_INIT(mels_source_info);
    mels_source_describe(self->source, info);
    return true;
}

static PyObject *source_describe(PyObject *object, PyObject *Py_UNUSED(args)) {
    mels_py_source *self = (mels_py_source *)object;
    mels_source_info info;
    if (!claim_and_describe(self, &info))
        return NULL;
    return mels_py_source_done(self, Py_BuildValue("(iiL)", info.sample_rate, info.channels, (long long)info.length));
}

static PyObject *source_codec(PyObject *object, PyObject *Py_UNUSED(args)) {
    mels_py_source *self = (mels_py_source *)object;
    mels_source_info info;
    return claim_and_describe(self, &info) ? mels_py_source_done(self, mels_py_text(info.codec)) : NULL;
}

/* The text of MELS_WARN_DAMAGED or MELS_WARN_DOUBT, or None. */
static PyObject *warning_text(PyObject *object, uint32_t warning) {
    mels_py_source *self = (mels_py_source *)object;
    mels_source_info info;
    if (!claim_and_describe(self, &info))
        return NULL;
    if (!(info.warnings & warning))
        return mels_py_source_done(self, Py_NewRef(Py_None));
    char message[MELS_MESSAGE_BYTES];
    snprintf(message, sizeof message, "%s: %s", info.name, warning == MELS_WARN_DOUBT ? info.doubt : info.damage);
    return mels_py_source_done(self, mels_py_text(message));
}

static PyObject *source_damage(PyObject *object, PyObject *Py_UNUSED(args)) {
    return warning_text(object, MELS_WARN_DAMAGED);
}

static PyObject *source_doubt(PyObject *object, PyObject *Py_UNUSED(args)) {
    return warning_text(object, MELS_WARN_DOUBT);
}

static PyObject *source_tracks(PyObject *object, PyObject *Py_UNUSED(args)) {
    mels_py_source *self = (mels_py_source *)object;
    mels_source_info info;
    if (!claim_and_describe(self, &info))
        return NULL;
    PyObject *tracks = PyList_New(info.tracks);
    mels_track_info track = MELS_INIT(mels_track_info);
    for (size_t i = 0; tracks && mels_source_track_at(self->source, i, &track); i++) {
        PyObject *item = Py_BuildValue("(iiNNN)", track.sample_rate, track.channels, mels_py_text(track.codec),
                                       mels_py_text(track.language), PyBool_FromLong(track.is_default != 0));
        if (!item || PyList_SetItem(tracks, (Py_ssize_t)i, item) < 0)
            Py_CLEAR(tracks);
    }
    return mels_py_source_done(self, tracks ? Py_BuildValue("(iN)", info.track, tracks) : NULL);
}

static PyObject *source_select(PyObject *object, PyObject *args) {
    mels_py_source *self = (mels_py_source *)object;
    long long start, length;
    if (!PyArg_ParseTuple(args, "LL", &start, &length) || !mels_py_source_claim(self))
        return NULL;
    mels_error error = MELS_INIT(mels_error);
    mels_py_leave(&self->call);
    mels_status status = mels_source_select(self->source, start, length, &error);
    mels_py_return(&self->call);
    return mels_py_source_done(self,
                               status != MELS_OK || PyErr_Occurred() ? mels_py_raise(&error) : Py_NewRef(Py_None));
}

/* Fills the buffer unless the audio ends first. */
static PyObject *source_read(PyObject *object, PyObject *out) {
    mels_py_source *self = (mels_py_source *)object;
    mels_source_info info;
    Py_buffer view;
    if (!claim_and_describe(self, &info))
        return NULL;
    if (!mels_py_get_floats(out, &view, true))
        return mels_py_source_done(self, NULL);
    int64_t capacity = view.len / (Py_ssize_t)sizeof(float) / info.channels;
    int64_t total = 0, count = 1;
    mels_error error = MELS_INIT(mels_error);
    mels_status status = MELS_OK;
    mels_py_leave(&self->call);
    while (status == MELS_OK && count > 0 && total < capacity) {
        float *rest = (float *)view.buf + total * info.channels;
        status = mels_source_read(self->source, MELS_F32, rest, capacity - total, &count, &error);
        total += count;
    }
    mels_py_return(&self->call);
    mels_py_source_done(self, NULL);
    PyBuffer_Release(&view);
    return status == MELS_OK && !PyErr_Occurred() ? PyLong_FromLongLong(total) : mels_py_raise_of_file(error);
}

static PyMethodDef methods[] = {{"__enter__", source_enter, METH_NOARGS, NULL},
                                {"__exit__", source_exit, METH_VARARGS, NULL},
                                {"codec", source_codec, METH_NOARGS, NULL},
                                {"damage", source_damage, METH_NOARGS, NULL},
                                {"describe", source_describe, METH_NOARGS, NULL},
                                {"read", source_read, METH_O, NULL},
                                {"select", source_select, METH_VARARGS, NULL},
                                {"doubt", source_doubt, METH_NOARGS, NULL},
                                {"tracks", source_tracks, METH_NOARGS, NULL},
                                {"cut", mels_py_cut, METH_VARARGS, NULL},
                                {"take", mels_py_take, METH_VARARGS, NULL},
                                {"next_chunk", mels_py_next_chunk, METH_NOARGS, NULL},
                                {0}};

static PyType_Slot slots[] = {{Py_tp_new, source_new}, {Py_tp_dealloc, source_dealloc}, {Py_tp_methods, methods}, {0}};

PyType_Spec mels_py_source_spec = {"melstream._native.Source", sizeof(mels_py_source), 0, Py_TPFLAGS_DEFAULT, slots};
