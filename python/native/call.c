/* Releasing the GIL, noticing Ctrl-C meanwhile, and turning the library's errors into exceptions. */
#include "native.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

#if defined(_WIN32)
#include <windows.h>
#endif

/* Taking the GIL can cost a 5 ms wait, so it is taken only as often as a person at the keyboard would notice, unless
 * the caller may cancel. */
enum { POLL_INTERVAL_MS = 100, CANCEL_INTERVAL_MS = 20 };

static PyObject *decode_error, *too_long_error, *cancelled_error;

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

bool mels_py_take_turn(atomic_bool *busy, const char *what) {
    if (!atomic_exchange(busy, true))
        return true;
    PyErr_Format(PyExc_RuntimeError, "another thread is using this %s", what);
    return false;
}

static bool asks_to_stop(PyObject *is_cancelled) {
    if (PyErr_Occurred() || PyErr_CheckSignals() != 0)
        return true;
    if (!is_cancelled)
        return false;
    PyObject *answer = PyObject_CallNoArgs(is_cancelled);
    const bool stops = !answer || PyObject_IsTrue(answer) != 0;
    Py_XDECREF(answer);
    return stops;
}

bool mels_py_poll(mels_py_call *call) {
    const int64_t now = now_ms(), interval = call->is_cancelled ? CANCEL_INTERVAL_MS : POLL_INTERVAL_MS;
    if (call->next_poll_ms == 0)
        call->next_poll_ms = now + interval;
    if (!call->thread || now < call->next_poll_ms)
        return false;
    mels_py_return(call);
    const bool stops = asks_to_stop(call->is_cancelled);
    mels_py_leave(call);
    /* Once it stops, every later poll must say so too. */
    if (!stops)
        call->next_poll_ms = now + interval;
    return stops;
}

/* The exception lives as long as the process. */
static PyObject *add_exception(PyObject *module, const char *name, PyObject *base, const char *doc) {
    PyObject *exception = base ? PyErr_NewExceptionWithDoc(name, doc, base, NULL) : NULL;
    return exception && PyModule_AddObjectRef(module, strchr(name, '.') + 1, exception) == 0 ? exception : NULL;
}

int mels_py_add_exceptions(PyObject *module) {
    decode_error =
        add_exception(module, "melstream.DecodeError", PyExc_ValueError, "The input is not audio, or is not whole.");
    too_long_error = add_exception(module, "melstream.TooLong", decode_error, "The audio is longer than max_seconds.");
    cancelled_error = add_exception(module, "melstream.Cancelled", too_long_error ? PyExc_Exception : NULL,
                                    "The event that was given as `cancel` was set.");
    return cancelled_error ? 0 : -1;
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
    case MELS_ERR_CAPACITY:
        return PyExc_ValueError;
    case MELS_ERR_TOO_LONG:
        return too_long_error;
    case MELS_ERR_CANCELLED:
        return cancelled_error;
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

PyObject *mels_py_exception(const mels_error *error) {
    /* The library puts advice that only C can follow last, behind these words. */
    char text[MELS_MESSAGE_BYTES];
    const char *advice = strstr(error->message, "; in C, ");
    snprintf(text, advice ? (size_t)(advice - error->message) + 1 : sizeof text, "%s", error->message);
    PyObject *message = mels_py_text(error->fault == MELS_FAULT_CALLER ? text : error->message);
    /* Given an errno, OSError turns into FileNotFoundError and its kin. */
    bool has_errno = error->status == MELS_ERR_IO && error->os_error != 0;
    PyObject *arguments = has_errno ? Py_BuildValue("(iN)", error->os_error, message) : Py_BuildValue("(N)", message);
    PyObject *exception = arguments ? PyObject_CallObject(exception_for(error->status), arguments) : NULL;
    Py_XDECREF(arguments);
    return exception;
}

PyObject *mels_py_raise(const mels_error *error) {
    PyObject *exception = PyErr_Occurred() ? NULL : mels_py_exception(error);
    if (exception)
        PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
    Py_XDECREF(exception);
    return NULL;
}

void mels_py_free(PyObject *self) {
    PyObject *type = (PyObject *)Py_TYPE(self);
    PyObject_Free(self);
    Py_DECREF(type);
}
