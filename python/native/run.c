/* Run: a list of requests, on which any number of threads work, each in one call without the GIL. */
#include "native.h"

#include <string.h>

typedef mels_py_run run;

/* ---- The library's callbacks ---- */

static int poll_worker(void *user, double Py_UNUSED(seconds), double Py_UNUSED(total)) {
    mels_py_worker *self = user;
    return self->run->is_abandoned || mels_py_poll(&self->call);
}

static int claim(void *user, size_t index) {
    return !atomic_exchange(&((mels_py_worker *)user)->run->items[index].is_claimed, true);
}

static int tell_of_part(void *user, size_t Py_UNUSED(index), const mels_source *part,
                        const mels_outcome *Py_UNUSED(outcome)) {
    mels_py_worker *self = user;
    mels_py_return(&self->call);
    PyObject *answer =
        PyErr_Occurred() ? NULL : PyObject_CallFunction(self->run->opened, "(N)", mels_py_describe_part(part));
    const int stops = answer != Py_False;
    Py_XDECREF(answer);
    mels_py_leave(&self->call);
    return stops;
}

static Py_ssize_t floats_in_step(const run *self, int32_t array) {
    return array == MELS_ARRAY_SIGNAL ? 1 : (Py_ssize_t)self->plan->info.bins * self->plan->info.floats_per_bin;
}

/* Python keeps the array alive. */
static float *allocate_array(void *user, size_t Py_UNUSED(index), int32_t array, int32_t channels, int64_t length) {
    mels_py_worker *self = user;
    mels_py_return(&self->call);
    PyObject *made =
        PyErr_Occurred() ? NULL : PyObject_CallFunction(self->run->allocate, "iL", channels, (long long)length);
    Py_buffer view = {0};
    float *data = NULL;
    if (made && PyObject_GetBuffer(made, &view, PyBUF_C_CONTIGUOUS | PyBUF_WRITABLE) == 0 &&
        view.len / (Py_ssize_t)sizeof(float) / channels / floats_in_step(self->run, array) == length)
        data = view.buf;
    PyBuffer_Release(&view);
    Py_XDECREF(made);
    mels_py_leave(&self->call);
    return data;
}

/* ---- Working ---- */

static bool refuse_busy(void) {
    PyErr_SetString(PyExc_RuntimeError, "the run is in use");
    return false;
}

static bool start_working(run *self) {
    for (int workers = self->workers; workers >= 0;)
        if (atomic_compare_exchange_weak(&self->workers, &workers, workers + 1))
            return true;
    return refuse_busy();
}

bool mels_py_take_alone(mels_py_run *self) {
    int idle = 0;
    return atomic_compare_exchange_strong(&self->workers, &idle, -1) || refuse_busy();
}

PyObject *mels_py_work(mels_py_worker *worker, mels_cursor **cursor, mels_py_job *job) {
    run *self = worker->run;
    mels_engine *engine = self->plan ? mels_py_borrow(self->plan) : NULL;
    if (self->plan && !engine)
        return NULL;
    worker->call = (mels_py_call){.is_cancelled = self->is_cancelled};
    const mels_run_spec spec = {.size = sizeof spec,
                                .skip_bad = self->skip_bad,
                                .cursor = cursor,
                                .user = worker,
                                .poll = poll_worker,
                                .claim = cursor ? NULL : claim,
                                .opened = self->opened ? tell_of_part : NULL,
                                .allocate = self->allocate ? allocate_array : NULL};
    mels_error error = MELS_INIT(mels_error);
    mels_py_leave(&worker->call);
    const mels_status status = job(engine, &spec, &error);
    mels_py_return(&worker->call);
    if (engine)
        mels_py_give_back(self->plan, engine);
    if (status != MELS_OK || PyErr_Occurred())
        self->is_abandoned = true;
    if (PyErr_Occurred())
        return NULL;
    return status == MELS_OK ? Py_NewRef(Py_None) : mels_py_exception(&error);
}

static mels_status run_requests(mels_engine *engine, const mels_run_spec *spec, mels_error *error) {
    const run *self = ((const mels_py_worker *)spec->user)->run;
    return mels_engine_run(engine, self->requests, self->outcomes, self->count, spec, error);
}

static PyObject *work(run *self, mels_cursor **cursor) {
    return mels_py_work(&(mels_py_worker){.run = self}, cursor, run_requests);
}

static PyObject *run_work(PyObject *object, PyObject *Py_UNUSED(args)) {
    run *self = (run *)object;
    if (!start_working(self))
        return NULL;
    PyObject *error = work(self, NULL);
    self->workers--;
    return error;
}

static PyObject *run_next_chunk(PyObject *object, PyObject *Py_UNUSED(args)) {
    run *self = (run *)object;
    if (self->count != 1 || !self->allocate)
        return PyErr_Format(PyExc_RuntimeError, "chunks need one request, and arrays from Python");
    if (!mels_py_take_alone(self))
        return NULL;
    *self->outcomes = MELS_INIT(mels_outcome);
    PyObject *error = work(self, &self->cursor);
    self->requests->chunk_index++;
    self->workers = 0;
    return error;
}

static PyObject *run_abandon(PyObject *object, PyObject *Py_UNUSED(args)) {
    ((run *)object)->is_abandoned = true;
    Py_RETURN_NONE;
}

/* ---- Results ---- */

static PyObject *run_outcomes(PyObject *object, PyObject *Py_UNUSED(args)) {
    run *self = (run *)object;
    if (!mels_py_take_alone(self))
        return NULL;
    PyObject *list = PyList_New((Py_ssize_t)self->count);
    for (size_t i = 0; list && i < self->count; i++) {
        PyObject *item = mels_py_describe_outcome(&self->requests[i], &self->outcomes[i]);
        if (!item || PyList_SetItem(list, (Py_ssize_t)i, item) < 0)
            Py_CLEAR(list);
    }
    self->workers = 0;
    return list;
}

/* Copies an array of `rows` rows to the starts of as many longer ones, and frees it. */
static bool move_rows(float **array, int64_t rows, int64_t floats, const Py_buffer *view) {
    const size_t bytes = (size_t)floats * sizeof(float), room = (size_t)(view->len / rows);
    if (view->len % rows || room < bytes) {
        PyErr_SetString(PyExc_ValueError, "the array does not have the shape of the result");
        return false;
    }
    for (int64_t row = 0; row < rows; row++)
        memcpy((char *)view->buf + (size_t)row * room, *array + row * floats, bytes);
    mels_free(*array);
    *array = NULL;
    return true;
}

static bool move_result(run *self, mels_outcome *outcome, int32_t array, const Py_buffer *view) {
    if (array == MELS_ARRAY_SIGNAL)
        return !outcome->signal || move_rows(&outcome->signal, outcome->channels, outcome->samples, view);
    return !outcome->features ||
           move_rows(&outcome->features, outcome->channels * floats_in_step(self, array) / outcome->frame_stride,
                     outcome->frames * outcome->frame_stride, view);
}

static PyObject *run_move(PyObject *object, PyObject *args) {
    run *self = (run *)object;
    Py_ssize_t index;
    int array;
    Py_buffer view;
    if (!PyArg_ParseTuple(args, "niw*", &index, &array, &view))
        return NULL;
    bool is_moved = false;
    if ((size_t)index >= self->count || self->allocate) {
        PyErr_SetString(PyExc_IndexError, "the library holds no such array");
    } else if (mels_py_take_alone(self)) {
        is_moved = move_result(self, &self->outcomes[index], array, &view);
        self->workers = 0;
    }
    PyBuffer_Release(&view);
    return is_moved ? Py_NewRef(Py_None) : NULL;
}

/* ---- The object ---- */

static PyObject *optional(PyObject *object) {
    return object == Py_None ? NULL : Py_NewRef(object);
}

static bool read_requests(run *self) {
    const size_t count = (size_t)PyTuple_Size(self->descriptions);
    self->items = PyMem_Calloc(count, sizeof *self->items);
    self->requests = PyMem_Calloc(count, sizeof *self->requests);
    self->outcomes = PyMem_Calloc(count, sizeof *self->outcomes);
    if (!self->items || !self->requests || !self->outcomes) {
        PyErr_NoMemory();
        return false;
    }
    self->count = count;
    for (size_t i = 0; i < count; i++) {
        self->outcomes[i].size = sizeof *self->outcomes;
        if (!mels_py_read_request(PyTuple_GetItem(self->descriptions, (Py_ssize_t)i), self->plan, &self->items[i],
                                  &self->requests[i]))
            return false;
    }
    return true;
}

static PyObject *run_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords)) {
    PyObject *plan, *descriptions, *is_cancelled, *allocate, *opened;
    int skip_bad;
    if (!PyArg_ParseTuple(args, "OO!pOOO", &plan, &PyTuple_Type, &descriptions, &skip_bad, &is_cancelled, &allocate,
                          &opened))
        return NULL;
    if (plan != Py_None && !PyObject_TypeCheck(plan, mels_py_plan_type))
        return PyErr_Format(PyExc_TypeError, "the plan must be a Plan or None");
    run *self = (run *)PyType_GenericAlloc(type, 0);
    if (!self)
        return NULL;
    self->plan = (mels_py_plan *)optional(plan);
    self->descriptions = Py_NewRef(descriptions);
    self->skip_bad = skip_bad;
    self->is_cancelled = optional(is_cancelled);
    self->allocate = optional(allocate);
    self->opened = optional(opened);
    if (read_requests(self))
        return (PyObject *)self;
    Py_DECREF((PyObject *)self);
    return NULL;
}

static void release(run *self) {
    mels_cursor_close(self->cursor);
    self->cursor = NULL;
    for (size_t i = 0; i < self->count; i++) {
        PyBuffer_Release(&self->items[i].content);
        PyBuffer_Release(&self->items[i].out);
        if (!self->allocate) {
            mels_free(self->outcomes[i].features);
            mels_free(self->outcomes[i].signal);
        }
    }
    self->count = 0;
    Py_CLEAR(self->descriptions);
    Py_CLEAR(self->is_cancelled);
    Py_CLEAR(self->allocate);
    Py_CLEAR(self->opened);
}

static PyObject *run_close(PyObject *object, PyObject *Py_UNUSED(args)) {
    run *self = (run *)object;
    if (!mels_py_take_alone(self))
        return NULL;
    release(self);
    self->workers = 0;
    return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
}

static void run_dealloc(PyObject *object) {
    run *self = (run *)object;
    release(self);
    Py_XDECREF((PyObject *)self->plan);
    PyMem_Free(self->items);
    PyMem_Free(self->requests);
    PyMem_Free(self->outcomes);
    mels_py_free(object);
}

static PyMethodDef methods[] = {{"abandon", run_abandon, METH_NOARGS, NULL},
                                {"close", run_close, METH_NOARGS, NULL},
                                {"move", run_move, METH_VARARGS, NULL},
                                {"next_chunk", run_next_chunk, METH_NOARGS, NULL},
                                {"outcomes", run_outcomes, METH_NOARGS, NULL},
                                {"work", run_work, METH_NOARGS, NULL},
                                {0}};

static PyType_Slot slots[] = {{Py_tp_new, run_new}, {Py_tp_dealloc, run_dealloc}, {Py_tp_methods, methods}, {0}};

PyTypeObject *mels_py_run_type;
PyType_Spec mels_py_run_spec = {"melstream._native.Run", sizeof(run), 0, Py_TPFLAGS_DEFAULT, slots};
