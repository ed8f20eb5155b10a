/* The library's items, appended to the flat arrays of melstream._index, which describes them. */
#include "native.h"

#include "melstream_dataset.h"
#include "text/json.h"

#include <stdlib.h>
#include <string.h>

/* As melstream._index.ROW. */
typedef struct row {
    uint64_t text, context;
    double offset, duration;
    int64_t first_byte, byte_count;
    uint32_t text_bytes, line, reading;
    int16_t channel;
    uint16_t shared;
} row;

enum { RECENT_CONTEXTS = 64 };

/* A bytearray that is longer than what it holds, until the end. */
typedef struct buffer {
    PyObject *array;
    char *data;
    size_t used, capacity;
} buffer;

typedef struct builder {
    mels_py_call call;
    PyObject *report;
    uint32_t reading;
    buffer rows, text, contexts;
    size_t recent[RECENT_CONTEXTS], context_count;
    size_t input;         /* of the last item */
    size_t unsorted_from; /* the first byte of the rows of the folder that is being read */
} builder;

/* ---- The arrays. A function that returns false has raised. ---- */

static bool resize(buffer *to, size_t capacity) {
    if (PyByteArray_Resize(to->array, (Py_ssize_t)capacity) != 0)
        return false;
    to->data = PyByteArray_AsString(to->array);
    to->capacity = capacity;
    return true;
}

static bool append(builder *self, buffer *to, const void *data, size_t bytes) {
    if (to->used + bytes > to->capacity) {
        mels_py_return(&self->call);
        const bool has_room = resize(to, to->used + to->used / 2 + bytes + 4096);
        mels_py_leave(&self->call);
        if (!has_room)
            return false;
    }
    if (bytes)
        memcpy(to->data + to->used, data, bytes);
    to->used += bytes;
    return true;
}

static bool append_string(builder *self, buffer *to, const char *string, size_t length) {
    return append(self, to, string, length) && append(self, to, "", 1);
}

static bool report(builder *self, const char *kind, const char *text, bool is_path) {
    mels_py_return(&self->call);
    PyObject *answer = PyErr_Occurred()
                           ? NULL
                           : PyObject_CallFunction(self->report, "sN", kind,
                                                   is_path ? PyUnicode_DecodeFSDefault(text) : mels_py_text(text));
    Py_XDECREF(answer);
    mels_py_leave(&self->call);
    return answer != NULL;
}

/* ---- Rows ---- */

/* The names go to the context, and the values to the row's text. */
static bool append_fields(builder *self, const char *fields) {
    mels_json_reader reader = {.cursor = fields};
    mels_json_member member;
    for (size_t comma = 0; *fields && mels_json_next(&reader, &member) > 0; comma = 1)
        if (!append(self, &self->contexts, ",", comma) ||
            !append(self, &self->contexts, member.quoted_name.start, member.quoted_name.length) ||
            !append(self, &self->text, ",", comma) ||
            !append(self, &self->text, member.value.start, member.value.length))
            return false;
    return true;
}

/* Takes the context that has just been appended back, if a recent one is the same. Returns the place of the one to use.
 */
static size_t share_context(builder *self, size_t start) {
    buffer *contexts = &self->contexts;
    const size_t bytes = contexts->used - start;
    for (size_t i = 0; i < self->context_count && i < RECENT_CONTEXTS; i++)
        if (memcmp(contexts->data + self->recent[i], contexts->data + start, bytes) == 0) {
            contexts->used = start;
            return self->recent[i];
        }
    return self->recent[self->context_count++ % RECENT_CONTEXTS] = start;
}

/* An id is mostly the start of the path. */
static size_t shared_length(const char *id, const char *written) {
    size_t length = 0;
    written += strspn(written, "/");
    while (id[length] && id[length] == written[length])
        length++;
    return length;
}

static bool append_row(builder *self, const mels_item *item) {
    const mels_request *request = item->request;
    const char *path = request->source->path, *listed_in = item->listed_in ? item->listed_in : "";
    const size_t text = self->text.used, context = self->contexts.used, shared = shared_length(item->id, item->written);
    const char has_start = request->flags & MELS_REQUEST_ROUNDED_DURATION ? '0' : '1';
    if (!append_string(self, &self->text, item->written, strlen(item->written)) ||
        !append_string(self, &self->text, item->id + shared, strlen(item->id + shared)) ||
        !append_string(self, &self->contexts, &has_start, 1) ||
        !append_string(self, &self->contexts, listed_in, strlen(listed_in)) ||
        !append_string(self, &self->contexts, path, (size_t)(item->written - path)) ||
        !append_fields(self, item->fields) || !append(self, &self->contexts, "", 1))
        return false;
    const row made = {text,
                      share_context(self, context),
                      request->offset,
                      request->duration,
                      request->source->first_byte,
                      request->source->byte_count,
                      (uint32_t)(self->text.used - text),
                      (uint32_t)item->line,
                      self->reading,
                      (int16_t)(request->flags & MELS_REQUEST_CHANNEL ? request->channel : -1),
                      (uint16_t)shared};
    const bool is_new_shard = item->flags & MELS_ITEM_MEMBER && made.context == context;
    return append(self, &self->rows, &made, sizeof made) && (!is_new_shard || report(self, "shard", path, true));
}

/* While they are sorted, rows hold the addresses of their texts, which start with their paths. */
static int compare_paths(const void *a, const void *b) {
    return strcmp((const char *)(uintptr_t)((const row *)a)->text, (const char *)(uintptr_t)((const row *)b)->text);
}

static void sort_folder(builder *self) {
    const size_t count = (self->rows.used - self->unsorted_from) / sizeof(row);
    if (count < 2)
        return;
    row *rows = (row *)(void *)(self->rows.data + self->unsorted_from);
    for (size_t i = 0; i < count; i++)
        rows[i].text += (uintptr_t)self->text.data;
    qsort(rows, count, sizeof *rows, compare_paths);
    for (size_t i = 0; i < count; i++)
        rows[i].text -= (uintptr_t)self->text.data;
}

/* ---- The visit ---- */

static mels_status take(void *user, const mels_item *item, mels_error *Py_UNUSED(error)) {
    builder *self = user;
    if (item->input != self->input) {
        sort_folder(self);
        self->unsorted_from = self->rows.used;
        self->input = item->input;
    }
    const bool goes_on = item->problem ? report(self, "problem", item->problem, false) : append_row(self, item);
    if (!(item->flags & MELS_ITEM_IN_FOLDER))
        self->unsorted_from = self->rows.used;
    return goes_on ? MELS_OK : MELS_ERR_CANCELLED;
}

static void warn(void *user, const char *message) {
    report(user, "warning", message, false);
}

static int is_cancelled(void *user) {
    return mels_py_poll(&((builder *)user)->call);
}

/* An "O&" converter from bytes or None. */
static int to_string(PyObject *object, void *string) {
    *(const char **)string = NULL;
    return object == Py_None || PyArg_Parse(object, "y", string);
}

static bool read_spec(PyObject *flags, PyObject *where, PyObject *how, mels_dataset_spec *spec,
                      mels_source_spec *source) {
    long long time_unit;
    int whole_files;
    PyObject *unused;
    if (!PyArg_ParseTuple(flags, "O&O&O&O&O&O&O&O&O&O&O&Lp", to_string, &spec->segments, to_string, &spec->root,
                          to_string, &spec->path_column, to_string, &spec->id_column, to_string, &spec->offset_column,
                          to_string, &spec->duration_column, to_string, &spec->end_column, to_string,
                          &spec->channel_column, to_string, &spec->columns, to_string, &spec->path_template, to_string,
                          &spec->audio_root, &time_unit, &whole_files))
        return false;
    spec->time_unit = time_unit;
    spec->whole_files = whole_files;
    spec->source = source;
    return mels_py_read_source(where, how, source, &unused);
}

static mels_dataset_input *read_inputs(PyObject *tuples) {
    const Py_ssize_t count = PyTuple_Size(tuples);
    mels_dataset_input *inputs = PyMem_Calloc((size_t)count + 1, sizeof *inputs);
    if (!inputs)
        PyErr_NoMemory();
    for (Py_ssize_t i = 0; inputs && i < count; i++) {
        int kind = 0;
        inputs[i].size = sizeof *inputs;
        const int is_read = PyArg_Parse(PyTuple_GetItem(tuples, i), "(yidd)", &inputs[i].path, &kind, &inputs[i].offset,
                                        &inputs[i].duration);
        inputs[i].kind = kind;
        if (!is_read) {
            PyMem_Free(inputs);
            inputs = NULL;
        }
    }
    return inputs;
}

static mels_status build(builder *self, const mels_dataset_spec *spec, mels_dataset_summary *summary,
                         mels_error *error) {
    enum { BUFFERS = 3 };
    buffer *const buffers[BUFFERS] = {&self->rows, &self->text, &self->contexts};
    for (size_t i = 0; i < BUFFERS; i++) {
        buffers[i]->used = buffers[i]->capacity = (size_t)PyByteArray_Size(buffers[i]->array);
        buffers[i]->data = PyByteArray_AsString(buffers[i]->array);
    }
    self->unsorted_from = self->rows.used;
    mels_py_leave(&self->call);
    const mels_status status = mels_dataset_visit(spec, summary, error);
    sort_folder(self);
    mels_py_return(&self->call);
    for (size_t i = 0; i < BUFFERS && !PyErr_Occurred(); i++)
        resize(buffers[i], buffers[i]->used);
    return status;
}

PyObject *mels_py_read_dataset(PyObject *Py_UNUSED(module), PyObject *args) {
    builder self = {0};
    mels_dataset_spec spec = {
        .size = sizeof spec, .open_shards = 1, .user = &self, .take = take, .warn = warn, .cancelled = is_cancelled};
    mels_source_spec source;
    mels_dataset_summary summary = MELS_INIT(mels_dataset_summary);
    mels_error error = MELS_INIT(mels_error);
    PyObject *inputs, *flags, *where, *how;
    if (!PyArg_ParseTuple(args, "O!O!O!O!IYYYO", &PyTuple_Type, &inputs, &PyTuple_Type, &flags, &PyTuple_Type, &where,
                          &PyTuple_Type, &how, &self.reading, &self.rows.array, &self.text.array, &self.contexts.array,
                          &self.report) ||
        !read_spec(flags, where, how, &spec, &source))
        return NULL;
    mels_dataset_input *given = read_inputs(inputs);
    spec.inputs = given;
    spec.input_count = (size_t)PyTuple_Size(inputs);
    const mels_status status = given ? build(&self, &spec, &summary, &error) : MELS_ERR_ARGUMENT;
    PyMem_Free(given);
    error.status = error.os_error ? MELS_ERR_IO : error.status; /* a manifest that cannot be opened is an OSError */
    return status == MELS_OK && !PyErr_Occurred() ? mels_py_text(summary.doubt) : mels_py_raise(&error);
}
