/* Lets Ctrl-C stop the library's long calls. */

#pragma once

#include <Python.h>

/* interruptible (function, arguments, keywords) */
PyObject *gt_call_interruptibly (PyObject *module, PyObject *const *arguments, Py_ssize_t count);

PyObject *gt_prepare_fork (PyObject *module, PyObject *nothing);

/* Returns -1 with an exception set if it fails. */
int gt_init_interrupts (void);
