/* Axis-aligned resampling at order 0, which copies the widest words that pixels are made of. */

#include "gtensor/cuda/divisor.cuh"
#include "gtensor/cuda/resample/columns.cuh"

#include <algorithm>

enum
{
  STEPS = 8,
  MAX_WORD = 16,
};

typedef struct
{
  GtDivisor places; /* that threads start at */
  int64_t length, source_stride, target_stride;
  double step, origin;
} Axis;

/* The axes run from the innermost outwards. A thread takes STEPS along the last. */
typedef struct
{
  const void *source;
  void *target;
  int rank;
  Axis axes[GTENSOR_MAX_RANK + 2];
} Picking;

/* The first of gt_footprint, with fewer of the slow conversions. */
static __device__ __forceinline__ int64_t
nearest_sample (const Axis &axis, double output)
{
  return __double2ll_rd (fma (axis.step, output, axis.origin) - 0.5) + 1;
}

template <typename Word>
static __global__ void
pick_words (const __grid_constant__ Picking picking, int64_t count)
{
  const Axis &walked = picking.axes[picking.rank - 1];

  GT_GRID_STRIDE (thread, count)
    {
      const Word *source = (const Word *) picking.source;
      Word *target = (Word *) picking.target, words[STEPS];
      int64_t rest = thread;

      GT_ROLLED
      for (int d = 0; d < picking.rank - 1; d++)
        {
          const Axis &axis = picking.axes[d];
          const int64_t output = axis.places.take_digit (&rest);

          source += nearest_sample (axis, (double) output) * axis.source_stride;
          target += output * axis.target_stride;
        }

      const int steps = (int) GT_MIN (walked.length - rest * STEPS, STEPS);
      GT_UNROLLED_FOR (k, STEPS)
        if (k < steps)
          words[k] =
              source[nearest_sample (walked, (double) (rest * STEPS) + k) * walked.source_stride];
      target += rest * STEPS * walked.target_stride;
      GT_UNROLLED_FOR (k, STEPS)
        if (k < steps)
          target[k * walked.target_stride] = words[k];
    }
}

static void
add_axis (Picking *picking, int64_t length, int64_t source_stride, int64_t target_stride,
          double step = 1, double origin = 0)
{
  picking->axes[picking->rank++] = { GtDivisor (length), length, source_stride,
                                     target_stride,      step,   origin };
}

/* Strides count bytes. */
static Picking
list_axes (const GtSeparablePlan *plan, int size)
{
  const GtLoop &outer = plan->outer;
  Picking picking;

  picking.source = plan->source;
  picking.target = plan->target;
  picking.rank = 0;
  add_axis (&picking, plan->inner, size, size);
  for (const GtWeightTable *table : { &plan->columns, &plan->rows, &plan->planes })
    if (table->taps > 0)
      add_axis (&picking, table->target_length, table->source_stride * size,
                table->target_stride * size, table->step, table->origin);
  for (int axis = outer.rank - 1; axis >= 0; axis--)
    if (outer.shape[axis] > 1)
      add_axis (&picking, outer.shape[axis], outer.strides[GT_SOURCE][axis] * size,
                outer.strides[GT_TARGET][axis] * size);
  return picking;
}

/* Makes the strides count words, and returns their size. */
static int
count_in_words (Picking *picking)
{
  Axis *pixel = picking->axes, *end = pixel + picking->rank;
  const int64_t bytes = pixel->length * pixel->source_stride;
  uint64_t places = MAX_WORD | bytes | (uintptr_t) picking->source | (uintptr_t) picking->target;

  for (const Axis *axis = pixel + 1; axis < end; axis++)
    places |= axis->source_stride | axis->target_stride;

  const int size = (int) (places & -places);
  for (Axis *axis = pixel + 1; axis < end; axis++)
    {
      axis->source_stride /= size;
      axis->target_stride /= size;
    }
  *pixel = { GtDivisor (bytes / size), bytes / size, 1, 1, 1, 0 };
  if (pixel->length == 1)
    picking->rank = (int) (std::copy (pixel + 1, end, pixel) - pixel);
  return size;
}

void
gt_cuda_pick_nearest (GtContext *context, const GtSeparablePlan *plan)
{
  Picking picking = list_axes (plan, gt_dtype_size (plan->source_dtype));
  const int size = count_in_words (&picking);
  Axis *last = &picking.axes[picking.rank - 1], *walked = last;

  /* Short outer axes, such as a picture's planes, would leave most steps out. */
  while (walked > picking.axes + 1 && walked->length < STEPS)
    walked--;
  std::rotate (walked, walked + 1, last + 1);

  int64_t count = gt_ceil_div (last->length, STEPS);
  for (const Axis *axis = picking.axes; axis < last; axis++)
    count *= axis->length;
  gt_launch (context,
             size == 1   ? pick_words<uint8_t>
             : size == 2 ? pick_words<uint16_t>
             : size == 4 ? pick_words<uint32_t>
             : size == 8 ? pick_words<uint64_t>
                         : pick_words<uint4>,
             count, picking, count);
}
