#include "gtensor/cuda/resample/bytes.cuh"

enum
{
  THREADS = 128,
};

static __device__ __forceinline__ unsigned
fixed_weight (const GtWeightTable *table, int output, int tap)
{
  const float *weights = (const float *) table->weights + output * table->taps;

  return tap >= 0 && tap < table->taps ? __float2uint_rn (weights[tap] * 0x1p16F) : 0;
}

/* Writes one output row's weights into its strip's pairs. */
static __device__ __forceinline__ void
lay_out_row (const GtWeightTable *table, const GtByteTables *tables, int y)
{
  const int strip = y / GT_STRIP, last = (int) table->target_length - 1;
  int64_t lowest = INT64_MAX, highest = INT64_MIN;

  GT_UNROLLED_FOR (r, GT_STRIP)
    {
      const int64_t start = table->starts[min (strip * GT_STRIP + r, last)];

      lowest = GT_MIN (lowest, start);
      highest = GT_MAX (highest, start);
    }

  const int height = (int) (highest - lowest + table->taps);
  const int lead = (int) (table->starts[min (y, last)] - lowest);
  GtRowPair *__restrict__ band = tables->bands + strip * tables->pairs;

  tables->band_pairs[strip] = (height + 1) / 2;
#pragma unroll 4
  for (int row = 0; row < 2 * tables->pairs; row++)
    band[row / 2].weights[y % GT_STRIP][row % 2] =
        min (fixed_weight (table, min (y, last), row - lead), 0xffff);
  GT_ROLLED
  for (int row = y % GT_STRIP; row < 2 * tables->pairs; row += GT_STRIP)
    band[row / 2].offsets[row % 2] =
        tables->origin
        + (unsigned) (gt_wrap_sample (table, lowest + min (row, height - 1))
                      * table->source_stride);
}

static __device__ __forceinline__ void
lay_out_chunk (const GtSeparablePlan *plan, const GtByteTables *tables, int chunk, int first,
               int count)
{
  const GtWeightTable *table = &plan->columns;
  const int inner = (int) plan->inner, thread = threadIdx.y * GT_WARP + threadIdx.x;
  int spread;
  const int64_t lowest = gt_find_starts (table->starts + first, count, &spread);
  const int byte = (int) gt_wrap_sample (table, lowest) * inner, skew = byte % 4;
  GtByteSpan span = { byte - skew, skew + (spread + (int) table->taps) * inner };
  uint2 *__restrict__ entries =
      tables->entries + (int64_t) chunk * tables->runs * tables->column_pitch;

  span.words = GT_CLAMP (((int) table->extension.length * inner - span.first) / 4 - 1, 0,
                         (span.count + 3) / 4);
  if (thread == 0)
    tables->spans[chunk] = span;

  GT_ROLLED
  for (int x = thread; x < tables->column_pitch; x += THREADS)
    {
      const int output = first + min (x, count - 1);

      entries[x] = make_uint2 (skew + ((int) (table->starts[output] - lowest) - x) * inner, 0);
#pragma unroll 4
      for (int run = 1; run < tables->runs; run++)
        entries[run * tables->column_pitch + x] = make_uint2 (
            fixed_weight (table, output, 2 * run - 2), fixed_weight (table, output, 2 * run - 1));
    }
}

/* A block takes a chunk of columns, or else a row for each thread. */
static __global__ void
lay_out_tables (const __grid_constant__ GtSeparablePlan plan,
                const __grid_constant__ GtByteTables tables)
{
  const int thread = threadIdx.y * GT_WARP + threadIdx.x, block = blockIdx.x;
  const bool is_chunk = block < tables.chunks;
  const GtWeightTable *table = is_chunk ? &plan.columns : &plan.rows;
  const int first = is_chunk ? block * tables.columns : (block - tables.chunks) * THREADS;
  const int count = min ((int) table->target_length - first, is_chunk ? tables.columns : THREADS);

  GT_ROLLED
  for (int i = thread; i < count; i += THREADS)
    gt_tabulate_output (table, first + i);
  __syncthreads ();

  if (is_chunk)
    lay_out_chunk (&plan, &tables, block, first, count);
  else if (first + thread < tables.strips * GT_STRIP)
    lay_out_row (table, &tables, first + thread);
}

bool
gt_tabulate_bytes (GtContext *context, const GtSeparablePlan *given, GtByteTables *tables)
{
  const int64_t pairs = (int64_t) tables->strips * tables->pairs;
  const int64_t entries = (int64_t) tables->chunks * tables->runs * tables->column_pitch;
  const int64_t bytes = pairs * sizeof (GtRowPair) + tables->chunks * sizeof (GtByteSpan)
                        + entries * sizeof (uint2) + gt_round_up (tables->strips, 2) * sizeof (int);
  GtSeparablePlan plan = *given;

  tables->bands = (GtRowPair *) gt_allocate_tables (context, &plan, bytes);
  if (!tables->bands)
    return false;
  tables->spans = (GtByteSpan *) (tables->bands + pairs);
  tables->entries = (uint2 *) (tables->spans + tables->chunks);
  tables->band_pairs = (int *) (tables->entries + entries);

  gt_launch_blocks (context, lay_out_tables,
                    tables->chunks + gt_ceil_div (plan.rows.target_length, THREADS),
                    dim3 (GT_WARP, THREADS / GT_WARP), 0, plan, *tables);
  return true;
}
