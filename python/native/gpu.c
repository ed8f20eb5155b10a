/* Plan.transform_device and Plan.wait: clips that are in a GPU's memory. */
#include "native.h"

/* What the library's items point at. */
typedef struct item_parts {
    mels_clip clip;
    mels_output output;
    mels_result result;
} item_parts;

typedef struct item_list {
    mels_cuda_item *items;
    item_parts *parts;
    Py_ssize_t count;
} item_list;

static bool make_items(item_list *list, Py_ssize_t count, const mels_clip *clip) {
    *list = (item_list){PyMem_Calloc((size_t)count, sizeof *list->items),
                        PyMem_Calloc((size_t)count, sizeof *list->parts), count};
    if (!list->items || !list->parts) {
        PyErr_NoMemory();
        return false;
    }
    for (Py_ssize_t i = 0; i < count; i++) {
        item_parts *parts = &list->parts[i];
        *parts = (item_parts){*clip, MELS_INIT(mels_output), MELS_INIT(mels_result)};
        list->items[i] = (mels_cuda_item){
            .size = sizeof(mels_cuda_item), .clip = &parts->clip, .output = &parts->output, .result = &parts->result};
    }
    return true;
}

static void free_items(item_list *list) {
    PyMem_Free(list->items);
    PyMem_Free(list->parts);
}

typedef mels_status device_call(mels_engine *, const mels_cuda_item *, size_t, void *, mels_error *);

static bool run_items(mels_py_plan *plan, const item_list *list, device_call *run, void *stream) {
    mels_engine *engine = mels_py_borrow(plan);
    if (!engine)
        return false;
    mels_error error = MELS_INIT(mels_error);
    mels_py_call call = {0};
    mels_py_leave(&call);
    const mels_status status = run(engine, list->items, (size_t)list->count, stream, &error);
    mels_py_return(&call);
    mels_py_give_back(plan, engine);
    if (status != MELS_OK)
        mels_py_raise(&error);
    return status == MELS_OK;
}

static int to_address(PyObject *object, void *address) {
    *(void **)address = PyLong_AsVoidPtr(object);
    return !PyErr_Occurred();
}

static bool read_item(PyObject *fields, mels_cuda_item *item, item_parts *parts) {
    long long count, capacity, strides[3];
    int int16;
    if (!PyArg_Parse(fields, "(O&LpiiO&LLLL)", to_address, &item->samples, &count, &int16, &parts->clip.sample_rate,
                     &parts->clip.channels, to_address, &parts->output.data, &capacity, &strides[0], &strides[1],
                     &strides[2]))
        return false;
    item->count = count;
    parts->clip.format = int16 ? MELS_S16 : MELS_F32;
    parts->output.capacity = capacity;
    parts->output.frame_stride = strides[0];
    parts->output.bin_stride = strides[1];
    parts->output.channel_stride = strides[2];
    return true;
}

static PyObject *outcomes_of(const item_list *list) {
    PyObject *outcomes = PyList_New(list->count);
    for (Py_ssize_t i = 0; outcomes && i < list->count; i++) {
        PyObject *outcome = mels_py_outcome(&list->parts[i].result);
        if (!outcome || PyList_SetItem(outcomes, i, outcome) < 0)
            Py_CLEAR(outcomes);
    }
    return outcomes;
}

/* Device memory has no buffer protocol, so here alone the package answers for the addresses. */
PyObject *mels_py_transform_device(PyObject *self, PyObject *args) {
    mels_clip clip = MELS_INIT(mels_clip);
    PyObject *fields, *outcomes = NULL;
    void *stream;
    int cut, resample;
    if (!PyArg_ParseTuple(args, "O!O&O&pp", &PyList_Type, &fields, to_address, &stream, mels_py_to_seed, &clip, &cut,
                          &resample))
        return NULL;
    clip.flags |= cut ? MELS_CLIP_CUT_TO_FIT : 0;
    item_list list;
    bool good = make_items(&list, PyList_Size(fields), &clip);
    for (Py_ssize_t i = 0; good && i < list.count; i++)
        good = read_item(PyList_GetItem(fields, i), &list.items[i], &list.parts[i]);
    if (good && run_items((mels_py_plan *)self, &list,
                          resample ? mels_engine_resample_device : mels_engine_transform_device, stream))
        outcomes = outcomes_of(&list);
    free_items(&list);
    return outcomes;
}

/* Waits for the engines that no other thread is using. The first failure is raised. */
PyObject *mels_py_wait(PyObject *self, PyObject *Py_UNUSED(args)) {
    mels_py_plan *plan = (mels_py_plan *)self;
    mels_engine *engines[MELS_PY_IDLE_ENGINES];
    int count = 0;
    while (count < MELS_PY_IDLE_ENGINES && (engines[count] = mels_py_take_idle(plan)))
        count++;
    mels_error error = MELS_INIT(mels_error);
    mels_py_call call = {0};
    mels_py_leave(&call);
    for (int i = 0; i < count; i++)
        mels_engine_wait(engines[i], error.status == MELS_OK ? &error : NULL);
    mels_py_return(&call);
    while (count > 0)
        mels_py_give_back(plan, engines[--count]);
    return error.status == MELS_OK ? Py_NewRef(Py_None) : mels_py_raise(&error);
}
