/* Releasing the GIL, noticing Ctrl-C meanwhile, and turning the library's errors into exceptions. */
#include "native.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

#if defined(_WIN32)
#include <windows.h>
#endif

/* Taking the GIL can cost a 5 ms wait, so it is taken only as often as a person at the keyboard would notice. */
enum { POLL_INTERVAL_MS = 100 };

static PyObject *decode_error, *capacity_error;

static int64_t now_ms(void) {
#if defined(_WIN32)
    return (int64_t)GetTickCount64();
#else
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
#endif
}

void mels_py_leave(mels_py_call *call) {
    call->thread = PyEval_SaveThread();
}

void mels_py_return(mels_py_call *call) {
    PyEval_RestoreThread(call->thread);
    call->thread = NULL;
}

int mels_py_poll(void *user) {
    mels_py_call *call = user;
    if (!call->thread)
        return 0;
    int64_t now = now_ms();
    if (call->next_poll_ms == 0)
        call->next_poll_ms = now + POLL_INTERVAL_MS;
    if (now < call->next_poll_ms)
        return 0;

    mels_py_return(call);
    if (!PyErr_Occurred() && PyErr_CheckSignals() == 0 && call->stop)
        Py_XDECREF(PyObject_CallNoArgs(call->stop));
    int cancelled = PyErr_Occurred() != NULL;
    mels_py_leave(call);
    /* Once cancelled, every later poll must say so too. */
    if (!cancelled)
        call->next_poll_ms = now + POLL_INTERVAL_MS;
    return cancelled;
}

int mels_py_add_exceptions(PyObject *module) {
    decode_error = PyErr_NewExceptionWithDoc("melstream.DecodeError", "The input is not audio, or is not whole.",
                                             PyExc_ValueError, NULL);
    if (PyModule_AddObjectRef(module, "DecodeError", decode_error) < 0)
        return -1;
    capacity_error = PyErr_NewException("melstream._native.CapacityError", PyExc_ValueError, NULL);
    return PyModule_AddObjectRef(module, "CapacityError", capacity_error);
}

PyObject *mels_py_text(const char *text) {
    static const char hex[] = "0123456789abcdef";
    char escaped[4 * MELS_MESSAGE_BYTES];
    size_t length = 0;
    for (const unsigned char *c = (const unsigned char *)text; *c && length + 4 <= sizeof escaped; c++) {
        if (*c < ' ' || *c == 0x7f) {
            const char code[] = {'\\', 'x', hex[*c >> 4], hex[*c & 15]};
            memcpy(escaped + length, code, sizeof code);
            length += sizeof code;
        } else {
            escaped[length++] = (char)*c;
        }
    }
    return PyUnicode_DecodeUTF8(escaped, (Py_ssize_t)length, "backslashreplace");
}

static PyObject *exception_for(mels_status status) {
    switch (status) {
    case MELS_ERR_ARGUMENT:
    case MELS_ERR_CONFIG:
    case MELS_ERR_SAMPLE:
        return PyExc_ValueError;
    case MELS_ERR_CAPACITY:
        return capacity_error;
    case MELS_ERR_FORMAT:
    case MELS_ERR_DAMAGED:
        return decode_error;
    case MELS_ERR_MEMORY:
        return PyExc_MemoryError;
    case MELS_ERR_IO:
        return PyExc_OSError;
    case MELS_ERR_UNSUPPORTED:
        return PyExc_NotImplementedError;
    default:
        return PyExc_RuntimeError;
    }
}

PyObject *mels_py_raise_of_file(mels_error error) {
    if (error.status == MELS_ERR_SAMPLE && error.fault == MELS_FAULT_INPUT)
        error.status = MELS_ERR_DAMAGED;
    return mels_py_raise(&error);
}

PyObject *mels_py_raise(const mels_error *error) {
    if (PyErr_Occurred())
        return NULL;
    /* The library puts advice that only C can follow last, behind these words. */
    char text[MELS_MESSAGE_BYTES];
    const char *advice = strstr(error->message, "; in C, ");
    snprintf(text, advice ? (size_t)(advice - error->message) + 1 : sizeof text, "%s", error->message);
    PyObject *message = mels_py_text(error->fault == MELS_FAULT_CALLER ? text : error->message);
    /* Given an errno, OSError turns into FileNotFoundError and its kin. */
    bool has_errno = error->status == MELS_ERR_IO && error->os_error != 0;
    PyObject *arguments = has_errno ? Py_BuildValue("(iN)", error->os_error, message) : Py_BuildValue("(N)", message);
    PyObject *exception = arguments ? PyObject_CallObject(exception_for(error->status), arguments) : NULL;
    if (exception &&
        (error->fault == MELS_FAULT_INPUT || PyObject_SetAttrString(exception, "_beyond_input", Py_True) == 0))
        PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
    Py_XDECREF(exception);
    Py_XDECREF(arguments);
    return NULL;
}

void mels_py_free(PyObject *self) {
    PyObject *type = (PyObject *)Py_TYPE(self);
    PyObject_Free(self);
    Py_DECREF(type);
}
