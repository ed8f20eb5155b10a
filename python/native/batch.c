/* A loader's batch. A Run holds the requests of its items, and after them those of its noises and responses. */
#include "native.h"

#include "melstream_batch.h"

#include <string.h>

/* As melstream.augment's _STEP. */
typedef struct drawn_step {
    int32_t kind, audio;
    double amount, position, extent, fill;
} drawn_step;

typedef struct filler {
    mels_py_worker worker; /* first, since the library's `user` is its address */
    PyObject *call;
    mels_batch_spec spec;
    mels_batch batch;
    mels_batch_item *items;
    mels_step *steps;
    Py_buffer seconds, drawn, block, scratch;
} filler;

/* An "O&" converter. */
static int to_spec(PyObject *object, void *address) {
    mels_batch_spec *spec = address;
    long long rows, crop_samples;
    int waveforms;
    *spec = MELS_INIT(mels_batch_spec);
    if (!PyArg_Parse(object, "(LdddLp)", &rows, &spec->seconds, &spec->likely_seconds, &spec->response_seconds,
                     &crop_samples, &waveforms))
        return 0;
    spec->rows = rows;
    spec->crop_samples = crop_samples;
    spec->waveforms = waveforms;
    return 1;
}

PyObject *mels_py_measure_batch(PyObject *Py_UNUSED(module), PyObject *args) {
    mels_py_plan *plan;
    mels_batch_spec spec;
    mels_error error = MELS_INIT(mels_error);
    size_t block = 0, scratch = 0;
    if (!PyArg_ParseTuple(args, "O!O&", mels_py_plan_type, &plan, to_spec, &spec))
        return NULL;
    if (mels_batch_measure(plan->plan, &spec, &block, &scratch, &error) != MELS_OK)
        return mels_py_raise(&error);
    return Py_BuildValue("(nn)", (Py_ssize_t)block, (Py_ssize_t)scratch);
}

/* ---- The user's own steps ---- */

/* Python gets a copy of the signal, which it may keep, and gives back float32 with as many channels. */
static bool exchange(const filler *self, size_t item, size_t step, float *signal, int32_t channels, int64_t stride,
                     int64_t *count) {
    const size_t bytes = (size_t)*count * sizeof(float);
    PyObject *copy = PyErr_Occurred() ? NULL : PyByteArray_FromStringAndSize(NULL, (Py_ssize_t)bytes * channels);
    if (!copy)
        return false;
    for (int32_t channel = 0; channel < channels; channel++)
        memcpy(PyByteArray_AsString(copy) + channel * bytes, signal + channel * stride, bytes);
    PyObject *answer = PyObject_CallFunction(self->call, "nnN", (Py_ssize_t)item, (Py_ssize_t)step, copy);
    Py_buffer view;
    const bool is_read = answer && mels_py_get_floats(answer, &view, false);
    Py_XDECREF(answer);
    if (!is_read)
        return false;
    *count = view.len / (Py_ssize_t)sizeof(float) / channels;
    for (int32_t channel = 0; channel < channels && *count; channel++)
        memcpy(signal + channel * stride, (const float *)view.buf + channel * *count,
               (size_t)(*count < stride ? *count : stride) * sizeof(float));
    PyBuffer_Release(&view);
    return true;
}

static int call_python(void *user, size_t item, size_t step, float *signal, int32_t channels, int64_t stride,
                       int64_t *count) {
    filler *self = user;
    mels_py_return(&self->worker.call);
    const bool is_done = exchange(self, item, step, signal, channels, stride, count);
    mels_py_leave(&self->worker.call);
    return !is_done;
}

/* ---- Filling ---- */

static bool describe_items(filler *self) {
    const mels_py_run *run = self->worker.run;
    const size_t rows = (size_t)self->spec.rows, count = (size_t)self->drawn.len / sizeof(drawn_step);
    if (!run->plan || !rows || rows > run->count || (size_t)self->seconds.len != rows * sizeof(double) ||
        count % rows) {
        PyErr_SetString(PyExc_ValueError, "each item needs a request, its seconds, and as many steps as the others");
        return false;
    }
    self->items = PyMem_Calloc(rows, sizeof *self->items);
    self->steps = PyMem_Calloc(count + 1, sizeof *self->steps);
    if (!self->items || !self->steps) {
        PyErr_NoMemory();
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        const drawn_step *drawn = (const drawn_step *)self->drawn.buf + i;
        const mels_request *audio = (size_t)drawn->audio < run->count ? &run->requests[drawn->audio] : NULL;
        self->steps[i] = (mels_step){sizeof(mels_step), drawn->kind, drawn->amount, drawn->position,
                                     drawn->extent,     drawn->fill, audio};
    }
    for (size_t i = 0; i < rows; i++)
        self->items[i] =
            (mels_batch_item){sizeof(mels_batch_item), &run->requests[i], ((const double *)self->seconds.buf)[i],
                              self->steps + i * (count / rows), count / rows};
    return true;
}

static mels_status fill(mels_engine *engine, const mels_run_spec *spec, mels_error *error) {
    filler *self = spec->user;
    return mels_batch_fill(engine, &self->spec, self->items, self->worker.run->outcomes, &self->batch, spec, error);
}

static Py_ssize_t place_in_block(const filler *self, const float *array) {
    return array ? (const char *)array - (const char *)self->block.buf : 0;
}

PyObject *mels_py_fill_batch(PyObject *Py_UNUSED(module), PyObject *args) {
    filler self = {0};
    PyObject *result = NULL;
    if (!PyArg_ParseTuple(args, "O!O&y*y*w*w*O", mels_py_run_type, &self.worker.run, to_spec, &self.spec, &self.seconds,
                          &self.drawn, &self.block, &self.scratch, &self.call))
        return NULL;
    self.spec.call = call_python;
    self.batch = (mels_batch){.size = sizeof self.batch,
                              .block = self.block.buf,
                              .block_bytes = (size_t)self.block.len,
                              .scratch = self.scratch.buf,
                              .scratch_bytes = (size_t)self.scratch.len};
    if (mels_py_take_alone(self.worker.run)) {
        PyObject *stop = describe_items(&self) ? mels_py_work(&self.worker, NULL, fill) : NULL;
        self.worker.run->workers = 0;
        result = Py_BuildValue("(NLL(nnn))", stop, (long long)self.batch.frames, (long long)self.batch.samples,
                               place_in_block(&self, self.batch.features), place_in_block(&self, self.batch.waveforms),
                               place_in_block(&self, self.batch.clean));
    }
    PyMem_Free(self.items);
    PyMem_Free(self.steps);
    Py_buffer *const views[] = {&self.seconds, &self.drawn, &self.block, &self.scratch};
    for (size_t i = 0; i < sizeof views / sizeof(Py_buffer *); i++)
        PyBuffer_Release(views[i]);
    return result;
}
