#include "gtensor/io/host.h"

#include "gtensor/gtensor-job-private.h"

#include <errno.h>

gboolean
gt_fail_errno (GError **error)
{
  int number = errno;

  g_set_error_literal (error, G_IO_ERROR, g_io_error_from_errno (number), g_strerror (number));
  return FALSE;
}

gboolean
gt_check_cancelled (GError **error)
{
  return !g_cancellable_set_error_if_cancelled (g_cancellable_get_current (), error);
}

GtensorTensor *
gt_host_tensor_new (GtensorDtype dtype, int rank, const gint64 *shape, GError **error)
{
  GtJob job;
  gt_job_begin (&job, NULL, gtensor_device_get_cpu ());
  GtView view = gt_job_new (&job, dtype, rank, shape);
  return gt_job_return (&job, &view, error);
}

GtensorTensor *
gt_host_tensor_from (GtensorTensor *tensor, GtensorDtype dtype, GError **error)
{
  GtJob job;
  gt_job_begin (&job, NULL, gtensor_device_get_cpu ());
  GtView view = gt_job_hold (&job, tensor, "the tensor");
  view = view.device == job.device ? gt_job_dense (&job, &view, dtype)
                                   : gt_job_duplicate (&job, &view, dtype);
  return gt_job_return (&job, &view, error);
}

gsize
gt_tensor_bytes (GtensorTensor *tensor)
{
  const GtView *layout = gt_tensor_layout (tensor);

  return gt_view_size (layout) * gt_dtype_size (layout->dtype);
}

void
gt_swap_bytes (gpointer data, gint64 count, int element_size)
{
#define SWAP(bits)                                                                                 \
  for (gint64 i = 0; i < count; i++)                                                               \
    {                                                                                              \
      typedef guint##bits __attribute__ ((aligned (1))) Unaligned;                                 \
      ((Unaligned *) data)[i] = __builtin_bswap##bits (((Unaligned *) data)[i]);                   \
    }

  if (element_size == 2)
    SWAP (16)
  else if (element_size == 4)
    SWAP (32)
  else if (element_size == 8)
    SWAP (64)
#undef SWAP
}

int
gt_host_threads (void)
{
  return gt_device_threads (gtensor_device_get_cpu ());
}

gboolean
gt_host_parallel_on (int threads, gint64 steps, gint64 grain, GtParallelBody body, gpointer data,
                     GError **error)
{
  GtJob job;
  gt_job_begin (&job, NULL, gtensor_device_get_cpu ());
  job.context.threads = threads;
  gt_parallel_for (&job.context, steps, grain, body, data);
  return gt_job_end (&job, error);
}

gboolean
gt_host_parallel (gint64 steps, gint64 grain, GtParallelBody body, gpointer data, GError **error)
{
  return gt_host_parallel_on (gt_host_threads (), steps, grain, body, data, error);
}
