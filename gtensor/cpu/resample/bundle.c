#include "gtensor/cpu/resample/bundle.h"

#include "gtensor/cpu/runs.h"

enum
{
  PIXELS = GT_PIECE / GT_BUNDLE_VECTORS, /* that fit in a piece */
};

/* Copies at least a vector's reals. The last vector overlaps the one before it. */
GT_INLINE void
copy_lanes (GtReal *target, const GtReal *source, int count)
{
  GT_UNROLLED_FOR (v, GT_BUNDLE_VECTORS)
    {
      const int at = GT_MIN (v * GT_LANES, count - GT_LANES);
      *(GtReals *) (target + at) = *(const GtReals *) (source + at);
    }
}

static void
load_side_by_side (const GtFilterPlan *plan, const GtBundle *bundle, int64_t first, int64_t end)
{
  const int64_t stride = plan->lines.strides[GT_SOURCE][plan->lines.rank - 1];
  const int64_t step = plan->source_stride * gt_dtype_size (plan->source_dtype);
  const int count = bundle->count;
  const bool as_is = count >= GT_LANES && stride == 1 && plan->source_dtype == GT_REAL_DTYPE;
  const char *samples = gt_sample_address (plan, bundle->sources[0], first);
  GtTileRow *rows = bundle->rows;

  if (count < GT_BUNDLE)
    memset (rows[first], 0, (end - first) * sizeof (GtTileRow));
  for (int64_t position = first; position < end; position++, samples += step)
    if (as_is)
      copy_lanes ((GtReal *) rows[position], (const GtReal *) samples, count);
    else
      gt_load_run (rows[position], plan->source_dtype, samples, stride, count);
}

/* For lines of reals with no gaps, of at least a vector. Lanes beyond the last line repeat it. */
static void
load_dense_lines (const GtFilterPlan *plan, const GtBundle *bundle, int64_t first, int64_t end)
{
  GtTileRow *rows = bundle->rows;

  for (int v = 0; v < GT_BUNDLE_VECTORS; v++)
    {
      const GtReal *lines[GT_LANES];

      for (int i = 0; i < GT_LANES; i++)
        lines[i] = gt_sample_address (
            plan, bundle->sources[GT_MIN (v * GT_LANES + i, bundle->count - 1)], 0);
      for (int64_t position = first; position < end; position += GT_LANES)
        {
          const int64_t at = GT_MIN (position, end - GT_LANES);
          GtReals square[GT_LANES];

          GT_UNROLLED_FOR (i, GT_LANES)
            square[i] = *(const GtReals *) (lines[i] + at);
          gt_transpose (square);
          GT_UNROLLED_FOR (i, GT_LANES)
            rows[at + i][v] = square[i];
        }
    }
}

static void
load_transposed (const GtFilterPlan *plan, const GtBundle *bundle, int64_t first, int64_t end)
{
  GtPieces pieces GT_ALIGNED;

  if (plan->source_stride == 1 && end - first >= GT_LANES && plan->source_dtype == GT_REAL_DTYPE)
    {
      load_dense_lines (plan, bundle, first, end);
      return;
    }

  for (int lane = 0; lane < GT_BUNDLE; lane += GT_LANES)
    for (int64_t position = first; position < end; position += GT_PIECE)
      {
        const int count = (int) GT_MIN (end - position, GT_PIECE);
        const int used = GT_CLAMP (bundle->count - lane, 0, GT_LANES);

        for (int i = 0; i < used; i++)
          gt_load_run (pieces[i], plan->source_dtype,
                       gt_sample_address (plan, bundle->sources[lane + i], position),
                       plan->source_stride, count);
        for (int i = used; i < GT_LANES; i++)
          memset (pieces[i], 0, count * sizeof (GtReal));
        gt_rows_to_lanes ((GtReal *) bundle->rows[position] + lane, GT_BUNDLE, pieces, count);
      }
}

static void
load_interleaved (const GtFilterPlan *plan, const GtBundle *bundle, int64_t first, int64_t end)
{
  const int channels = bundle->count / GT_LANES;
  GtTileRow *rows = bundle->rows;
  GtPieces pieces GT_ALIGNED;
  GtReals elements[GT_PIECE] GT_ALIGNED;

  for (int64_t position = first; position < end; position += PIXELS)
    {
      const int count = (int) GT_MIN (end - position, PIXELS);

      for (int i = 0; i < GT_LANES; i++)
        gt_load_run (pieces[i], plan->source_dtype,
                     gt_sample_address (plan, bundle->sources[i], position), 1, count * channels);
      gt_rows_to_lanes ((GtReal *) elements, GT_LANES, pieces, count * channels);
      for (int x = 0; x < count; x++)
        GT_UNROLLED_FOR (v, GT_BUNDLE_VECTORS)
          rows[position + x][v] = elements[x * channels + GT_MIN (v, channels - 1)];
    }
}

/* Fills a row beyond the samples from `first` up to `end`, which the tile holds. */
static void
extend (const GtFilterPlan *plan, const GtBundle *bundle, int64_t position, int64_t first,
        int64_t end)
{
  int sign;
  const int64_t sample = gt_fold (plan->extension, position, &sign);
  const bool in_tile = sample >= first && sample < end;

  GT_UNROLLED_FOR (v, GT_BUNDLE_VECTORS)
    bundle->rows[position][v] = bundle->rows[in_tile ? sample : first][v] * (GtReal) sign
                                + (GtReal) ((1 - sign) * plan->fill);
  for (int i = 0; i < bundle->count && !in_tile; i++)
    ((GtReal *) bundle->rows[position])[i] =
        gt_extended_sample (plan, bundle->sources[i], position);
}

void
gt_load_bundle (const GtFilterPlan *plan, const GtBundle *bundle, GtArrangement arrangement)
{
  const int64_t first = GT_MAX (bundle->segment.first, 0);
  const int64_t end = GT_MIN (bundle->segment.end, plan->extension.length);

  if (arrangement == GT_SIDE_BY_SIDE)
    load_side_by_side (plan, bundle, first, end);
  else if (arrangement == GT_INTERLEAVED)
    load_interleaved (plan, bundle, first, end);
  else
    load_transposed (plan, bundle, first, end);

  for (int64_t position = bundle->segment.first; position < first; position++)
    extend (plan, bundle, position, first, end);
  for (int64_t position = GT_MAX (end, first); position < bundle->segment.end; position++)
    extend (plan, bundle, position, first, end);
}

static void
store_side_by_side (const GtFilterPlan *plan, const GtBundle *bundle)
{
  const int64_t stride = plan->lines.strides[GT_TARGET][plan->lines.rank - 1];

  for (int64_t position = bundle->segment.first_kept; position < bundle->segment.end_kept;
       position++)
    {
      GtReal *coefficients = gt_coefficient_address (plan, bundle->targets[0], position);

      if (bundle->count >= GT_LANES && stride == 1)
        copy_lanes (coefficients, (const GtReal *) bundle->rows[position], bundle->count);
      else
        gt_store_run (bundle->rows[position], GT_REAL_DTYPE, coefficients, stride, bundle->count,
                      false);
    }
}

static void
store_dense_lines (const GtFilterPlan *plan, const GtBundle *bundle)
{
  const int64_t end = bundle->segment.end_kept;
  const GtTileRow *rows = bundle->rows;

  for (int v = 0; v * GT_LANES < bundle->count; v++)
    {
      GtReal *lines[GT_LANES];

      for (int i = 0; i < GT_LANES; i++)
        lines[i] = gt_coefficient_address (
            plan, bundle->targets[GT_MIN (v * GT_LANES + i, bundle->count - 1)], 0);
      for (int64_t position = bundle->segment.first_kept; position < end; position += GT_LANES)
        {
          const int64_t at = GT_MIN (position, end - GT_LANES);
          GtReals square[GT_LANES];

          GT_UNROLLED_FOR (i, GT_LANES)
            square[i] = rows[at + i][v];
          gt_transpose (square);

          /* Backwards, so that the last line overwrites what the unused lanes put there. */
          GT_UNROLLED_FOR (i, GT_LANES)
            *(GtReals *) (lines[GT_LANES - 1 - i] + at) = square[GT_LANES - 1 - i];
        }
    }
}

static void
store_transposed (const GtFilterPlan *plan, const GtBundle *bundle)
{
  const int64_t end = bundle->segment.end_kept;
  GtPieces pieces GT_ALIGNED;

  if (plan->target_stride == 1 && end - bundle->segment.first_kept >= GT_LANES)
    {
      store_dense_lines (plan, bundle);
      return;
    }

  for (int lane = 0; lane < bundle->count; lane += GT_LANES)
    for (int64_t position = bundle->segment.first_kept; position < end; position += GT_PIECE)
      {
        const int count = (int) GT_MIN (end - position, GT_PIECE);

        gt_lanes_to_rows (pieces, (const GtReal *) bundle->rows[position] + lane, GT_BUNDLE, count);
        for (int i = 0; i < GT_MIN (GT_LANES, bundle->count - lane); i++)
          gt_store_run (pieces[i], GT_REAL_DTYPE,
                        gt_coefficient_address (plan, bundle->targets[lane + i], position),
                        plan->target_stride, count, false);
      }
}

static void
store_interleaved (const GtFilterPlan *plan, const GtBundle *bundle)
{
  const int channels = bundle->count / GT_LANES;
  const int64_t end = bundle->segment.end_kept;
  const GtTileRow *rows = bundle->rows;
  GtPieces pieces GT_ALIGNED;
  GtReals elements[GT_PIECE] GT_ALIGNED;

  for (int64_t position = bundle->segment.first_kept; position < end; position += PIXELS)
    {
      const int count = (int) GT_MIN (end - position, PIXELS);

      /* The next pixel overwrites the vectors that are not channels. */
      for (int x = 0; x < count; x++)
        GT_UNROLLED_FOR (v, GT_BUNDLE_VECTORS)
          elements[x * channels + v] = rows[position + x][v];
      gt_lanes_to_rows (pieces, (const GtReal *) elements, GT_LANES, count * channels);
      for (int i = 0; i < GT_LANES; i++)
        memcpy (gt_coefficient_address (plan, bundle->targets[i], position), pieces[i],
                sizeof (GtReal) * count * channels);
    }
}

void
gt_store_bundle (const GtFilterPlan *plan, const GtBundle *bundle, GtArrangement arrangement)
{
  if (arrangement == GT_SIDE_BY_SIDE)
    store_side_by_side (plan, bundle);
  else if (arrangement == GT_INTERLEAVED)
    store_interleaved (plan, bundle);
  else
    store_transposed (plan, bundle);
}
