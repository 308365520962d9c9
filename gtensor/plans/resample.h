/* Plans for resampling. Strides count elements. Kernels work in double if a plan says `in_double`,
 * otherwise in float; "reals" are elements of that type. */

#pragma once

#include "gtensor/math/bound.h"
#include "gtensor/math/dtype.h"
#include "gtensor/math/loop.h"

#define GT_RGBA 4

/* Colours are multiplied by `scale` times their pixel's last channel, and divided by it again. */
typedef struct
{
  double scale;
  double transparent; /* dividing by an alpha no larger than this gives 0 */
} GtAlpha;

/* Sampling at arbitrary points */

typedef enum
{
  GT_SAMPLE_PICK, /* copies the nearest sample's bits */
  GT_SAMPLE_VOTE, /* copies the label with the most weight */
  GT_SAMPLE_PULL,
  GT_SAMPLE_GRAD,
  GT_SAMPLE_PUSH,     /* adds the values into the image, which holds reals with no gaps */
  GT_SAMPLE_BACKWARD, /* a gradient with a cotangent, which is also pushed into `sums` */
} GtSampleMode;

typedef enum
{
  GT_POINTS_GRID,
  GT_POINTS_DISPLACED,
  GT_POINTS_AFFINE,
  /* In integers, so that every device and tiling gets the same bits. The result is already the
   * first tap and its fraction. */
  GT_POINTS_FIXED_AFFINE,
} GtPointSource;

#define GT_FIXED_BITS 40

/* Tuned kernels cover this many axes, in the image and among the points. */
#define GT_TUNED_RANK 3

/* Cells, the first taps of points, stay below this in tuned kernels. */
#define GT_TUNED_REACH (1 << 30)

/* The operands of a sampling plan's loops. */
enum
{
  GT_SAMPLE_VALUES,
  GT_SAMPLE_COORDINATES,
  GT_SAMPLE_IMAGE,
};

typedef struct
{
  GtExtension extension;
  int64_t stride;
  int order;
  int lead; /* the first tap of coordinate 0 */

  /* A point is in the domain if cell + fraction lies from `low` to length + `high`. */
  float low, high;
  int32_t first_inner, last_inner; /* cells whose whole window is in the image and the domain */
  int32_t first_hit, last_hit;     /* cells beyond which every point is outside */
  float inverse_period;

  /* In a normalized grid, a coordinate is fma (entry, scale, centre), in double if the grid or the
   * plan is, and a gradient is multiplied by `scale`. Otherwise they are 1 and 0. */
  double scale, centre;
  bool ties_to_even; /* at order 0 in such a grid */

  int component;            /* this axis's place in the caller's order */
  int64_t component_offset; /* and in a grid's row */
  int own_loop;             /* the loop over points whose index a displacement is from */
} GtSampleAxis;

typedef union
{
  double real;
  int64_t fixed;
} GtMatrixEntry;

typedef struct
{
  GtSampleMode mode;
  bool in_double;

  /* The image's spatial axes, the densest last. */
  int rank;
  GtSampleAxis axes[GTENSOR_MAX_RANK];

  /* Tuned kernels read a window of this many samples along each axis: 1, 2, 4, 6 or 8. It is 0 if
   * the plan is beyond them, and otherwise offsets within one image fit in 32 bits. */
  int width;

  GtLoop batch;
  GtLoop points; /* at least GT_TUNED_RANK loops */
  int64_t channels, image_channel_stride, value_channel_stride;

  void *image;
  GtensorDtype image_dtype;
  int64_t image_size;
  bool image_is_finite;

  /* The result, the values to push, or the cotangent. A gradient's components are adjacent. */
  void *values;
  GtensorDtype value_dtype;

  /* With a cotangent, the result, which is laid out like the grid. */
  void *gradient;
  GtensorDtype gradient_dtype;
  bool add_to_gradient;

  /* For GT_SAMPLE_BACKWARD: reals laid out like the image, which holds reals too. */
  void *sums;

  /* A grid, or matrices with a row per axis and a column per loop over points, plus one. NULL if
   * the only matrix is `matrix`. */
  GtPointSource source;
  const void *coordinates;
  bool grid_is_double;
  bool normalized;
  GtMatrixEntry matrix[GT_TUNED_RANK * (GT_TUNED_RANK + 1)];
  double tie_tolerance;

  double fill;
  double tap_fill; /* what the weight that a bound takes from the samples goes to */
  GtElement fill_element;
  bool deterministic;

  /* Only in a linear pull from and to pictures whose RGBA pixels are aligned words, side by side.
   */
  bool weighs_alpha;
  GtAlpha alpha;
} GtSamplePlan;

/* The two plans that together do what a backward one does. */
GT_INLINE GtSamplePlan
gt_backward_half (const GtSamplePlan *plan, GtSampleMode mode)
{
  GtSamplePlan half = *plan;

  half.mode = mode;
  half.sums = NULL;
  if (mode == GT_SAMPLE_PUSH)
    {
      half.image = plan->sums;
      half.gradient = NULL;
      half.fill = half.tap_fill = 0;
    }
  return half;
}

/* The prefilter */

enum
{
  GT_TARGET,
  GT_SOURCE,
};

/* Turns lines of samples into spline coefficients. The target holds reals, with `margin` more at
 * each end of a line. It is either apart from the source, or has the source as its middle. */
typedef struct
{
  bool in_double;
  void *target;
  const void *source;
  GtensorDtype source_dtype;
  GtLoop lines;
  int64_t target_stride, source_stride;
  bool in_place;

  GtExtension extension;
  int margin;
  double fill;

  int n_poles;
  double poles[3];
  double gain;
  int horizon; /* the distance at which a sample no longer matters */

  int32_t *not_finite; /* if not NULL, set to 1 when a coefficient is not finite */
} GtFilterPlan;

/* Sets the first real of each line to `scale` times the sum of its first `count`. */
typedef struct
{
  bool in_double;
  void *data;
  GtLoop lines;
  int64_t stride;
  int count;
  double scale;
} GtLineEndPlan;

/* Alpha */

/* Copies pixels to reals and multiplies them, or divides reals and rounds them to any dtype. */
typedef struct
{
  bool in_double;
  void *target;
  const void *source;
  GtensorDtype target_dtype, source_dtype;
  GtLoop pixels;
  int64_t channels, channel_strides[2];
  bool divide;
  GtAlpha alpha;
} GtAlphaPlan;

/* The distance between the furthest samples of one channel. */
GT_INLINE int64_t
gt_image_reach (const GtSamplePlan *plan)
{
  int64_t reach = 0;

  for (int d = 0; d < plan->rank; d++)
    reach += (plan->axes[d].extension.length - 1) * gt_abs (plan->axes[d].stride);
  return reach;
}

/* Axis-aligned resampling */

/* Output i of an axis is at coordinate step * i + origin. It is the sum of `taps` weighted samples
 * from starts[i] on, plus lost[i] times the fill. Under a bound that wraps, those samples are
 * counted as if the axis went on. An axis with no taps is not there. */
typedef struct
{
  GtExtension extension;
  int order;
  double step, origin;
  double stretch; /* over 1 to antialias */

  int64_t target_length;
  int64_t source_stride, target_stride;

  int64_t taps;

  /* For the kernel to allocate and fill, unless its plan `is_tabulated`. */
  int64_t *starts;
  void *weights;
  void *lost;
} GtWeightTable;

/* Resamples up to three axes in one pass. A row is the `columns` axis, if there is one, with
 * `inner` elements to each column, and has no gaps.
 *
 * `resample_lines` takes `columns` alone, with any strides, and needs no table. */
typedef struct
{
  bool in_double;
  void *target;
  const void *source;
  GtensorDtype target_dtype, source_dtype;
  GtLoop outer;
  GtWeightTable planes, rows, columns;
  int64_t inner;
  double fill;
  bool picks; /* whether every output is the bits of its nearest sample, which is in the image */
  bool is_tabulated; /* only for samples that are floats */

  /* Only in float, and with columns of GT_RGBA elements. */
  bool weighs_alpha;
  GtAlpha alpha;
} GtSeparablePlan;

/* The most source elements that the taps of one column may span. */
#define GT_MAX_COLUMN_SPAN 512

/* Two kernels fill these tables, which have their memory, in turn. */
typedef struct
{
  bool in_double;
  GtWeightTable forward, transposed;
  int64_t reach; /* from the first sample under an output to beyond the last that it weighs */
} GtTransposePlan;

/* Displacement fields in world space */

/* Replaces each vector u of a dense float64 grid by linear * u + matrix * index. */
typedef struct
{
  bool in_double;
  double *grid;
  int rank;
  int64_t shape[GT_TUNED_RANK];
  double linear[GT_TUNED_RANK][GT_TUNED_RANK];
  double matrix[GT_TUNED_RANK][GT_TUNED_RANK + 1];
} GtFieldPlan;

GT_INLINE int64_t
gt_field_size (const GtFieldPlan *plan)
{
  return plan->shape[0] * plan->shape[1] * (plan->rank > 2 ? plan->shape[2] : 1);
}

#define GT_RESAMPLE_KERNELS(X)                                                                     \
  X (sample, GtSamplePlan)                                                                         \
  X (filter, GtFilterPlan)                                                                         \
  X (sum_line_ends, GtLineEndPlan)                                                                 \
  X (resample_lines, GtSeparablePlan)                                                              \
  X (separable, GtSeparablePlan)                                                                   \
  X (tabulate_forward, GtTransposePlan)                                                            \
  X (tabulate_transposed, GtTransposePlan)                                                         \
  X (weigh_alpha, GtAlphaPlan)                                                                     \
  X (compose_field, GtFieldPlan)
