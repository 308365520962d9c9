/* The part of the Python binding that introspection cannot do: sharing memory with other libraries
 * through the buffer protocol and DLPack capsules. */

#include "interrupt.h"

#include <gtensor/gtensor.h>

/* The start of the table that PyGObject publishes for extensions. Its own header needs more than
 * the stable ABI. */
static const struct
{
  void *register_class;
  void *register_wrapper;
  void *lookup_class;
  PyObject *(*wrap) (GObject *object);
} * pygobject;

/* Indexed by whether the struct inside is versioned. */
static const char *const fresh_names[] = { "dltensor", "dltensor_versioned" };
static const char *const used_names[] = { "used_dltensor", "used_dltensor_versioned" };

static PyObject *
raise_error (GError *error)
{
  PyObject *errors = PyImport_ImportModule ("gtensor._errors");
  PyObject *exception = errors
                            ? PyObject_CallMethod (errors, "make_error", "ssi", error->message,
                                                   g_quark_to_string (error->domain), error->code)
                            : NULL;

  if (exception)
    PyErr_SetObject ((PyObject *) Py_TYPE (exception), exception);
  Py_XDECREF (exception);
  Py_XDECREF (errors);
  g_error_free (error);
  return NULL;
}

static PyObject *
wrap_tensor (GtensorTensor *tensor)
{
  PyObject *wrapper = pygobject->wrap (G_OBJECT (tensor));

  g_object_unref (tensor);
  return wrapper;
}

static void
release_buffer (gpointer buffer)
{
  /* After the interpreter has gone, so has the memory's owner. */
  if (Py_IsInitialized ())
    {
      PyGILState_STATE state = PyGILState_Ensure ();
      PyBuffer_Release (buffer);
      PyGILState_Release (state);
    }
  g_free (buffer);
}

static GtensorDtype
dtype_of_buffer (const Py_buffer *buffer)
{
  static const GtensorDtype by_size[][9] = {
    { [1] = GTENSOR_DTYPE_BOOL },
    { [1] = GTENSOR_DTYPE_INT8,
      [2] = GTENSOR_DTYPE_INT16,
      [4] = GTENSOR_DTYPE_INT32,
      [8] = GTENSOR_DTYPE_INT64 },
    { [1] = GTENSOR_DTYPE_UINT8,
      [2] = GTENSOR_DTYPE_UINT16,
      [4] = GTENSOR_DTYPE_UINT32,
      [8] = GTENSOR_DTYPE_UINT64 },
    { [2] = GTENSOR_DTYPE_FLOAT16, [4] = GTENSOR_DTYPE_FLOAT32, [8] = GTENSOR_DTYPE_FLOAT64 },
  };
  static const char *const letters[] = { "?", "bhilqn", "BHILQN", "efd" };
  const char *format = buffer->format ? buffer->format : "B";

  format += strspn (format, G_BYTE_ORDER == G_LITTLE_ENDIAN ? "@=<" : "@=>");
  for (gsize kind = 0; kind < G_N_ELEMENTS (letters); kind++)
    if (strlen (format) == 1 && strchr (letters[kind], *format) && buffer->itemsize <= 8)
      return by_size[kind][buffer->itemsize];
  return GTENSOR_DTYPE_AUTO;
}

static GtensorTensor *
tensor_for_buffer (Py_buffer *buffer)
{
  gint64 shape[GTENSOR_MAX_RANK], strides[GTENSOR_MAX_RANK];
  GtensorDtype dtype = dtype_of_buffer (buffer);

  if (dtype == GTENSOR_DTYPE_AUTO || buffer->ndim > GTENSOR_MAX_RANK)
    return NULL;

  for (int axis = 0; axis < buffer->ndim; axis++)
    {
      shape[axis] = buffer->shape[axis];
      strides[axis] = buffer->strides ? buffer->strides[axis] / buffer->itemsize : 0;
      if (buffer->strides && buffer->strides[axis] % buffer->itemsize != 0)
        return NULL;
    }
  return gtensor_tensor_new_for_data (gtensor_device_get_cpu (), buffer->buf, dtype, shape,
                                      buffer->strides ? strides : NULL, buffer->ndim,
                                      buffer->readonly, release_buffer, buffer, NULL);
}

static PyObject *
from_buffer (PyObject *module, PyObject *object)
{
  if (!PyObject_CheckBuffer (object))
    Py_RETURN_NONE;

  Py_buffer *buffer = g_new0 (Py_buffer, 1);
  GtensorTensor *tensor = PyObject_GetBuffer (object, buffer, PyBUF_RECORDS_RO) == 0
                              ? tensor_for_buffer (buffer)
                              : NULL;
  if (tensor)
    return wrap_tensor (tensor);

  PyErr_Clear ();
  release_buffer (buffer);
  Py_RETURN_NONE;
}

static PyObject *
consume_capsule (PyObject *capsule, gboolean stream_ordered)
{
  GError *error = NULL;
  gboolean versioned = PyCapsule_IsValid (capsule, fresh_names[TRUE]) != 0;
  gpointer managed = PyCapsule_GetPointer (capsule, fresh_names[versioned]);

  if (!managed)
    return NULL;

  GtensorTensor *tensor = gtensor_tensor_new_from_dlpack (managed, versioned, &error);
  if (!tensor)
    return raise_error (error);

  if (stream_ordered)
    {
      g_autoptr (GtensorBuffer) buffer = gtensor_tensor_dup_buffer (tensor, NULL);
      gtensor_buffer_set_stream_ordered (buffer);
    }
  PyCapsule_SetName (capsule, used_names[versioned]);
  return wrap_tensor (tensor);
}

static PyObject *
from_capsule (PyObject *module, PyObject *capsule)
{
  return consume_capsule (capsule, FALSE);
}

static PyObject *
from_stream_ordered_capsule (PyObject *module, PyObject *capsule)
{
  return consume_capsule (capsule, TRUE);
}

static void
delete_if_unused (PyObject *capsule)
{
  PyObject *type, *value, *traceback;

  /* A consumer that refused the capsule has an exception on its way. */
  PyErr_Fetch (&type, &value, &traceback);
  for (gboolean versioned = FALSE; versioned <= TRUE; versioned++)
    if (PyCapsule_IsValid (capsule, fresh_names[versioned]))
      gtensor_dlpack_delete (PyCapsule_GetPointer (capsule, fresh_names[versioned]), versioned);
  PyErr_Restore (type, value, traceback);
}

static PyObject *
to_capsule (PyObject *module, PyObject *arguments)
{
  GError *error = NULL;
  PyObject *pointer = NULL;
  int versioned = 0, is_copy = 0;
  long long stream = 0;

  if (!PyArg_ParseTuple (arguments, "OppL", &pointer, &versioned, &is_copy, &stream))
    return NULL;

  GtensorTensor *tensor = PyCapsule_GetPointer (pointer, NULL);
  if (!tensor)
    return NULL;

  gpointer managed = gtensor_tensor_to_dlpack (tensor, versioned, is_copy, stream, &error);
  return managed ? PyCapsule_New (managed, fresh_names[versioned], delete_if_unused)
                 : raise_error (error);
}

static PyObject *
data_address (PyObject *module, PyObject *pointer)
{
  GtensorTensor *tensor = PyCapsule_GetPointer (pointer, NULL);

  return tensor ? PyLong_FromVoidPtr (gtensor_tensor_get_data (tensor)) : NULL;
}

static PyObject *
library_folder (PyObject *module, PyObject *nothing)
{
  return PyUnicode_DecodeFSDefault (gtensor_get_library_folder ());
}

static PyMethodDef methods[] = {
  { "from_buffer", from_buffer, METH_O, NULL },
  { "from_capsule", from_capsule, METH_O, NULL },
  { "from_stream_ordered_capsule", from_stream_ordered_capsule, METH_O, NULL },
  { "to_capsule", to_capsule, METH_VARARGS, NULL },
  { "data_address", data_address, METH_O, NULL },
  { "library_folder", library_folder, METH_NOARGS, NULL },
  { "interruptible", (PyCFunction) (GCallback) gt_call_interruptibly, METH_FASTCALL, NULL },
  { "prepare_fork", gt_prepare_fork, METH_NOARGS, NULL },
  { NULL, NULL, 0, NULL },
};

PyMODINIT_FUNC PyInit__exchange (void);

PyMODINIT_FUNC
PyInit__exchange (void)
{
  static PyModuleDef definition = { PyModuleDef_HEAD_INIT, .m_name = "gtensor._exchange",
                                    .m_methods = methods };
  PyObject *gi = PyImport_ImportModule ("gi._gi");
  PyObject *table = gi ? PyObject_GetAttrString (gi, "_PyGObject_API") : NULL;

  pygobject = table ? PyCapsule_GetPointer (table, PyCapsule_GetName (table)) : NULL;
  Py_XDECREF (table);
  Py_XDECREF (gi);

  PyObject *module = pygobject && gt_init_interrupts () == 0 ? PyModule_Create (&definition) : NULL;
  if (module)
    PyModule_AddStringConstant (module, "version", GTENSOR_VERSION);
  return module;
}
