/* Plan: settings, their mels_plan, and the device that transforms whole clips. */
#include "native.h"

PyTypeObject *mels_py_plan_type;

static bool create(mels_py_plan *self, const char *device, size_t max_device_bytes) {
    mels_error error = MELS_INIT(mels_error);
    self->info = MELS_INIT(mels_plan_info);
    self->spec = (mels_engine_spec){
        .size = sizeof self->spec, .config = &self->settings.config, .max_device_bytes = max_device_bytes};
    if (mels_plan_create(self->spec.config, &self->plan, &error) != MELS_OK ||
        mels_device_parse(device, &self->spec.device, &error) != MELS_OK) {
        mels_py_raise(&error);
        return false;
    }
    self->spec.plan = self->plan;
    mels_plan_describe(self->plan, &self->info);
    if (self->spec.device == MELS_DEVICE_CPU)
        return true;
    /* A GPU shows at once whether it can serve, and stays this plan's whatever becomes current later. */
    mels_engine *first = mels_py_borrow(self);
    if (!first)
        return false;
    self->spec.device = mels_engine_device(first);
    mels_py_give_back(self, first);
    return true;
}

static PyObject *plan_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords)) {
    const char *preset, *device;
    PyObject *options, *tables;
    Py_ssize_t max_device_bytes;
    if (!PyArg_ParseTuple(args, "sO!O!sn", &preset, &PyDict_Type, &options, &PyDict_Type, &tables, &device,
                          &max_device_bytes))
        return NULL;
    mels_py_plan *self = (mels_py_plan *)PyType_GenericAlloc(type, 0);
    if (self && mels_py_settings_make(&self->settings, preset, options, tables) &&
        create(self, device, (size_t)max_device_bytes))
        return (PyObject *)self;
    Py_XDECREF((PyObject *)self);
    return NULL;
}

static void plan_dealloc(PyObject *object) {
    mels_py_plan *self = (mels_py_plan *)object;
    for (mels_engine *engine; (engine = mels_py_take_idle(self));)
        mels_engine_destroy(engine);
    mels_plan_destroy(self->plan);
    mels_py_settings_release(&self->settings);
    mels_py_free(object);
}

/* Counting calls give no reason for a refusal, but a check of the same rate does. */
static PyObject *count_or_raise(mels_py_plan *self, int64_t count, int32_t sample_rate) {
    if (count >= 0)
        return PyLong_FromLongLong(count);
    mels_error error = MELS_INIT(mels_error);
    const mels_clip clip = {
        .size = sizeof clip, .sample_rate = sample_rate, .channels = Py_MAX(self->settings.config.channel + 1, 1)};
    if (mels_plan_check_clip(self->plan, &clip, &error) != MELS_OK)
        return mels_py_raise(&error);
    return PyErr_Format(PyExc_ValueError, "the number of samples is negative or too large");
}

static PyObject *plan_frames(PyObject *object, PyObject *args) {
    mels_py_plan *self = (mels_py_plan *)object;
    long long samples;
    int sample_rate;
    if (!PyArg_ParseTuple(args, "Li", &samples, &sample_rate))
        return NULL;
    return count_or_raise(self, mels_plan_frames(self->plan, samples, sample_rate), sample_rate);
}

static PyObject *plan_latency(PyObject *object, PyObject *args) {
    mels_py_plan *self = (mels_py_plan *)object;
    int sample_rate;
    if (!PyArg_ParseTuple(args, "i", &sample_rate))
        return NULL;
    return count_or_raise(self, mels_plan_latency(self->plan, sample_rate), sample_rate);
}

static PyObject *plan_option(PyObject *object, PyObject *args) {
    const char *name;
    if (!PyArg_ParseTuple(args, "s", &name))
        return NULL;
    return mels_py_option(&((mels_py_plan *)object)->settings.config, name);
}

static PyObject *plan_json(PyObject *object, PyObject *args) {
    const char *preset;
    if (!PyArg_ParseTuple(args, "s", &preset))
        return NULL;
    mels_error error = MELS_INIT(mels_error);
    char *text = NULL;
    if (mels_config_json(&((mels_py_plan *)object)->settings.config, preset, NULL, &text, &error) != MELS_OK)
        return mels_py_raise(&error);
    PyObject *bytes = PyBytes_FromString(text);
    mels_free(text);
    return bytes;
}

static PyObject *give_table(PyObject *object, PyObject *out, __typeof__(mels_config_window) *give) {
    Py_buffer view;
    if (!mels_py_get_floats(out, &view, true))
        return NULL;
    mels_error error = MELS_INIT(mels_error);
    const mels_status status =
        give(&((mels_py_plan *)object)->settings.config, view.buf, (size_t)view.len / sizeof(float), &error);
    PyBuffer_Release(&view);
    return status == MELS_OK ? Py_NewRef(Py_None) : mels_py_raise(&error);
}

static PyObject *plan_window(PyObject *object, PyObject *out) {
    return give_table(object, out, mels_config_window);
}

static PyObject *plan_filterbank(PyObject *object, PyObject *out) {
    return give_table(object, out, mels_config_filterbank);
}

static PyObject *plan_describe(PyObject *object, PyObject *Py_UNUSED(args)) {
    const mels_py_plan *self = (mels_py_plan *)object;
    const mels_plan_info *info = &self->info;
    return Py_BuildValue("(iiiiiiiii)", info->sample_rate, info->bins, info->win_length, info->hop_length,
                         info->empty_filters, info->floats_per_bin == 2, info->layout == MELS_LAYOUT_BINS_FRAMES,
                         self->settings.config.channel == MELS_CHANNEL_ALL, self->spec.device - MELS_DEVICE_CUDA_0);
}

static PyObject *plan_memory(PyObject *object, PyObject *Py_UNUSED(args)) {
    const mels_py_plan *self = (mels_py_plan *)object;
    mels_error error = MELS_INIT(mels_error);
    mels_memory cpu = MELS_INIT(mels_memory);
    mels_cuda_memory gpu = MELS_INIT(mels_cuda_memory);
    if (mels_config_check(self->spec.config, &cpu, &error) != MELS_OK ||
        mels_engine_check(&self->spec, &gpu, &error) != MELS_OK)
        return mels_py_raise(&error);
    const size_t host = cpu.workspace_bytes + cpu.converter_bytes + cpu.table_bytes + cpu.filter_bytes +
                        gpu.pinned_bytes + gpu.host_bytes;
    return Py_BuildValue("(KK)", (unsigned long long)host, (unsigned long long)gpu.device_bytes);
}

static PyMethodDef methods[] = {{"describe", plan_describe, METH_NOARGS, NULL},
                                {"filterbank", plan_filterbank, METH_O, NULL},
                                {"frames", plan_frames, METH_VARARGS, NULL},
                                {"json", plan_json, METH_VARARGS, NULL},
                                {"latency", plan_latency, METH_VARARGS, NULL},
                                {"memory", plan_memory, METH_NOARGS, NULL},
                                {"option", plan_option, METH_VARARGS, NULL},
                                {"transform", mels_py_transform, METH_VARARGS, NULL},
                                {"transform_device", mels_py_transform_device, METH_VARARGS, NULL},
                                {"wait", mels_py_wait, METH_NOARGS, NULL},
                                {"window", plan_window, METH_O, NULL},
                                {0}};

static PyType_Slot slots[] = {{Py_tp_new, plan_new}, {Py_tp_dealloc, plan_dealloc}, {Py_tp_methods, methods}, {0}};

PyType_Spec mels_py_plan_spec = {"melstream._native.Plan", sizeof(mels_py_plan), 0, Py_TPFLAGS_DEFAULT, slots};
