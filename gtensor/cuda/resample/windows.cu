/* Axis-aligned resampling where rows are too short to keep a block's threads busy, as in small
 * images or pixels of many channels. A thread sums the whole window of one pixel, for a few images
 * or channels. */

#include "gtensor/cuda/divisor.cuh"
#include "gtensor/cuda/resample/columns.cuh"

#include <initializer_list>

enum
{
  REPEATS = 4,
  MOST_TAPS = 400,
  BREAK_EVEN = 512,
};

/* The digits of a thread's number, from the innermost outwards, and the steps between its sums. */
typedef struct
{
  GtDivisor channels, columns, rows, planes;
  bool repeats_channels;
  int64_t source_step, target_step;
} Sharing;

typedef struct
{
  GtEntry plane, row, column;
  int64_t source, target;
  int repeats;
} Window;

static __device__ __forceinline__ Window
find_window (const GtSeparablePlan *plan, const Sharing *sharing, int32_t number)
{
  const int32_t inner = (int32_t) plan->inner,
                c = inner > 1 ? sharing->channels.take_digit (&number) : 0;
  const int32_t x = sharing->columns.take_digit (&number), y = sharing->rows.take_digit (&number),
                z = sharing->planes.take_digit (&number);
  const int64_t image = (int64_t) number * (sharing->repeats_channels ? 1 : REPEATS);
  Window window = { gt_entry (&plan->planes, z), gt_entry (&plan->rows, y),
                    gt_entry (&plan->columns, x) };

  window.source = image * plan->outer.strides[GT_SOURCE][0]
                  + window.plane.start * plan->planes.source_stride
                  + window.row.start * plan->rows.source_stride + window.column.start * inner + c;
  window.target = image * plan->outer.strides[GT_TARGET][0] + z * plan->planes.target_stride
                  + y * plan->rows.target_stride + x * inner + c;
  window.repeats = sharing->repeats_channels
                       ? REPEATS - (c + (REPEATS - 1) * (int32_t) sharing->target_step >= inner)
                       : (int) GT_MIN (plan->outer.shape[0] - image, REPEATS);
  return window;
}

/* Adds `taps` columns of the window, from `first` on. No sample without weight is read. */
template <int taps>
static __device__ __forceinline__ void
add_columns (const GtSeparablePlan *plan, GtensorDtype dtype, const Window *window,
             int64_t source_step, int first, GtReal *sums)
{
  const int size = gt_dtype_size (dtype), inner = (int) plan->inner;
  GtReal weights[taps];

  GT_UNROLLED_FOR (k, taps)
    weights[k] =
        first + k < (int) window->column.taps ? __ldg (window->column.weights + first + k) : 0;

  GT_ROLLED
  for (int z = 0; z < (int) window->plane.taps; z++)
    {
      const GtReal of_plane = gt_entry_weight (&window->plane, z);
      const char *row = (const char *) plan->source
                        + (window->source + z * plan->planes.source_stride + first * inner) * size;

      GT_ROLLED
      for (int y = 0; y < (int) window->row.taps; y++, row += plan->rows.source_stride * size)
        {
          const GtReal of_row = of_plane * gt_entry_weight (&window->row, y);

          GT_UNROLLED_FOR (k, taps)
            {
              const GtReal weight = of_row * weights[k];
              const char *sample = row + k * inner * size;

              GT_UNROLLED_FOR (i, REPEATS)
                sums[i] += weight
                           * (weight != 0 && i < window->repeats
                                  ? gt_load_real (dtype, sample, i * source_step)
                                  : 0);
            }
        }
    }
}

template <GtensorDtype dtype, int taps_at_once>
static __global__ void
resample_windows (const __grid_constant__ GtSeparablePlan plan,
                  const __grid_constant__ Sharing sharing, int64_t count)
{
  GT_GRID_STRIDE (step, count)
    {
      const Window window = find_window (&plan, &sharing, (int32_t) step);
      const GtReal lost = gt_combine_lost (gt_combine_lost (window.plane.lost, window.row.lost),
                                           window.column.lost);
      GtReal sums[REPEATS];

      GT_UNROLLED_FOR (i, REPEATS)
        sums[i] = gt_lost_fill (&plan, lost);
      GT_ROLLED
      for (int k = 0; k < (int) plan.columns.taps; k += taps_at_once)
        add_columns<taps_at_once> (&plan, dtype, &window, sharing.source_step, k, sums);
      GT_UNROLLED_FOR (i, REPEATS)
        if (i < window.repeats)
          gt_store_rounded (dtype, plan.target, window.target + i * sharing.target_step, sums[i]);
    }
}

typedef void (*Kernel) (GtSeparablePlan, Sharing, int64_t);

static Kernel
choose_kernel (const GtSeparablePlan *plan)
{
#define TUNED(dtype)                                                                               \
  if (plan->source_dtype == (dtype) && plan->target_dtype == (dtype))                              \
    return plan->columns.taps <= 2 ? resample_windows<dtype, 2> : resample_windows<dtype, 4>;
  TUNED (GT_REAL_DTYPE)
#if GT_REAL_BITS == 32
  TUNED (GTENSOR_DTYPE_FLOAT16)
#endif
#undef TUNED
  return NULL;
}

static bool
suits (const GtSeparablePlan *plan, bool by_channels)
{
  const int64_t length = plan->columns.target_length * plan->inner;
  double taps = 1;

  for (const GtWeightTable *table : { &plan->columns, &plan->rows, &plan->planes })
    {
      if (gt_table_wraps (table))
        return false;
      taps *= (double) GT_MAX (table->taps, 1);
    }

  /* Wider windows and unused repeats cost this kernel more, and longer rows cost the other less. */
  const double row = by_channels
                         ? (double) plan->inner
                         : (double) length * REPEATS / GT_MIN (plan->outer.shape[0], REPEATS);
  return plan->columns.taps > 0 && row * sqrt (taps) < BREAK_EVEN && taps <= MOST_TAPS
         && plan->outer.rank == 1 && !plan->weighs_alpha
         && gt_count_output_rows (plan) * length <= INT32_MAX;
}

bool
GT_PER_REAL (gt_cuda_resample_windows) (GtContext *context, const GtSeparablePlan *given)
{
  const GtSeparablePlan plan = gt_with_rows_as_columns (*given);
  const Kernel kernel = choose_kernel (&plan);
  const bool by_channels = plan.inner > REPEATS * REPEATS;

  if (!kernel || !suits (&plan, by_channels))
    return false;

  const int64_t channels = gt_ceil_div (plan.inner, by_channels ? REPEATS : 1);
  const int64_t count = gt_ceil_div (plan.outer.shape[0], by_channels ? 1 : REPEATS)
                        * plan.planes.target_length * plan.rows.target_length
                        * plan.columns.target_length * channels;
  const Sharing sharing = {
    GtDivisor (channels),
    GtDivisor (plan.columns.target_length),
    GtDivisor (plan.rows.target_length),
    GtDivisor (plan.planes.target_length),
    by_channels,
    by_channels ? channels : plan.outer.strides[GT_SOURCE][0],
    by_channels ? channels : plan.outer.strides[GT_TARGET][0],
  };
  gt_launch (context, kernel, count, plan, sharing, count);
  return true;
}
