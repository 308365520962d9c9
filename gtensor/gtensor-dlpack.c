/* Zero-copy exchange with other tensor libraries. The structs follow the DLPack 1.0 ABI. */

#include "gtensor/gtensor-dlpack.h"

#include "gtensor/gtensor-buffer-private.h"
#include "gtensor/gtensor-device-private.h"
#include "gtensor/gtensor-tensor-private.h"

enum
{
  ABI_MAJOR = 1,

  DEVICE_CPU = 1,
  DEVICE_CUDA = 2,
  DEVICE_CUDA_HOST = 3,
  DEVICE_CUDA_MANAGED = 13,

  CODE_INT = 0,
  CODE_UINT = 1,
  CODE_FLOAT = 2,
  CODE_BFLOAT = 4,
  CODE_COMPLEX = 5,
  CODE_BOOL = 6,

  FLAG_READ_ONLY = 1 << 0,
  FLAG_IS_COPIED = 1 << 1,

  LEGACY_DEFAULT_STREAM = 1,
};

typedef struct
{
  void *data;
  int32_t device_type;
  int32_t device_id;
  int32_t rank;
  uint8_t code;
  uint8_t bits;
  uint16_t lanes;
  int64_t *shape;
  int64_t *strides;
  uint64_t byte_offset;
} Description;

typedef struct Unversioned
{
  Description tensor;
  void *owner;
  void (*deleter) (struct Unversioned *self);
} Unversioned;

typedef struct Versioned
{
  uint32_t major;
  uint32_t minor;
  void *owner;
  void (*deleter) (struct Versioned *self);
  uint64_t flags;
  Description tensor;
} Versioned;

static uint8_t
type_code (GtensorDtype dtype)
{
  if (dtype == GTENSOR_DTYPE_BOOL)
    return CODE_BOOL;
  if (gt_dtype_is_float (dtype))
    return CODE_FLOAT;
  return gt_dtype_lowest (dtype) < 0 ? CODE_INT : CODE_UINT;
}

static void
delete_versioned (gpointer managed)
{
  if (((Versioned *) managed)->deleter)
    ((Versioned *) managed)->deleter (managed);
}

static void
delete_unversioned (gpointer managed)
{
  if (((Unversioned *) managed)->deleter)
    ((Unversioned *) managed)->deleter (managed);
}

/**
 * gtensor_dlpack_delete: (skip)
 * @managed: a `DLManagedTensorVersioned` or a `DLManagedTensor`
 * @versioned: which of the two it is
 *
 * Calls the deleter of an export that nobody took.
 */
void
gtensor_dlpack_delete (gpointer managed, gboolean versioned)
{
  (versioned ? delete_versioned : delete_unversioned) (managed);
}

static GtensorDtype
find_dtype (const Description *tensor, GError **error)
{
  for (GtensorDtype dtype = GTENSOR_DTYPE_BOOL; dtype <= GTENSOR_DTYPE_FLOAT64; dtype++)
    if (tensor->code == type_code (dtype) && tensor->bits == 8 * gt_dtype_size (dtype)
        && tensor->lanes == 1)
      return dtype;

  if (tensor->code == CODE_BFLOAT || tensor->code == CODE_COMPLEX)
    return gt_fail (error, TYPE, "gtensor has no dtype %s%d",
                    tensor->code == CODE_BFLOAT ? "bfloat" : "complex", tensor->bits);
  return gt_fail (error, TYPE, "gtensor has no dtype for DLPack type %d of %d bits and %d lanes",
                  tensor->code, tensor->bits, tensor->lanes);
}

static GtensorDevice *
find_device (const Description *tensor, GError **error)
{
  char name[32];

  if (tensor->device_type == DEVICE_CPU || tensor->device_type == DEVICE_CUDA_HOST)
    return gtensor_device_get_cpu ();
  if (tensor->device_type != DEVICE_CUDA && tensor->device_type != DEVICE_CUDA_MANAGED)
    return gt_fail_null (error, DEVICE, "DLPack device type %d is neither a CPU nor a CUDA GPU",
                         tensor->device_type);

  g_snprintf (name, sizeof name, "cuda:%d", tensor->device_id);
  return gtensor_device_lookup (name, error);
}

/**
 * gtensor_tensor_new_from_dlpack: (skip)
 * @managed: a `DLManagedTensorVersioned` or a `DLManagedTensor`, whose deleter gtensor calls from
 *   now on, unless this fails
 * @versioned: which of the two it is
 * @error: return location for an error
 *
 * Makes a tensor that shares the memory of another library's.
 *
 * Returns: (transfer full): a new tensor
 */
GtensorTensor *
gtensor_tensor_new_from_dlpack (gpointer managed, gboolean versioned, GError **error)
{
  const Versioned *header = versioned ? managed : NULL;

  g_return_val_if_fail (managed != NULL, NULL);

  if (header && header->major != ABI_MAJOR)
    return gt_fail_null (error, VALUE, "DLPack version %u is not supported", header->major);

  const Description *tensor = header ? &header->tensor : &((Unversioned *) managed)->tensor;
  GtensorDtype dtype = find_dtype (tensor, error);
  GtensorDevice *device = dtype ? find_device (tensor, error) : NULL;
  if (!device)
    return NULL;

  return gtensor_tensor_new_for_data (
      device, (char *) tensor->data + tensor->byte_offset, dtype, tensor->shape, tensor->strides,
      tensor->rank, header && header->flags & FLAG_READ_ONLY,
      header ? delete_versioned : delete_unversioned, managed, error);
}

typedef struct
{
  union
  {
    Versioned versioned;
    Unversioned unversioned;
  };
  GtView view;
} Export;

static void
export_free (Export *export)
{
  g_object_unref (export->view.buffer);
  g_free (export);
}

static void
free_versioned_export (Versioned *managed)
{
  export_free (managed->owner);
}

static void
free_unversioned_export (Unversioned *managed)
{
  export_free (managed->owner);
}

/**
 * gtensor_tensor_to_dlpack: (skip)
 * @self: a tensor
 * @versioned: whether to make a `DLManagedTensorVersioned` rather than a `DLManagedTensor`
 * @is_copy: whether to tell the consumer that it is the only user of the memory
 * @stream: the consumer's CUDA stream, which is made to wait for this thread's work, or
 *   %GTENSOR_DLPACK_NO_SYNC
 * @error: return location for an error
 *
 * Shares the tensor's memory with another library, until that calls the deleter. Only the versioned
 * struct can describe a read-only tensor.
 *
 * Returns: the struct
 */
gpointer
gtensor_tensor_to_dlpack (GtensorTensor *self, gboolean versioned, gboolean is_copy, gint64 stream,
                          GError **error)
{
  GtView view;

  g_return_val_if_fail (GTENSOR_IS_TENSOR (self), NULL);

  g_autoptr (GtensorBuffer) buffer = gt_tensor_acquire (self, "the tensor", &view, error);
  if (!buffer)
    return NULL;
  if (buffer->readonly && !versioned)
    return gt_fail_null (error, VALUE, "a read-only tensor needs DLPack 1.0 or later");
  if (stream < GTENSOR_DLPACK_NO_SYNC)
    return gt_fail_null (error, VALUE, "stream must be -1 or a handle, not %" G_GINT64_FORMAT,
                         stream);

  gboolean on_host = gt_device_is_host (buffer->device);
  gpointer consumer = stream == LEGACY_DEFAULT_STREAM ? NULL : GSIZE_TO_POINTER (stream);
  if (!on_host && stream != GTENSOR_DLPACK_NO_SYNC
      && !gt_device_order_before (buffer->device, consumer, error))
    return NULL;
  gt_buffer_note_use (buffer, GT_BUFFER_USED_ON_ANY_STREAM);

  Export *export = g_new0 (Export, 1);
  export->view = view;
  g_object_ref (buffer);

  Description tensor = {
    .data = gt_view_size (&view) > 0 ? view.data : NULL,
    .device_type = on_host ? DEVICE_CPU : DEVICE_CUDA,
    .device_id = buffer->device->index,
    .rank = view.rank,
    .code = type_code (view.dtype),
    .bits = 8 * gt_dtype_size (view.dtype),
    .lanes = 1,
    .shape = export->view.shape,
    .strides = export->view.strides,
  };
  guint64 flags = (buffer->readonly ? FLAG_READ_ONLY : 0) | (is_copy ? FLAG_IS_COPIED : 0);

  if (versioned)
    export->versioned = (Versioned){ ABI_MAJOR, 0, export, free_versioned_export, flags, tensor };
  else
    export->unversioned = (Unversioned){ tensor, export, free_unversioned_export };
  return export;
}
