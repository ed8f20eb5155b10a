/* melstream._native: the library's objects as Python types. Arrays come and go through the buffer protocol, so the
 * extension needs no NumPy headers. Convenience and friendly messages belong to the package; here every buffer is
 * checked just enough that the library cannot be led outside it. */
#ifndef MELS_PYTHON_NATIVE_H
#define MELS_PYTHON_NATIVE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <stdatomic.h>
#include <stdbool.h>

#include "melstream_request.h"

/* From Python 3.12 on, these macros take no reference even under the stable ABI of 3.11, which then frees None. */
#undef Py_RETURN_NONE
#undef Py_RETURN_TRUE
#undef Py_RETURN_FALSE
#define Py_RETURN_NONE return Py_NewRef(Py_None)

/* ---- call.c: leaving the interpreter, and coming back ---- */

/* A stretch of work without the GIL. */
typedef struct mels_py_call {
    PyThreadState *thread; /* NULL while the GIL is held */
    int64_t next_poll_ms;
    PyObject *is_cancelled; /* NULL, or a callable */
} mels_py_call;

void mels_py_leave(mels_py_call *call);
void mels_py_return(mels_py_call *call);

/* Whether to stop: a Python exception is set, as by Ctrl-C, or `is_cancelled` says so. */
bool mels_py_poll(mels_py_call *call);

/* Sets the flag of an object that serves one thread at a time. If it is set already, raises and returns false. */
bool mels_py_take_turn(atomic_bool *busy, const char *what);

int mels_py_add_exceptions(PyObject *module);

/* The usual exception for `error`, not yet raised. */
PyObject *mels_py_exception(const mels_error *error);

/* Raises that, unless a callback has raised its own. Returns NULL. */
PyObject *mels_py_raise(const mels_error *error);

/* A library string, which may quote a file name that is not UTF-8, as printable text. */
PyObject *mels_py_text(const char *text);

/* The last step of every type's destructor. */
void mels_py_free(PyObject *self);

/* ---- buffers.c: arguments and results ---- */

/* An "O&" converter from None or an integer to a mels_clip's dither seed. */
int mels_py_to_seed(PyObject *object, void *clip);

/* (frames, real frames, warnings) */
PyObject *mels_py_outcome(const mels_result *result);

/* Each of these takes a buffer that the caller releases, or raises and returns false. */

/* float32 or int16 samples whose last axis is contiguous. */
bool mels_py_get_samples(PyObject *object, Py_buffer *view, int32_t *format);

/* C-contiguous float32. */
bool mels_py_get_floats(PyObject *object, Py_buffer *view, bool writable);

/* Room for frames, at any strides: `leading` axes of any length, an axis of `channels` unless that is 0, and two axes
 * in the plan's layout. `output` describes the first clip. */
bool mels_py_get_output(PyObject *object, const mels_plan_info *plan, int leading, int32_t channels, Py_buffer *view,
                        mels_output *output);

/* The start of the `index`th clip, counting in C order over the first `leading` axes. */
void *mels_py_clip_at(const Py_buffer *view, int leading, Py_ssize_t index);

/* ---- settings.c ---- */

enum { MELS_PY_TABLES = 3 };

/* Settings that point at the caller's tables. */
typedef struct mels_py_settings {
    mels_config config;
    Py_buffer tables[MELS_PY_TABLES];
} mels_py_settings;

/* From a preset, a dict of options as text and a dict of tables. Release the settings even if this fails. */
bool mels_py_settings_make(mels_py_settings *settings, const char *preset, PyObject *options, PyObject *tables);
void mels_py_settings_release(mels_py_settings *settings);

PyObject *mels_py_option(const mels_config *config, const char *name);

/* Functions of the module. */
PyObject *mels_py_load_settings(PyObject *module, PyObject *args);
PyObject *mels_py_settings_text(PyObject *module, PyObject *args);

/* ---- pool.c ---- */

/* Threads hand engines straight on to each other, so a few idle ones serve any number of threads. */
enum { MELS_PY_IDLE_ENGINES = 4 };

typedef struct mels_py_plan {
    PyObject ob_base;
    mels_py_settings settings;
    mels_plan *plan;
    mels_plan_info info;
    mels_engine_spec spec;
    _Atomic(mels_engine *) idle[MELS_PY_IDLE_ENGINES]; /* NULL where a slot is empty */
} mels_py_plan;

/* Lends an idle engine, or returns NULL if there is none. */
mels_engine *mels_py_take_idle(mels_py_plan *plan);

/* Lends an engine, or raises and returns NULL. */
mels_engine *mels_py_borrow(mels_py_plan *plan);
void mels_py_give_back(mels_py_plan *plan, mels_engine *engine);

/* The length of an output's channel axis for audio of `channels`, or 0 if it has none. */
static inline int32_t mels_py_channel_axis(const mels_py_plan *plan, int32_t channels) {
    return plan->settings.config.channel == MELS_CHANNEL_ALL ? channels : 0;
}

/* ---- transform.c and gpu.c: methods of Plan ---- */

PyObject *mels_py_transform(PyObject *self, PyObject *args);
PyObject *mels_py_transform_device(PyObject *self, PyObject *args);
PyObject *mels_py_wait(PyObject *self, PyObject *args);

/* ---- request.c ---- */

/* Beside the library's MELS_FROM_. */
enum { MELS_PY_FROM_SAMPLES = -1 };

/* What one request points at. */
typedef struct mels_py_item {
    mels_source_spec source;
    mels_output output;
    Py_buffer content, out; /* for the caller to release, even if reading the request fails */
    atomic_bool is_claimed; /* by a thread */
} mels_py_item;

/* From the first two parts of a request's description. `*content` is borrowed. */
bool mels_py_read_source(PyObject *where, PyObject *how, mels_source_spec *source, PyObject **content);

/* From the tuple that melstream._request.describe makes, which must outlive the request. `plan` may be NULL. */
bool mels_py_read_request(PyObject *description, const mels_py_plan *plan, mels_py_item *item, mels_request *request);

/* The fields of melstream._request.Outcome, or None if the request was not run. */
PyObject *mels_py_describe_outcome(const mels_request *request, const mels_outcome *outcome);

/* (length, codec, track, tracks) */
PyObject *mels_py_describe_part(const mels_source *part);

/* ---- run.c and batch.c ---- */

typedef struct mels_py_run {
    PyObject ob_base;
    mels_py_plan *plan;     /* or NULL */
    PyObject *descriptions; /* a tuple, which keeps the requests' strings and readers alive */
    size_t count;
    mels_py_item *items;
    mels_request *requests;
    mels_outcome *outcomes;
    int skip_bad;
    PyObject *is_cancelled, *allocate, *opened; /* each may be NULL */
    mels_cursor *cursor;                        /* for chunks */
    atomic_bool is_abandoned;
    atomic_int workers; /* or -1 while the outcomes are in use */
} mels_py_run;

/* One thread's share. */
typedef struct mels_py_worker {
    mels_py_run *run;
    mels_py_call call;
} mels_py_worker;

/* A call of the library's with a run's requests. It is made without the GIL. */
typedef mels_status mels_py_job(mels_engine *engine, const mels_run_spec *spec, mels_error *error);

/* Keeps every other thread out, until `workers` is set to 0 again. */
bool mels_py_take_alone(mels_py_run *run);

/* Gives the exception for the error that stopped the job, or None. It raises only what Python raised meanwhile. The
 * spec's `user` is `worker`. */
PyObject *mels_py_work(mels_py_worker *worker, mels_cursor **cursor, mels_py_job *job);

/* Functions of the module. */
PyObject *mels_py_measure_batch(PyObject *module, PyObject *args);
PyObject *mels_py_fill_batch(PyObject *module, PyObject *args);

/* ---- checksum.c, dataset.c and encode.c: functions of the module ---- */

PyObject *mels_py_checksum(PyObject *module, PyObject *args);
PyObject *mels_py_read_dataset(PyObject *module, PyObject *args);
PyObject *mels_py_encode(PyObject *module, PyObject *args);

/* ---- The types. Each is defined by the file of its name, and made by module.c. ---- */

extern PyType_Spec mels_py_inverse_spec, mels_py_plan_spec, mels_py_rolling_spec, mels_py_run_spec, mels_py_stream_spec;
extern PyTypeObject *mels_py_plan_type, *mels_py_run_type;

#endif
