/* Finding rows, and the neighbours of rows. */

#include "gtensor/cuda/coordinates/rows.cuh"
#include "gtensor/math/lattice.h"

enum
{
  MAX_WINDOWS = 108,
  MIRRORED_PER_THREAD = 4,
  MIRRORED_BYTES = 32 << 20,
};

/* As many windows as fit among a kernel's arguments, which saves an upload. */
typedef struct
{
  GtWindow items[MAX_WINDOWS];
} Windows;

template <int tuned_width, bool packed>
static __global__ void
look_up (const __grid_constant__ GtLookUpPlan plan, const __grid_constant__ Windows windows)
{
  const int width = tuned_width ? tuned_width : plan.queries.width;

  GT_GRID_STRIDE (row, plan.queries.count)
    {
      uint64_t query[GT_MAX_WIDTH], base[GT_MAX_WIDTH];
      uint32_t remainder[GT_MAX_WIDTH];

      gt_load_row (query, &plan.queries, width, row);
      GT_FOR_COLUMNS (column, width)
        base[column] = gt_query_base (&plan, column, query[column], &remainder[column]);

      for (int offset = 0; offset < plan.n_offsets; offset++)
        {
          uint64_t values[GT_MAX_WIDTH];
          bool admitted = true;

          GT_FOR_COLUMNS (column, width)
            {
              const GtWindow *window = &windows.items[offset * width + column];

              admitted &= gt_window_admits (window, query[column], remainder[column]);
              values[column] = base[column] + window->add;
            }

          const GtKey key = gt_make_key (&plan.table, packed, values, width);
          __stcs (&plan.found[offset * plan.queries.count + row],
                  admitted ? gt_table_find (&plan.table, packed, &key) : -1);
        }
    }
}

void
gt_cuda_look_up (GtContext *context, const GtLookUpPlan *plan)
{
  const int width = plan->queries.width;
  GtLookUpPlan part = *plan;
  Windows windows;

  for (int done = 0; done < plan->n_offsets; done += part.n_offsets)
    {
      part.n_offsets = GT_MIN (plan->n_offsets - done, MAX_WINDOWS / width);
      part.found = plan->found + done * plan->queries.count;
      memcpy (windows.items, plan->windows + done * width,
              part.n_offsets * width * sizeof (GtWindow));
      gt_launch (context, GT_KERNEL_FOR_TABLE (look_up, &plan->table), plan->queries.count, part,
                 windows);
    }
}

/* The grid's second axis counts lines from `first_line`. */
static __global__ void
mirror (const __grid_constant__ GtMirrorPlan plan, int first_line)
{
  const int64_t offset = first_line + blockIdx.y;
  const int64_t first = (int64_t) blockIdx.x * MIRRORED_PER_THREAD * GT_BLOCK_THREADS + threadIdx.x;
  const int32_t *line = &plan.found[offset * plan.n_rows];
  int32_t *opposite = &plan.found[(plan.n_offsets - 1 - offset) * plan.n_rows];
  int32_t neighbors[MIRRORED_PER_THREAD];

  GT_UNROLLED_FOR (i, MIRRORED_PER_THREAD)
    {
      const int64_t row = first + i * GT_BLOCK_THREADS;
      neighbors[i] = row >= plan.n_rows ? -1 : line == opposite ? row : __ldcs (&line[row]);
    }
  GT_UNROLLED_FOR (i, MIRRORED_PER_THREAD)
    if (neighbors[i] >= 0)
      opposite[neighbors[i]] = (int32_t) (first + i * GT_BLOCK_THREADS);
}

/* A few lines at a time, so that they stay in cache from being cleared to being scattered to. */
void
gt_cuda_mirror (GtContext *context, const GtMirrorPlan *plan)
{
  const int n_lines = (plan->n_offsets + 1) / 2;
  const int64_t line_bytes = plan->n_rows * sizeof (int32_t);
  const unsigned per_line = gt_ceil_div (plan->n_rows, MIRRORED_PER_THREAD * GT_BLOCK_THREADS);

  for (int done = 0, count; done < n_lines; done += count)
    {
      count = GT_CLAMP (MIRRORED_BYTES / line_bytes, 1, n_lines - done);
      cudaMemsetAsync (&plan->found[(plan->n_offsets - done - count) * plan->n_rows], 0xff,
                       count * line_bytes, gt_stream (context));
      mirror<<<dim3 (per_line, count), GT_BLOCK_THREADS, 0, gt_stream (context)>>> (*plan, done);
    }
}

void
gt_cuda_scale_rows (GtContext *context, const GtScalePlan *plan)
{
  gt_launch_steps<GtScalePlan, gt_scale_row> (context, plan, plan->result.count);
}
