#include "gtensor/ops/resample/alignment.h"

enum
{
  LONGEST_FLOAT_SUM = 2048, /* terms */
  LONGEST_16_BIT_SUM = 512,
};

GtAxisMap
gt_resize_map (GtensorAlign align, gint64 from, gint64 to)
{
  double n = (double) from, m = (double) to;

  if (align == GTENSOR_ALIGN_CENTERS && to > 1)
    return (GtAxisMap){ (n - 1) / (m - 1), 0 };
  return (GtAxisMap){ n / m, (n - m) / (2 * m) };
}

GtAlignment
gt_classify_axes (const GtSource *source, const GtAxisMap *maps, gboolean antialias,
                  const GtView *result)
{
  GtAlignment alignment = { .maps = maps, .tie_tolerance = GT_TIE_TOLERANCE };

  for (int d = 0; d < source->ndim; d++)
    {
      gint64 length = result->shape[source->settings.batch_dims + d];
      int order = source->settings.orders[d];

      if (maps[d].step != 1 || maps[d].origin != 0 || length != gt_source_length (source, d)
          || !gt_source_interpolates (source, d))
        alignment.moved |= 1U << d;
      if (antialias && maps[d].step > 1 && order > 0 && !source->settings.labels)
        alignment.antialiased |= 1U << d;

      /* A resized coordinate that is not a tie is at least twice this far from one. */
      alignment.tie_tolerance = MIN (alignment.tie_tolerance, 0.25 / (double) length);
    }
  return alignment;
}

void
gt_plan_passes (const GtSource *source, const GtAlignment *alignment, GtAxisPass *passes)
{
  memset (passes, 0, GTENSOR_MAX_RANK * sizeof *passes);
  for (int d = 0; d < source->ndim; d++)
    {
      const GtAxisMap *map = &alignment->maps[d];
      int order = source->settings.orders[d];

      passes[source->settings.batch_dims + d] = (GtAxisPass){
        .active = alignment->moved >> d & 1,
        .table = {
          .extension = gt_source_extension (source, d),
          .order = order,
          .step = map->step,
          .origin = map->origin + source->margins[d] + (order == 0 ? alignment->tie_tolerance : 0),
          .stretch = alignment->antialiased >> d & 1 ? map->step : 1,
        },
      };
    }
}

gint64
gt_count_outside (const GtSource *source, const GtAxisMap *map, int d, gint64 length,
                  gboolean at_end)
{
  const double centre = (double) (gt_source_length (source, d) - 1) / 2;
  const double radius = centre + gt_source_beyond_centres (source);
  gint64 count = 0;

  while (count < length
         && fabs (map->step * (double) (at_end ? length - 1 - count : count) + map->origin - centre)
                > radius)
    count++;
  return count;
}

/* A kernel sums the taps of two axes in one go, unless one of them is a picture's columns. */
gboolean
gt_sums_need_doubles (const GtSource *source, const GtAxisPass *passes)
{
  const GtensorDtype dtype = source->settings.dtype;
  double most = 1, next = 1;

  for (int d = 0; d < source->ndim; d++)
    {
      const GtAxisPass *pass = &passes[source->settings.batch_dims + d];
      const double taps = (double) gt_pass_taps (pass);

      /* A bound may fold many weights into each of a few taps. */
      if (pass->table.stretch > LONGEST_FLOAT_SUM)
        return TRUE;
      next = MAX (next, MIN (most, taps));
      most = MAX (most, taps);
    }

  double terms =
      source->ndim > 2 || gt_source_channels (source) > GT_MOST_INTERLEAVED ? most * next : most;
  if (gt_dtype_is_integer (dtype) && gt_dtype_size (dtype) == 2)
    return terms > LONGEST_16_BIT_SUM;
  return terms > LONGEST_FLOAT_SUM;
}
