/* Linear adjoints of many channels. */

#include "gtensor/cuda/resample/channels.cuh"
#include "gtensor/cuda/resample/grad.cuh"
#include "gtensor/cuda/resample/pool.cuh"

/* Up to four channels of one place. If they are `packed`, they are an aligned float4. */
typedef struct
{
  float of[GT_CHANNELS_AT_ONCE];
} __align__ (16) Quad;

template <bool packed>
GT_DEVICE_INLINE Quad
load_quad (const float *first, int64_t stride, int count)
{
  Quad quad;

  if (packed)
    *(float4 *) quad.of = __ldg ((const float4 *) first);
  else
    GT_UNROLLED_FOR (k, GT_CHANNELS_AT_ONCE)
      quad.of[k] = k < count ? __ldg (first + k * stride) : 0;
  return quad;
}

template <bool packed>
GT_DEVICE_INLINE void
add_quad (float *first, int64_t stride, int count, Quad quad)
{
#if __CUDA_ARCH__ >= 900
  if (packed)
    atomicAdd ((float4 *) first, *(float4 *) quad.of);
  else
#endif
    GT_UNROLLED_FOR (k, GT_CHANNELS_AT_ONCE)
      if (k < count)
        atomicAdd (first + k * stride, quad.of[k]);
}

template <int rank, bool packed>
GT_DEVICE_INLINE void
push_quads (const GtLaneTaps<rank> *taps, unsigned lanes, float *sums, int64_t stride, int count,
            const Quad *values)
{
  GT_UNROLLED_FOR (row, 1 << (rank - 1))
    {
      const float *weights = &taps->weights[2 * row];
      const bool takes = taps->takes >> row & 1, gives = taps->gives >> row & 1;
      Quad first, second;

      GT_UNROLLED_FOR (k, GT_CHANNELS_AT_ONCE)
        {
          second.of[k] = gt_add_weighted (0, weights[1], values[1].of[k], true);

          const float given = __shfl_up_sync (lanes, second.of[k], 1);
          first.of[k] = gt_add_weighted (takes ? given : 0, weights[0], values[0].of[k], true);
        }
      if (takes || weights[0] != 0)
        add_quad<packed> (sums + taps->offsets[2 * row], stride, count, first);
      if (!gives && weights[1] != 0)
        add_quad<packed> (sums + taps->offsets[2 * row + 1], stride, count, second);
    }
}

/* A gradient is linear in the samples, so they are summed over channels before they are weighed. */
template <int rank, GtSampleMode mode, bool packed> struct Adjoints : GtChannelsVisit<rank>
{
  static constexpr bool pushes = mode != GT_SAMPLE_GRAD, differentiates = mode != GT_SAMPLE_PUSH;
  static constexpr int blocks = rank == 2 ? 4 : 3;

  /* Adds to each of `dots` its tap's samples times the values. */
  GT_DEVICE_INLINE void
  go_through_channels (const GtSamplePlan *plan, const GtTiles *tiles, const GtLaneTaps<rank> *taps,
                       unsigned lanes, float *dots)
  {
    const int64_t stride = packed ? 1 : plan->image_channel_stride;

    GT_ROLLED
    for (int first = 0; first < (int) plan->channels; first += GT_CHANNELS_AT_ONCE)
      {
        const int count = packed ? GT_CHANNELS_AT_ONCE : (int) plan->channels - first;
        const float *value = (const float *) tiles->values + first * plan->value_channel_stride;
        Quad values[2];

        GT_UNROLLED_FOR (x, 2)
          values[x] = load_quad<false> (value + taps->values[x], plan->value_channel_stride, count);
        GT_UNROLLED_FOR (tap, differentiates << rank)
          {
            const Quad samples = load_quad<packed> (
                (const float *) tiles->image + first * stride + taps->offsets[tap], stride, count);

            GT_UNROLLED_FOR (k, GT_CHANNELS_AT_ONCE)
              dots[tap] += samples.of[k] * values[tap % 2].of[k];
          }
        if (pushes)
          push_quads<rank, packed> (taps, lanes, tiles->sink.image + first * stride, stride, count,
                                    values);
      }
  }

  GT_DEVICE_INLINE void
  store_gradient (const GtSamplePlan *plan, const GtTiles *tiles, int step, const float *dots)
  {
    const GtPoint point = gt_locate_step (plan, tiles, threadIdx, step, rank, 1, false);
    GtTapWindow values = gt_find_window (plan, &point, rank, 2, 1, false, true);
    GtTapWindow slopes = gt_find_window (plan, &point, rank, 2, 1, true, true);
    float gradient[GT_TUNED_RANK];

    gt_sum_slopes<2> (&values, &slopes, rank, true, gradient,
                      [=] (int z, int y, int x) { return dots[4 * z + 2 * y + x]; });
    GT_UNROLLED_FOR (d, rank)
      gradient[d] = values.summed ? gradient[d] * tiles->scales[d] : 0;
    gt_store_total (tiles, &point, rank, gradient, plan->add_to_gradient);
  }

  GT_DEVICE_INLINE bool
  take_step (const GtSamplePlan *plan, const GtTiles *tiles, int step, unsigned stepping)
  {
    const GtPoint point = gt_locate_step (plan, tiles, threadIdx, step, rank, 1, false);
    GtTapWindow window = gt_find_window (plan, &point, rank, 2, 1, false, true);
    const bool stray =
        window.stray
        || (differentiates && gt_find_window (plan, &point, rank, 2, 1, true, true).stray);
    const unsigned lanes = __ballot_sync (stepping, window.summed && !stray);
    float dots[1 << rank] = {};

    if (stray)
      return false;
    if (window.summed)
      {
        const GtLaneTaps<rank> taps = gt_list_taps<rank> (&window, point.values, lanes);

        go_through_channels (plan, tiles, &taps, lanes, dots);
        if (differentiates)
          gt_trade (dots, lanes, taps.trades);
      }
    if (differentiates)
      store_gradient (plan, tiles, step, dots);
    return true;
  }
};

template <int rank, GtSampleMode mode>
static GtTunedKernel
choose_packing (const GtSamplePlan *plan)
{
  const bool packed = plan->channels % GT_CHANNELS_AT_ONCE == 0 && plan->image_channel_stride == 1
                      && gt_is_aligned_to (plan, GT_SAMPLE_IMAGE, sizeof (Quad))
                      && (uintptr_t) plan->sums % sizeof (Quad) == 0;

  return packed ? gt_tuned_kernel<Adjoints<rank, mode, true>> ()
                : gt_tuned_kernel<Adjoints<rank, mode, false>> ();
}

/* The alternative for a push is a pool, which is cleared and drained for each block and channel. */
static bool
pays (const GtSamplePlan *plan)
{
  const int64_t points = gt_loop_size (&plan->points), samples = gt_image_reach (plan) + 1;
  const bool pushes = plan->mode != GT_SAMPLE_GRAD;
  const bool crowds_a_pool = samples <= GT_POOL_SIZE && points >= 2 * samples;

  if (pushes && points < GT_BLOCK_THREADS)
    return true;
  return plan->channels >= GT_MANY_CHANNELS && !(pushes && crowds_a_pool);
}

GtTunedKernel
gt_choose_many_channels (const GtSamplePlan *plan)
{
  if (!pays (plan) || !gt_is_lean (plan, 1) || plan->image_dtype != GT_REAL_DTYPE
      || plan->value_dtype != GT_REAL_DTYPE || (plan->mode != GT_SAMPLE_GRAD && plan->deterministic)
      || (plan->mode != GT_SAMPLE_PUSH
          && (!plan->gradient || plan->gradient_dtype != GT_REAL_DTYPE)))
    return {};

#define EACH_RANK_IF(MODE)                                                                         \
  if (plan->mode == MODE && plan->rank > 1)                                                        \
    return plan->rank == 2 ? choose_packing<2, MODE> (plan) : choose_packing<3, MODE> (plan);
  EACH_RANK_IF (GT_SAMPLE_GRAD)
  EACH_RANK_IF (GT_SAMPLE_PUSH)
  EACH_RANK_IF (GT_SAMPLE_BACKWARD)
  return {};
}
