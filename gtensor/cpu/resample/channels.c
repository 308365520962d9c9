/* Axis-aligned resampling of pixels whose channels fill a vector, and so need no shuffles. */

#include "gtensor/cpu/resample/channels.h"

#include "gtensor/cpu/parallel.h"
#include "gtensor/cpu/resample/lanes.h"

enum
{
  SPAN = 4096, /* the most source elements that are resampled at once */
  MOST_CHANNELS = SPAN / 4,
  GRAIN_ELEMENTS = 1 << 15,
};

typedef struct
{
  GtSeparablePlan plan;
  int64_t chunk, chunks; /* the columns of one step */
} Resampling;

/* The last vector overlaps the one before it. */
GT_INLINE void
sum_pixel (const GtReal *samples, const GtReal *weights, int taps, int64_t channels, GtReal base,
           GtReal *sums)
{
  static const GtReal zeros[MOST_CHANNELS];

  for (int64_t done = 0; done < channels; done += GT_LANES)
    {
      const int64_t c = GT_MIN (done, channels - GT_LANES);
      GtReals sum = (GtReals){ 0 } + base;

      /* A NaN must not spread through a weight of 0. */
      for (int k = 0; k < taps; k++)
        sum +=
            weights[k] * *(const GtReals *) &(weights[k] != 0 ? samples + k * channels : zeros)[c];
      *(GtReals *) &sums[c] = sum;
    }
}

/* `span` starts with source column `lowest`. */
GT_INLINE void
sum_pixels (const GtSeparablePlan *plan, int taps, const GtReal *span, int64_t lowest,
            int64_t first, int64_t stop, GtReal *restrict sums)
{
  const GtWeightTable table = plan->columns;
  const int64_t channels = plan->inner;

  for (int64_t x = first; x < stop; x++, sums += channels)
    {
      const GtEntry entry = gt_entry (&table, x);

      sum_pixel (span + (entry.start - lowest) * channels, entry.weights, taps, channels,
                 gt_lost_fill (plan, entry.lost), sums);
    }
}

static void
resample_chunk (const GtSeparablePlan *plan, const GtRowSum *sum, int64_t first, int64_t stop)
{
  const GtWeightTable *table = &plan->columns;
  const bool in_place = plan->target_dtype == GT_REAL_DTYPE;
  GtReal span[SPAN + GT_LANES] GT_ALIGNED, buffer[SPAN] GT_ALIGNED;
  GtReal *sums =
      in_place ? (GtReal *) gt_row_address (plan, &sum->row, first * plan->inner) : buffer;
  const GtColumnRange range = gt_columns_under (table, first, stop);

  gt_sum_span (plan, sum, range.first * plan->inner, (int) (range.count * plan->inner), span);
  if (table->taps == 2)
    sum_pixels (plan, 2, span, range.first, first, stop, sums);
  else if (table->taps == 4)
    sum_pixels (plan, 4, span, range.first, first, stop, sums);
  else
    sum_pixels (plan, (int) table->taps, span, range.first, first, stop, sums);
  if (!in_place)
    gt_store_row (plan, &sum->row, first * plan->inner, (int) ((stop - first) * plan->inner),
                  buffer);
}

static void
resample_chunks (const void *data, int64_t begin, int64_t end, int worker)
{
  const Resampling *resampling = data;
  const GtSeparablePlan *plan = &resampling->plan;
  GtRowSum sum;

  for (int64_t step = begin; step < end; step++)
    {
      int64_t number = step,
              first = gt_take_digit (&number, resampling->chunks) * resampling->chunk;

      if (step == begin || first == 0)
        gt_start_row_sum (plan, gt_output_row (plan, number), &sum);
      resample_chunk (plan, &sum, first,
                      GT_MIN (first + resampling->chunk, plan->columns.target_length));
    }
}

bool
gt_resample_channels (GtContext *context, const GtSeparablePlan *given)
{
  Resampling resampling = { .plan = gt_with_rows_as_columns (*given) };
  const GtSeparablePlan *plan = &resampling.plan;

  if (plan->columns.taps == 0 || plan->inner < GT_LANES || plan->inner > MOST_CHANNELS
      || (plan->columns.taps + 2) * plan->inner > SPAN || plan->weighs_alpha)
    return false;

  resampling.chunk = gt_columns_that_fit (plan, SPAN);
  if (plan->target_dtype != GT_REAL_DTYPE)
    resampling.chunk = GT_MIN (resampling.chunk, SPAN / plan->inner);
  resampling.chunks = gt_ceil_div (plan->columns.target_length, resampling.chunk);
  gt_parallel_for (context, gt_count_output_rows (plan) * resampling.chunks,
                   gt_ceil_div (GRAIN_ELEMENTS, resampling.chunk * plan->inner), resample_chunks,
                   &resampling);
  return true;
}
