/* The checksum that a corpus's manifest has for an output. */
#include "native.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

PyObject *mels_py_checksum(PyObject *Py_UNUSED(module), PyObject *args) {
    Py_buffer content;
    if (!PyArg_ParseTuple(args, "y*", &content))
        return NULL;
    const unsigned long long checksum = XXH64(content.buf ? content.buf : "", (size_t)content.len, 0);
    PyBuffer_Release(&content);
    return PyLong_FromUnsignedLongLong(checksum);
}
