/* Settings from Python's dicts, and back from a settings file. */
#include "native.h"

/* The keys of a dict, ended by NULL. They live as long as the dict. Free the list with PyMem_Free. */
static const char **keys_of(PyObject *dict) {
    const char **names = PyMem_Calloc((size_t)PyDict_Size(dict) + 1, sizeof *names);
    if (!names)
        PyErr_NoMemory();
    PyObject *key;
    for (Py_ssize_t position = 0, i = 0; names && PyDict_Next(dict, &position, &key, NULL); i++)
        if (!PyArg_Parse(key, "s", &names[i])) {
            PyMem_Free(names);
            names = NULL;
        }
    return names;
}

static bool succeeded(mels_status status, const mels_error *error) {
    if (status != MELS_OK)
        mels_py_raise(error);
    return status == MELS_OK;
}

static bool set_options(mels_config *config, PyObject *options) {
    mels_error error = MELS_INIT(mels_error);
    PyObject *key, *value;
    for (Py_ssize_t position = 0; PyDict_Next(options, &position, &key, &value);) {
        const char *name, *text;
        if (!PyArg_Parse(key, "s", &name) || !PyArg_Parse(value, "s", &text) ||
            !succeeded(mels_config_set(config, name, text, &error), &error))
            return false;
    }
    return true;
}

static bool attach_tables(mels_py_settings *settings, PyObject *tables, const char *const *given) {
    mels_error error = MELS_INIT(mels_error);
    PyObject *key, *value;
    Py_buffer *view = settings->tables;
    for (Py_ssize_t position = 0;
         view < settings->tables + MELS_PY_TABLES && PyDict_Next(tables, &position, &key, &value); view++) {
        const char *name;
        if (!PyArg_Parse(key, "s", &name) || !mels_py_get_floats(value, view, false))
            return false;
        const size_t count = (size_t)view->len / sizeof(float);
        const size_t columns = view->ndim > 0 ? (size_t)view->shape[view->ndim - 1] : 1;
        const size_t rows = columns ? count / columns : 0;
        if (!succeeded(mels_config_attach(&settings->config, name, view->buf, rows, columns, given, &error), &error))
            return false;
    }
    return true;
}

bool mels_py_settings_make(mels_py_settings *settings, const char *preset, PyObject *options, PyObject *tables) {
    mels_error error = MELS_INIT(mels_error);
    *settings = (mels_py_settings){.config = MELS_INIT(mels_config)};
    if (!succeeded(mels_config_preset(&settings->config, preset, &error), &error) ||
        !set_options(&settings->config, options))
        return false;
    const char **given = keys_of(options);
    const bool attached = given && attach_tables(settings, tables, given);
    PyMem_Free(given);
    return attached;
}

void mels_py_settings_release(mels_py_settings *settings) {
    for (int i = 0; i < MELS_PY_TABLES; i++)
        PyBuffer_Release(&settings->tables[i]);
}

PyObject *mels_py_option(const mels_config *config, const char *name) {
    mels_error error = MELS_INIT(mels_error);
    char text[MELS_VALUE_BYTES];
    if (mels_config_get(config, name, text, sizeof text, &error) != MELS_OK)
        return mels_py_raise(&error);
    return PyUnicode_FromString(text);
}

static PyObject *options_of(const mels_config *config) {
    PyObject *options = PyDict_New();
    mels_option_info info = MELS_INIT(mels_option_info);
    for (size_t i = 0; options && mels_option_at(i, &info); i++) {
        PyObject *text = mels_py_option(config, info.name);
        if (!text || PyDict_SetItemString(options, info.name, text) < 0)
            Py_CLEAR(options);
        Py_XDECREF(text);
    }
    return options;
}

static PyObject *bytes_of(const float *values, size_t count) {
    return PyBytes_FromStringAndSize((const char *)values, (Py_ssize_t)(count * sizeof *values));
}

static PyObject *raise_for_file(mels_error *error) {
    /* DecodeError is for audio. */
    error->status = error->status == MELS_ERR_IO || error->status == MELS_ERR_MEMORY ? error->status : MELS_ERR_CONFIG;
    return mels_py_raise(error);
}

PyObject *mels_py_settings_text(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *path;
    mels_error error = MELS_INIT(mels_error);
    mels_loaded *loaded = NULL;
    if (!PyArg_ParseTuple(args, "y", &path))
        return NULL;
    if (mels_config_load(NULL, path, NULL, &loaded, &error) != MELS_OK)
        return raise_for_file(&error);
    PyObject *text = PyBytes_FromString(loaded->text);
    mels_free(loaded);
    return text;
}

PyObject *mels_py_load_settings(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *path;
    PyObject *overrides;
    if (!PyArg_ParseTuple(args, "yO!", &path, &PyDict_Type, &overrides))
        return NULL;
    const char **given = keys_of(overrides);
    if (!given)
        return NULL;
    mels_error error = MELS_INIT(mels_error);
    mels_config config = MELS_INIT(mels_config);
    mels_loaded *loaded = NULL;
    const mels_status status = mels_config_load(&config, path, given, &loaded, &error);
    PyMem_Free(given);
    if (status != MELS_OK)
        return raise_for_file(&error);
    PyObject *found = Py_BuildValue(
        "(sNNNN)", loaded->preset, options_of(&config), bytes_of(config.custom_window, config.custom_window_count),
        bytes_of(config.custom_filterbank, config.custom_filterbank_count), bytes_of(config.stats, config.stats_count));
    mels_free(loaded);
    return found;
}
