/* Tuned kernels for gradients. */

#include "gtensor/cuda/resample/grad.cuh"

template <int rank, int width, bool lean, int column = 1> struct Grad : GtVisit<rank, width, lean>
{
  static constexpr bool takes_matrices = false;
  static constexpr int blocks = lean ? 5 : GT_REAL_BITS == 32 && width == 2 ? 4 : 2;

  GT_DEVICE_INLINE bool
  point (const GtSamplePlan *plan, const GtTiles *tiles, const GtPoint *point, bool folds)
  {
    return gt_grad_point<width, column> (plan, tiles, point, rank, Grad::order, folds);
  }
};

GtTunedKernel
GT_PER_REAL (gt_choose_grad) (const GtSamplePlan *plan)
{
  if (plan->image_dtype != GT_REAL_DTYPE || plan->value_dtype != GT_REAL_DTYPE
      || (plan->gradient && plan->gradient_dtype != GT_REAL_DTYPE))
    return {};

#if GT_REAL_BITS == 32
#define LEAN_IF(RANK, COLUMN)                                                                      \
  if (plan->rank == RANK && plan->axes[RANK - 1].stride == COLUMN && gt_is_lean (plan, 1)          \
      && !plan->add_to_gradient)                                                                   \
    return gt_tuned_kernel<Grad<RANK, 2, true, COLUMN>> ();
  LEAN_IF (2, 1)
  LEAN_IF (3, 1)
  LEAN_IF (2, 3)
  LEAN_IF (3, 3)
#endif

#define GRAD_IF(RANK, WIDTH)                                                                       \
  if (plan->rank == RANK && plan->width == WIDTH)                                                  \
    return gt_tuned_kernel<Grad<RANK, WIDTH, false>> ();
  GT_COMMON_WINDOW_SHAPES (GRAD_IF)
  GRAD_IF (1, 2)
  return {};
}
