/* Everything that a sampling plan asks for one point, with no limits. Both backends run it for
 * plans and points that their tuned kernels do not cover. */

#pragma once

#include "gtensor/math/alpha.h"
#include "gtensor/math/sink.h"
#include "gtensor/math/vote.h"

GT_INLINE GtReal
gt_sum_samples (GtensorDtype dtype, const void *image, const GtTaps *taps, int64_t at)
{
  const GtAxisTaps *last = &taps->axes[taps->rank - 1];
  GtReal sum = 0;

  GT_FOR_TAP_ROWS (row, taps)
    {
      GtReal row_sum = 0;

      for (int k = 0; k < last->count; k++)
        row_sum +=
            last->weights[k] * gt_load_real (dtype, image, at + row.offset + last->offsets[k]);
      sum += row.weight * row_sum;
    }
  return sum;
}

/* The weighted sum of one channel, or its derivative if the taps have one. */
GT_OUTLINE GtReal
gt_sum_taps (const GtSamplePlan *plan, const GtTaps *taps, int slope_axis, int64_t at)
{
  const GtReal lost = gt_taps_lost (taps, slope_axis);
  const GtReal sum = plan->image_dtype == GT_REAL_DTYPE
                         ? gt_sum_samples (GT_REAL_DTYPE, plan->image, taps, at)
                         : gt_sum_samples (plan->image_dtype, plan->image, taps, at);

  return sum + (lost != 0 ? lost * (GtReal) plan->tap_fill : 0);
}

/* An order-0 sample with a factor of 1 keeps its bits, and a negated int64 its precision. */
GT_INLINE void
gt_pick (const GtSamplePlan *plan, const GtTaps *taps, int64_t from, int64_t to)
{
  const GtensorDtype dtype = plan->image_dtype;
  GtReal sign = 1;
  int64_t sample = from;

  for (int d = 0; d < taps->rank && sign != 0; d++)
    {
      sign *= taps->axes[d].count > 0 ? taps->axes[d].weights[0] : 0;
      sample += sign != 0 ? taps->axes[d].offsets[0] : 0;
    }

  if (sign > 0)
    gt_copy_element (gt_dtype_size (dtype), plan->values, to, plan->image, sample);
  else if (sign < 0 && dtype == GTENSOR_DTYPE_INT64 && plan->tap_fill == 0)
    ((int64_t *) plan->values)[to] = -GT_MAX (((const int64_t *) plan->image)[sample], -INT64_MAX);
  else
    gt_store_rounded (dtype, plan->values, to, gt_sum_taps (plan, taps, -1, from));
}

GT_OUTLINE void
gt_pull_rgba (const GtSamplePlan *plan, const GtTaps *taps, const GtSite *site)
{
  const uint8_t *image = (const uint8_t *) plan->image + site->offsets[GT_SAMPLE_IMAGE];
  const GtAxisTaps *last = &taps->axes[taps->rank - 1];
  const GtReal share = gt_taps_lost (taps, -1) * (GtReal) plan->tap_fill;
  GtReal sums[GT_RGBA] = { share, share, share, share };

  GT_FOR_TAP_ROWS (row, taps)
    for (int k = 0; k < last->count; k++)
      {
        GtReal pixel[GT_RGBA];

        GT_UNROLLED_FOR (c, GT_RGBA)
          pixel[c] = image[row.offset + last->offsets[k] + c];
        gt_add_rgba (plan->alpha, sums, row.weight * last->weights[k], pixel);
      }

  gt_weigh_rgba (plan->alpha, true, sums, 1);
  GT_UNROLLED_FOR (c, GT_RGBA)
    gt_store_rounded (GTENSOR_DTYPE_UINT8, plan->values, site->offsets[GT_SAMPLE_VALUES] + c,
                      sums[c]);
}

GT_INLINE void
gt_pull_site (const GtSamplePlan *plan, const GtSite *site)
{
  const int size = gt_dtype_size (plan->value_dtype);
  GtTaps taps;
  const bool inside = gt_find_taps (plan, site, -1, &taps);

  if (inside && plan->weighs_alpha)
    {
      gt_pull_rgba (plan, &taps, site);
      return;
    }

  for (int64_t c = 0; c < plan->channels; c++)
    {
      int64_t from = site->offsets[GT_SAMPLE_IMAGE] + c * plan->image_channel_stride;
      int64_t to = site->offsets[GT_SAMPLE_VALUES] + c * plan->value_channel_stride;

      if (!inside)
        gt_copy_element (size, plan->values, to, &plan->fill_element, 0);
      else if (plan->mode == GT_SAMPLE_PICK)
        gt_pick (plan, &taps, from, to);
      else if (plan->mode == GT_SAMPLE_VOTE)
        gt_copy_element (size, plan->values, to,
                         gt_vote (plan, &taps, (const char *) plan->image + from * size), 0);
      else
        gt_store_rounded (plan->value_dtype, plan->values, to, gt_sum_taps (plan, &taps, -1, from));
    }
}

/* Stores one component of the sum of gradient times cotangent. */
GT_INLINE void
gt_store_gradient (const GtSamplePlan *plan, int64_t at, GtReal sum)
{
  if (plan->add_to_gradient)
    sum += gt_load_real (plan->gradient_dtype, plan->gradient, at);
  gt_store_rounded (plan->gradient_dtype, plan->gradient, at, sum);
}

GT_INLINE void
gt_grad_site (const GtSamplePlan *plan, const GtSite *site)
{
  for (int d = 0; d < plan->rank; d++)
    {
      const int component = plan->axes[d].component;
      GtTaps taps;
      const bool inside = gt_find_taps (plan, site, d, &taps);
      GtReal sum = 0;

      for (int64_t c = 0; c < plan->channels; c++)
        {
          int64_t from = site->offsets[GT_SAMPLE_IMAGE] + c * plan->image_channel_stride;
          int64_t to = site->offsets[GT_SAMPLE_VALUES] + c * plan->value_channel_stride;
          GtReal slope =
              inside ? gt_sum_taps (plan, &taps, d, from) * (GtReal) plan->axes[d].scale : 0;

          if (!plan->gradient)
            gt_store_rounded (plan->value_dtype, plan->values, to + component, slope);
          else if (inside)
            sum += slope * gt_load_real (plan->value_dtype, plan->values, to);
        }
      if (plan->gradient)
        gt_store_gradient (plan, site->offsets[GT_SAMPLE_COORDINATES] + component, sum);
    }
}

GT_INLINE void
gt_push_site (const GtSamplePlan *plan, const GtSite *site, const GtSink *sink)
{
  GtTaps taps;

  if (!gt_find_taps (plan, site, -1, &taps))
    return;

  const GtAxisTaps *last = &taps.axes[taps.rank - 1];
  for (int64_t c = 0; c < plan->channels; c++)
    {
      GtReal value =
          gt_load_real (plan->value_dtype, plan->values,
                        site->offsets[GT_SAMPLE_VALUES] + c * plan->value_channel_stride);

      GT_FOR_TAP_ROWS (row, &taps)
        for (int k = 0; k < last->count; k++)
          gt_sink_add (sink, site->offsets[GT_SAMPLE_IMAGE] + row.offset + last->offsets[k],
                       c * plan->image_channel_stride, value * row.weight * last->weights[k]);
    }
}

/* `point` counts the points of one item of the batch. `sink` is for pushing. */
GT_OUTLINE void
gt_sample_point (const GtSamplePlan *plan, int64_t item, int64_t point, const GtSink *sink)
{
  const GtSite site = gt_site (plan, item, point);

  if (plan->mode >= GT_SAMPLE_PUSH)
    gt_push_site (plan, &site, sink);
  if (plan->mode == GT_SAMPLE_GRAD || plan->mode == GT_SAMPLE_BACKWARD)
    gt_grad_site (plan, &site);
  if (plan->mode <= GT_SAMPLE_PULL)
    gt_pull_site (plan, &site);
}
