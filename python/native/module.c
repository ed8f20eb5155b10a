/* The module, and its functions that need no plan. */
#include "native.h"

#include "melstream_batch.h"
#include "melstream_dataset.h"

#if defined(__GLIBC__)
#include <malloc.h>
#endif

static PyObject *option_at(PyObject *Py_UNUSED(module), PyObject *args) {
    static const char *const kinds[] = {[MELS_OPTION_SWITCH] = "switch",
                                        [MELS_OPTION_INTEGER] = "integer",
                                        [MELS_OPTION_REAL] = "real",
                                        [MELS_OPTION_CHOICE] = "choice"};
    Py_ssize_t index;
    if (!PyArg_ParseTuple(args, "n", &index))
        return NULL;
    mels_option_info info = MELS_INIT(mels_option_info);
    if (!mels_option_at((size_t)index, &info))
        Py_RETURN_NONE;
    return Py_BuildValue("(ssszi)", info.name, kinds[info.type], info.help, info.choices, (int)info.on_gpu);
}

static PyObject *preset_at(PyObject *Py_UNUSED(module), PyObject *args) {
    Py_ssize_t index;
    if (!PyArg_ParseTuple(args, "n", &index))
        return NULL;
    mels_preset_info info = MELS_INIT(mels_preset_info);
    if (!mels_preset_at((size_t)index, &info))
        Py_RETURN_NONE;
    return Py_BuildValue("(ss)", info.name, info.matches);
}

/* The option table knows the resamplers' names, and how to refuse others. */
static PyObject *resampler_named(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *name;
    if (!PyArg_ParseTuple(args, "s", &name))
        return NULL;
    mels_error error = MELS_INIT(mels_error);
    mels_config config = MELS_INIT(mels_config);
    if (mels_config_preset(&config, NULL, &error) != MELS_OK ||
        mels_config_set(&config, "resampler", name, &error) != MELS_OK)
        return mels_py_raise(&error);
    return PyLong_FromLong(config.resampler);
}

static PyObject *resampled_length(PyObject *Py_UNUSED(module), PyObject *args) {
    int resampler, source_rate, target_rate;
    long long count;
    if (!PyArg_ParseTuple(args, "iiiL", &resampler, &source_rate, &target_rate, &count))
        return NULL;
    int64_t length = mels_resampled_length(resampler, source_rate, target_rate, count);
    if (length >= 0)
        return PyLong_FromLongLong(length);
    /* Counting gives no reason for a refusal, but resampling does. */
    mels_error error = MELS_INIT(mels_error);
    float none = 0;
    if (mels_resample(resampler, source_rate, target_rate, &none, 0, &none, 0, &error) != MELS_OK)
        return mels_py_raise(&error);
    return PyErr_Format(PyExc_ValueError, "%lld samples are too many to resample", count);
}

static PyObject *resample(PyObject *Py_UNUSED(module), PyObject *args) {
    int resampler, source_rate, target_rate;
    PyObject *samples_object, *out_object;
    Py_buffer samples, out;
    if (!PyArg_ParseTuple(args, "iiiOO", &resampler, &source_rate, &target_rate, &samples_object, &out_object) ||
        !mels_py_get_floats(samples_object, &samples, false))
        return NULL;
    if (mels_py_get_floats(out_object, &out, true)) {
        mels_error error = MELS_INIT(mels_error);
        mels_py_call call = {0};
        mels_py_leave(&call);
        mels_status status = mels_resample(resampler, source_rate, target_rate, samples.buf,
                                           samples.len / samples.itemsize, out.buf, out.len / out.itemsize, &error);
        mels_py_return(&call);
        PyBuffer_Release(&out);
        if (status != MELS_OK)
            mels_py_raise(&error);
    }
    PyBuffer_Release(&samples);
    return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
}

static PyObject *read_table(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *path;
    PyObject *out_object;
    Py_buffer out = {0};
    if (!PyArg_ParseTuple(args, "yO", &path, &out_object) ||
        (out_object != Py_None && !mels_py_get_floats(out_object, &out, true)))
        return NULL;
    mels_error error = MELS_INIT(mels_error);
    size_t rows = 0, columns = 0;
    mels_status status = mels_table_read(path, out.buf, (size_t)out.len / sizeof(float), &rows, &columns, &error);
    PyBuffer_Release(&out);
    return status == MELS_OK ? Py_BuildValue("(nn)", (Py_ssize_t)rows, (Py_ssize_t)columns) : mels_py_raise(&error);
}

static PyObject *seconds_to_samples(PyObject *Py_UNUSED(module), PyObject *args) {
    double seconds;
    int sample_rate;
    if (!PyArg_ParseTuple(args, "di", &seconds, &sample_rate))
        return NULL;
    return PyLong_FromLongLong(mels_seconds_to_samples(seconds, sample_rate));
}

static PyObject *trim_heap(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args)) {
#if defined(__GLIBC__)
    malloc_trim(0);
#endif
    Py_RETURN_NONE;
}

static PyMethodDef functions[] = {{"load_settings", mels_py_load_settings, METH_VARARGS, NULL},
                                  {"settings_text", mels_py_settings_text, METH_VARARGS, NULL},
                                  {"read_dataset", mels_py_read_dataset, METH_VARARGS, NULL},
                                  {"measure_batch", mels_py_measure_batch, METH_VARARGS, NULL},
                                  {"fill_batch", mels_py_fill_batch, METH_VARARGS, NULL},
                                  {"checksum", mels_py_checksum, METH_VARARGS, NULL},
                                  {"encode", mels_py_encode, METH_VARARGS, NULL},
                                  {"seconds_to_samples", seconds_to_samples, METH_VARARGS, NULL},
                                  {"trim_heap", trim_heap, METH_NOARGS, NULL},
                                  {"option_at", option_at, METH_VARARGS, NULL},
                                  {"preset_at", preset_at, METH_VARARGS, NULL},
                                  {"read_table", read_table, METH_VARARGS, NULL},
                                  {"resample", resample, METH_VARARGS, NULL},
                                  {"resampled_length", resampled_length, METH_VARARGS, NULL},
                                  {"resampler_named", resampler_named, METH_VARARGS, NULL},
                                  {0}};

/* The type lives as long as the process. */
static PyTypeObject *add_type(PyObject *module, PyType_Spec *spec) {
    PyTypeObject *type = (PyTypeObject *)PyType_FromSpec(spec);
    return type && PyModule_AddType(module, type) == 0 ? type : NULL;
}

#define CONSTANT(name)                                                                                                 \
    { #name, MELS_##name }

static bool add_constants(PyObject *module) {
    static const struct {
        const char *name;
        int value;
    } constants[] = {CONSTANT(WARN_CUT),
                     CONSTANT(WARN_NO_FRAMES),
                     CONSTANT(WARN_SHORT),
                     CONSTANT(CLIP_DECODED),
                     CONSTANT(FROM_PATH),
                     CONSTANT(FROM_MEMORY),
                     CONSTANT(FROM_CALLBACKS),
                     {"FROM_SAMPLES", MELS_PY_FROM_SAMPLES},
                     CONSTANT(REQUEST_SIGNAL),
                     CONSTANT(REQUEST_NO_FEATURES),
                     CONSTANT(REQUEST_CHANNEL),
                     CONSTANT(REQUEST_SEED),
                     CONSTANT(REQUEST_UNROUNDED),
                     CONSTANT(REQUEST_INNER_IN_SAMPLES),
                     CONSTANT(REQUEST_STRICT),
                     CONSTANT(REQUEST_ROUNDED_DURATION),
                     CONSTANT(REQUEST_LENGTH_ONLY),
                     CONSTANT(REQUEST_BLOCKS),
                     CONSTANT(INPUT_AUDIO),
                     CONSTANT(INPUT_LIST),
                     CONSTANT(INPUT_MANIFEST),
                     CONSTANT(INPUT_ANY),
                     CONSTANT(STEP_REVERB),
                     CONSTANT(STEP_NOISE),
                     CONSTANT(STEP_GAIN),
                     CONSTANT(STEP_CALL),
                     CONSTANT(STEP_MASK_FRAMES),
                     CONSTANT(STEP_MASK_BINS),
                     CONSTANT(ARRAY_FEATURES),
                     CONSTANT(ARRAY_SIGNAL)};
    for (size_t i = 0; i < sizeof constants / sizeof *constants; i++)
        if (PyModule_AddIntConstant(module, constants[i].name, constants[i].value) < 0)
            return false;
    PyObject *rounding = PyFloat_FromDouble(MELS_ROUNDING_SECONDS);
    const bool is_added = PyModule_AddObjectRef(module, "ROUNDING_SECONDS", rounding) == 0;
    Py_XDECREF(rounding);
    return is_added;
}

static bool populate(PyObject *module) {
    mels_py_plan_type = add_type(module, &mels_py_plan_spec);
    mels_py_run_type = mels_py_plan_type ? add_type(module, &mels_py_run_spec) : NULL;
    return mels_py_run_type && add_type(module, &mels_py_stream_spec) && add_type(module, &mels_py_inverse_spec) &&
           add_type(module, &mels_py_rolling_spec) && mels_py_add_exceptions(module) == 0 &&
           PyModule_AddStringConstant(module, "VERSION", mels_version()) == 0 && add_constants(module);
}

PyMODINIT_FUNC PyInit__native(void); // NOLINT(bugprone-reserved-identifier): Python chooses the name

PyMODINIT_FUNC PyInit__native(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "melstream._native", .m_size = -1,
                                     .m_methods = functions};
    PyObject *module = PyModule_Create(&definition);
    if (module && !populate(module))
        Py_CLEAR(module);
#ifdef Py_GIL_DISABLED
    if (module && PyUnstable_Module_SetGIL(module, Py_MOD_GIL_NOT_USED) < 0)
        Py_CLEAR(module);
#endif
    return module;
}
