// Turning an exception that a kernel has raised into the error of its step.
#include <Python.h>

#include "kernel.h"

void wp_fail(wp_slot *slot) {
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    PyErr_NormalizeException(&type, &value, &traceback);
    PyObject *text = value ? PyObject_Repr(value) : NULL;
    const char *message = text ? PyUnicode_AsUTF8(text) : NULL;
    weft_batch_fail(slot->batch, WEFT_ERROR_CALLBACK, message ? message : "an exception");
    PyErr_Clear();
    Py_XDECREF(text);
    Py_XDECREF(type);
    Py_XDECREF(value);
    Py_XDECREF(traceback);
}
