/* Python's description of a request as the library's structs, and an outcome as a tuple. */
#include "native.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* ---- File objects ---- */

/* These callbacks come without the GIL, on any thread of a batch. A reader that fails gives None, and keeps its own
 * exception. One that has nothing yet gives False, and is asked again after a poll. Any other exception stays set,
 * which cancels the thread's work at its next poll. */

static int64_t finish_callback(PyGILState_STATE state, PyObject *answer, int64_t outcome) {
    const int code = answer == Py_False ? EINTR : EIO;
    outcome = PyErr_Occurred() || answer == Py_None || answer == Py_False ? -1 : outcome;
    Py_XDECREF(answer);
    PyGILState_Release(state);
    errno = code;
    return outcome;
}

static int64_t read_object(void *reader, void *buffer, size_t bytes) {
    const PyGILState_STATE state = PyGILState_Ensure();
    PyObject *answer = PyErr_Occurred() ? NULL : PyObject_CallMethod(reader, "read", "n", (Py_ssize_t)bytes);
    char *data = NULL;
    Py_ssize_t count = 0;
    if (answer && PyBytes_Check(answer) && PyBytes_AsStringAndSize(answer, &data, &count) == 0 &&
        (size_t)count <= bytes)
        memcpy(buffer, data, (size_t)count);
    return finish_callback(state, answer, count);
}

static int64_t seek_object(void *reader, int64_t offset, int whence) {
    const PyGILState_STATE state = PyGILState_Ensure();
    PyObject *answer = PyErr_Occurred() ? NULL : PyObject_CallMethod(reader, "seek", "Li", (long long)offset, whence);
    return finish_callback(state, answer, answer ? PyLong_AsLongLong(answer) : -1);
}

/* ---- Requests ---- */

static bool read_samples(PyObject *content, mels_py_item *item, mels_request *request) {
    if (!mels_py_get_samples(content, &item->content, &request->format))
        return false;
    if (item->content.ndim != 1 || item->source.raw_channels < 1) {
        PyErr_SetString(PyExc_ValueError, "samples must be interleaved along one axis");
        return false;
    }
    request->samples = item->content.buf;
    request->sample_rate = item->source.raw_rate;
    request->channels = item->source.raw_channels;
    request->count = item->content.shape[0] / request->channels;
    return true;
}

bool mels_py_read_source(PyObject *where, PyObject *how, mels_source_spec *source, PyObject **content) {
    int seekable;
    long long first_byte = 0, byte_count = 0;
    *source = MELS_INIT(mels_source_spec);
    if (!PyArg_ParseTuple(where, "iyOpiiii", &source->from, &source->name, content, &seekable, &source->raw,
                          &source->raw_rate, &source->raw_channels, &source->track) ||
        !PyArg_ParseTuple(how, "ppydpii", &source->on_damage, &source->no_ffmpeg, &source->temp_dir,
                          &source->max_seconds, &source->mono, &source->sample_rate, &source->resampler))
        return false;
    source->path = source->name;
    if (source->from == MELS_FROM_PATH && *content != Py_None &&
        !PyArg_Parse(*content, "(yLL)", &source->path, &first_byte, &byte_count))
        return false;
    source->first_byte = first_byte;
    source->byte_count = byte_count;
    source->temp_dir = *source->temp_dir ? source->temp_dir : NULL;
    source->has_track = source->track >= 0;
    source->seek = source->from == MELS_FROM_CALLBACKS && seekable ? seek_object : NULL;
    return true;
}

static bool read_audio(PyObject *where, PyObject *how, mels_py_item *item, mels_request *request) {
    mels_source_spec *source = &item->source;
    PyObject *content;
    if (!mels_py_read_source(where, how, source, &content))
        return false;
    if (source->from == MELS_PY_FROM_SAMPLES)
        return read_samples(content, item, request);
    request->source = source;
    if (source->from == MELS_FROM_CALLBACKS) {
        source->read = read_object;
        source->user = content;
    } else if (source->from == MELS_FROM_MEMORY) {
        if (PyObject_GetBuffer(content, &item->content, PyBUF_SIMPLE) < 0)
            return false;
        source->data = item->content.buf;
        source->bytes = (size_t)item->content.len;
    }
    return true;
}

bool mels_py_read_request(PyObject *description, const mels_py_plan *plan, mels_py_item *item, mels_request *request) {
    PyObject *where, *how, *out;
    long long first_frame, frame_count, max_frames;
    unsigned long long seed;
    *request = MELS_INIT(mels_request);
    if (!PyArg_ParseTuple(description, "O!O!IdddddddddiiKLLLO", &PyTuple_Type, &where, &PyTuple_Type, &how,
                          &request->flags, &request->offset, &request->duration, &request->inner_offset,
                          &request->inner_duration, &request->crop, &request->crop_position, &request->chunk,
                          &request->chunk_step, &request->speed, &request->channel, &request->output_channels, &seed,
                          &first_frame, &frame_count, &max_frames, &out) ||
        !read_audio(where, how, item, request))
        return false;
    request->dither_seed = seed;
    request->first_frame = first_frame;
    request->frame_count = frame_count;
    request->max_frames = max_frames;
    if (out == Py_None)
        return true;
    if (!plan || (plan->settings.config.channel == MELS_CHANNEL_ALL && request->output_channels < 1)) {
        PyErr_SetString(PyExc_ValueError, "out needs a plan, and with all channels their number");
        return false;
    }
    request->output = &item->output;
    return mels_py_get_output(out, &plan->info, 0, mels_py_channel_axis(plan, request->output_channels), &item->out,
                              &item->output);
}

/* ---- Outcomes ---- */

static PyObject *exception_of(const mels_request *request, const mels_outcome *outcome) {
    if (outcome->status == MELS_OK)
        return Py_NewRef(Py_None);
    mels_error error = {sizeof error, outcome->status, outcome->os_error, .fault = outcome->fault};
    memcpy(error.message, outcome->message, sizeof error.message);
    /* A sample that a file is to blame for is damage too. */
    if (request->source && error.status == MELS_ERR_SAMPLE && error.fault == MELS_FAULT_INPUT)
        error.status = MELS_ERR_DAMAGED;
    return mels_py_exception(&error);
}

static PyObject *note_of(const mels_request *request, const char *text) {
    if (!*text || !request->source)
        return Py_NewRef(Py_None);
    char message[MELS_MESSAGE_BYTES];
    snprintf(message, sizeof message, "%s: %s", request->source->name, text);
    return mels_py_text(message);
}

PyObject *mels_py_describe_outcome(const mels_request *request, const mels_outcome *outcome) {
    if (!outcome->done)
        return Py_NewRef(Py_None);
    return Py_BuildValue("(NNIiiiLLLddNNNd)", exception_of(request, outcome),
                         PyBool_FromLong(outcome->fault == MELS_FAULT_INPUT), outcome->warnings, outcome->input_rate,
                         outcome->sample_rate, outcome->channels, (long long)outcome->frames,
                         (long long)outcome->real_frames, (long long)outcome->samples, outcome->offset,
                         outcome->shortfall, PyBool_FromLong(outcome->past_end), note_of(request, outcome->damage),
                         note_of(request, outcome->doubt), outcome->seconds);
}

PyObject *mels_py_describe_part(const mels_source *part) {
    mels_source_info info = MELS_INIT(mels_source_info);
    mels_track_info track = MELS_INIT(mels_track_info);
    mels_source_describe(part, &info);
    PyObject *tracks = PyList_New(info.tracks);
    for (size_t i = 0; tracks && mels_source_track_at(part, i, &track); i++) {
        PyObject *item = Py_BuildValue("(iiNNN)", track.sample_rate, track.channels, mels_py_text(track.codec),
                                       mels_py_text(track.language), PyBool_FromLong(track.is_default != 0));
        if (!item || PyList_SetItem(tracks, (Py_ssize_t)i, item) < 0)
            Py_CLEAR(tracks);
    }
    return Py_BuildValue("(LNiN)", (long long)info.length, mels_py_text(info.codec), info.track, tracks);
}
