/* Axis-aligned resampling whose columns can be permuted: before the rows, or after them. */

#include "gtensor/cpu/resample/enlarge.h"

#include "gtensor/cpu/parallel.h"
#include "gtensor/cpu/resample/permute.h"
#include "gtensor/cpu/resample/rgba.h"

enum
{
  BAND_ROWS = 6 * GT_PERMUTED_ROWS,
  GRAIN_ELEMENTS = 1 << 15,
};

/* Whole vectors of reals go straight to the target. */
GT_INLINE GtReal *
place_for_sums (const GtSeparablePlan *plan, char *target, int count, GtReal *buffer)
{
  return plan->target_dtype == GT_REAL_DTYPE && count % GT_LANES == 0 ? (GtReal *) target : buffer;
}

static void
finish_row (const GtSeparablePlan *plan, const GtOutputRow *row, int64_t first, int count,
            GtReal *results)
{
  if (plan->weighs_alpha)
    gt_weigh_packed (plan->alpha, true, results, count);
  if ((char *) results != gt_row_address (plan, row, first))
    gt_store_row (plan, row, first, count, results);
}

static void
resample_rows_first (const void *data, int64_t begin, int64_t end, int worker)
{
  const GtPermuting *permuting = data;
  const GtSeparablePlan *plan = permuting->plan;
  GtRowSpan spans[GT_PERMUTED_ROWS] GT_ALIGNED;
  GtReal buffers[GT_PERMUTED_ROWS][GT_CHUNK] GT_ALIGNED;
  GtRowSum rows[GT_PERMUTED_ROWS];

  memset (spans, 0, sizeof spans);
  for (int64_t step = begin; step < end; step++)
    {
      int64_t group = step, number = gt_take_digit (&group, permuting->n_chunks);
      const int n_rows =
          (int) GT_MIN (permuting->rows - group * GT_PERMUTED_ROWS, GT_PERMUTED_ROWS);
      const int count = gt_chunk_length (permuting, number);
      GtReal *sums[GT_PERMUTED_ROWS];

      for (int r = 0; r < GT_PERMUTED_ROWS; r++)
        sums[r] = buffers[r];
      for (int r = 0; r < n_rows; r++)
        {
          if (step == begin || number == 0)
            gt_start_row_sum (plan, gt_output_row (plan, group * GT_PERMUTED_ROWS + r), &rows[r]);
          sums[r] = place_for_sums (plan, gt_row_address (plan, &rows[r].row, number * GT_CHUNK),
                                    count, buffers[r]);
        }

      gt_permute_rows (permuting, number, rows, n_rows, spans, sums);
      for (int r = 0; r < n_rows; r++)
        finish_row (plan, &rows[r].row, number * GT_CHUNK, count, sums[r]);
    }
}

/* Where rows are enlarged too, the source has fewer of them to permute. A band of those goes into
 * the cache, and the output rows are sums of its rows. */

typedef struct
{
  GtReal rows[BAND_ROWS][GT_CHUNK + GT_LANES] GT_ALIGNED;
  GtRowSpan spans[GT_PERMUTED_ROWS];
  int64_t lowest, count; /* of the source rows that it stands for */
} Band;

/* The output rows for which one band does. */
static int64_t
band_height (const GtWeightTable *rows)
{
  const double fitting = (double) (BAND_ROWS - rows->taps) / GT_MAX (fabs (rows->step), 1.0 / 8);

  return GT_MIN ((int64_t) fitting + 1, rows->target_length);
}

static bool
bands_pay (const GtSeparablePlan *plan)
{
  const GtWeightTable *rows = &plan->rows;

  /* With so little to do, writing whole rows in order matters more. */
  if (plan->target_dtype == GT_REAL_DTYPE && plan->planes.taps == 0 && rows->taps == 2)
    return false;
  return rows->taps > 1 && rows->taps <= GT_MOST_PERMUTED_TAPS
         && fabs (rows->step) + (double) rows->taps / (double) band_height (rows) < 0.82;
}

/* Gives the band the rows for as many outputs from `y` on as fit, and returns where they end. */
static int64_t
cover_outputs (const GtWeightTable *table, int64_t y, int64_t stop, Band *band)
{
  int64_t lowest = table->starts[y], highest = lowest;

  for (; y < stop; y++)
    {
      if (GT_MAX (highest, table->starts[y]) - GT_MIN (lowest, table->starts[y]) + table->taps
          > BAND_ROWS)
        break;
      lowest = GT_MIN (lowest, table->starts[y]);
      highest = GT_MAX (highest, table->starts[y]);
    }
  band->lowest = lowest;
  band->count = highest - lowest + table->taps;
  return y;
}

/* `row` is any output row of the band's plane. */
static void
fill_band (const GtPermuting *permuting, int64_t number, GtOutputRow row, Band *band)
{
  for (int64_t first = 0; first < band->count; first += GT_PERMUTED_ROWS)
    {
      const int n_rows = (int) GT_MIN (band->count - first, GT_PERMUTED_ROWS);
      GtRowSum rows[GT_PERMUTED_ROWS];
      GtReal *sums[GT_PERMUTED_ROWS];

      for (int r = 0; r < GT_PERMUTED_ROWS; r++)
        sums[r] = band->rows[first + r];
      for (int r = 0; r < n_rows; r++)
        {
          row.row = (GtEntry){ .taps = 1, .start = band->lowest + first + r };
          gt_start_row_sum (permuting->plan, row, &rows[r]);
        }
      gt_permute_rows (permuting, number, rows, n_rows, band->spans, sums);
    }
}

GT_INLINE void
sum_band_rows (const Band *band, GtEntry entry, int64_t taps, GtReal base, int count, GtReal *sums,
               const char *ahead, int size)
{
  static const GtReal zeros[GT_CHUNK];
  const GtReal *rows[GT_MOST_PERMUTED_TAPS];
  GtReal weights[GT_MOST_PERMUTED_TAPS];

  /* A NaN must not spread through a weight of 0. */
  for (int k = 0; k < taps; k++)
    {
      weights[k] = entry.weights[k];
      rows[k] = weights[k] != 0 ? band->rows[entry.start - band->lowest + k] : zeros;
    }

#pragma GCC unroll 2
  for (int64_t i = 0; i < count; i += GT_LANES)
    {
      GtReals sum = (GtReals){ 0 } + base;

      __builtin_prefetch (ahead + i * size, 0, 2);
      for (int k = 0; k < taps; k++)
        sum += weights[k] * *(const GtReals *) &rows[k][i];
      *(GtReals *) &sums[i] = sum;
    }
}

static void
store_from_band (const GtSeparablePlan *plan, const Band *band, const GtOutputRow *row,
                 int64_t first, int count)
{
  const int size = gt_dtype_size (plan->target_dtype);
  char *target = gt_row_address (plan, row, first);
  const char *ahead = target + 2 * plan->rows.target_stride * size;
  const GtReal base = gt_lost_fill (plan, row->row.lost);
  GtReal buffer[GT_CHUNK] GT_ALIGNED, *sums = place_for_sums (plan, target, count, buffer);

  if (row->row.taps == 2)
    sum_band_rows (band, row->row, 2, base, count, sums, ahead, size);
  else if (row->row.taps == 4)
    sum_band_rows (band, row->row, 4, base, count, sums, ahead, size);
  else
    sum_band_rows (band, row->row, row->row.taps, base, count, sums, ahead, size);
  finish_row (plan, row, first, count, sums);
}

static void
resample_columns_first (const void *data, int64_t begin, int64_t end, int worker)
{
  const GtPermuting *permuting = data;
  const GtSeparablePlan *plan = permuting->plan;
  const int64_t height = plan->rows.target_length, together = band_height (&plan->rows);
  Band band;

  memset (band.spans, 0, sizeof band.spans);
  for (int64_t step = begin; step < end; step++)
    {
      int64_t plane = step, number = gt_take_digit (&plane, permuting->n_chunks);
      const int64_t top = gt_take_digit (&plane, gt_ceil_div (height, together)) * together;
      const int64_t bottom = GT_MIN (top + together, height);
      GtOutputRow row = gt_output_row (plan, plane * height + top);

      for (int64_t y = top; y < bottom;)
        {
          const int64_t stop = cover_outputs (&plan->rows, y, bottom, &band);

          fill_band (permuting, number, row, &band);
          for (; y < stop; y++, row.target += plan->rows.target_stride)
            {
              row.row = gt_entry (&plan->rows, y);
              store_from_band (plan, &band, &row, number * GT_CHUNK,
                               gt_chunk_length (permuting, number));
            }
        }
    }
}

bool
gt_enlarge (GtContext *context, const GtSeparablePlan *plan)
{
  GtPermuting permuting;

  if (!gt_plan_permuting (context, plan, &permuting))
    return false;

  const bool by_bands = bands_pay (plan);
  const int64_t height = by_bands ? plan->rows.target_length : permuting.rows;
  const int64_t together = by_bands ? band_height (&plan->rows) : GT_PERMUTED_ROWS;
  const int64_t groups = permuting.rows / height * gt_ceil_div (height, together);

  if (permuting.entries)
    gt_parallel_for (context, groups * permuting.n_chunks,
                     gt_ceil_div (GRAIN_ELEMENTS, together * GT_MIN (permuting.length, GT_CHUNK)),
                     by_bands ? resample_columns_first : resample_rows_first, &permuting);
  return true;
}
