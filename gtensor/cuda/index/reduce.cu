/* Scatters that sum, or take the minimum or maximum, with atomic operations. */

#include "gtensor/cuda/index/steps.cuh"
#include "gtensor/math/combine.h"

enum
{
  STEPS_PER_THREAD = 4,
  MAX_SHARED_BYTES = 48 << 10,
  SUMMING_THREADS = 1024,
  MAX_SUMMING_BLOCKS = 256,
  MIN_STEPS_PER_SUM = 8,
};

/* Swaps in the word that holds the element until no other thread has come between. */
template <typename Word>
static __device__ __forceinline__ void
combine_atomically (GtensorDtype dtype, GtensorReduce reduce, void *element, const void *value)
{
  const int size = gt_dtype_size (dtype), shift = (uintptr_t) element % sizeof (Word) * 8;
  const Word field = (Word) ~(Word) 0 >> 8 * (sizeof (Word) - size) << shift;
  Word *word = (Word *) ((char *) element - shift / 8);

  for (Word old = (Word) gt_load_bits (size, element, 0) << shift;;)
    {
      GtElement bits;

      gt_store_bits (size, &bits, 0, old >> shift);
      gt_combine (dtype, reduce, &bits, value);

      const Word next = (old & ~field) | ((Word) gt_load_bits (size, &bits, 0) << shift & field);
      const Word seen = next == old ? old : atomicCAS (word, old, next);
      if (seen == old)
        return;
      old = seen;
    }
}

template <GtensorDtype dtype, typename Key>
static __global__ void
combine (const __grid_constant__ GtSteps steps)
{
  const GtMovePlan &plan = steps.plan;

  GT_GRID_STRIDE (step, steps.count)
    {
      const auto at = steps.at (step);
      const int64_t place = gt_place_of (&plan.places, at.item);
      Key *element = (Key *) plan.tensor + place * plan.places.stride + at.in_tensor;
      const Key value = ((const Key *) plan.list)[at.in_list];

      if (place >= 0 && sizeof (Key) == 8)
        combine_atomically<unsigned long long> (dtype, plan.reduce, element, &value);
      else if (place >= 0)
        combine_atomically<unsigned> (dtype, plan.reduce, element, &value);
    }
}

template <typename Number, typename Offset>
static __global__ void
add (const __grid_constant__ GtSteps steps)
{
  const GtMovePlan &plan = steps.plan;

  GT_GRID_STRIDE (step, steps.count)
    {
      const auto at = steps.at ((Offset) step);
      const Number value = ((const Number *) plan.list)[at.in_list];
      const int64_t place = gt_place_of (&plan.places, at.item);

      if (place >= 0)
        atomicAdd ((Number *) plan.tensor + place * plan.places.stride + at.in_tensor, value);
    }
}

/* With few places, each block sums in shared memory, where threads do not queue for long. */
template <typename Number>
static __global__ void
__launch_bounds__ (SUMMING_THREADS) add_crowded (const __grid_constant__ GtSteps steps, int n_sums)
{
  extern __shared__ GtElement shared[];
  const GtMovePlan &plan = steps.plan;
  const int width = (int) steps.width.divisor;
  const Number nothing = -(Number) 0;
  Number *sums = (Number *) shared;

  for (int i = threadIdx.x; i < n_sums; i += blockDim.x)
    sums[i] = nothing;
  __syncthreads ();

  GT_GRID_STRIDE (step, steps.count)
    {
      const auto at = steps.at ((int32_t) step);
      const Number value = ((const Number *) plan.list)[at.in_list];
      const int64_t place = gt_place_of (&plan.places, at.item);

      if (place >= 0)
        atomicAdd (&sums[place * width + (step - at.item * width)], value);
    }
  __syncthreads ();

  for (int i = threadIdx.x; i < n_sums; i += blockDim.x)
    if (sums[i] != nothing)
      atomicAdd ((Number *) plan.tensor + i / width * plan.places.stride
                     + i % width * plan.inner.strides[GT_IN_TENSOR][0],
                 sums[i]);
}

template <typename Number>
static void
launch_add (GtContext *context, const GtSteps &steps)
{
  const int64_t n_sums = steps.plan.places.length * steps.width.divisor;
  const int64_t blocks = GT_MIN (
      steps.count / (MIN_STEPS_PER_SUM * GT_MAX (n_sums, SUMMING_THREADS)), MAX_SUMMING_BLOCKS);

  if (steps.is_plain () && !steps.has_outer && n_sums * sizeof (Number) <= MAX_SHARED_BYTES
      && blocks >= MAX_SUMMING_BLOCKS / 8)
    gt_launch_blocks (context, add_crowded<Number>, blocks, SUMMING_THREADS,
                      n_sums * sizeof (Number), steps, (int) n_sums);
  else
    gt_launch (context, steps.is_plain () ? add<Number, int32_t> : add<Number, int64_t>,
               gt_ceil_div (steps.count, STEPS_PER_THREAD), steps);
}

void
gt_scatter_reducing (GtContext *context, const GtMovePlan *plan)
{
  const GtSteps steps (*plan);
  const int size = gt_dtype_size (plan->dtype);

  if (plan->reduce == GTENSOR_REDUCE_SUM && size >= 4)
    (plan->dtype == GTENSOR_DTYPE_FLOAT32   ? launch_add<float>
     : plan->dtype == GTENSOR_DTYPE_FLOAT64 ? launch_add<double>
     : size == 4                            ? launch_add<unsigned>
                                            : launch_add<unsigned long long>) (context, steps);
#define COMBINE_IF(name, Key)                                                                      \
  else if (plan->dtype == (name))                                                                  \
      gt_launch (context, combine<name, Key>, gt_ceil_div (steps.count, STEPS_PER_THREAD), steps);
  GT_KEYED_DTYPES (COMBINE_IF)
}
