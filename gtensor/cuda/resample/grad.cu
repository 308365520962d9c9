/* Tuned kernels for gradients. */

#include "gtensor/cuda/resample/grad.cuh"

template <int rank, int width, bool lean> struct Grad : GtVisit<rank, width, lean>
{
  static constexpr bool takes_matrices = false;
  static constexpr int blocks = lean ? 5 : GT_REAL_BITS == 32 && width == 2 ? 4 : 2;

  GT_DEVICE_INLINE bool
  point (const GtSamplePlan *plan, const GtTiles *tiles, const GtPoint *point, bool folds)
  {
    return gt_grad_point<width> (plan, tiles, point, rank, Grad::order, folds);
  }
};

GtTunedKernel
GT_PER_REAL (gt_choose_grad) (const GtSamplePlan *plan)
{
  if (plan->image_dtype != GT_REAL_DTYPE || plan->value_dtype != GT_REAL_DTYPE
      || (plan->gradient && plan->gradient_dtype != GT_REAL_DTYPE))
    return {};

#if GT_REAL_BITS == 32
  if (plan->rank > 1 && gt_is_lean (plan, 1) && plan->axes[plan->rank - 1].stride == 1
      && !plan->add_to_gradient)
    return plan->rank == 2 ? gt_tuned_kernel<Grad<2, 2, true>> ()
                           : gt_tuned_kernel<Grad<3, 2, true>> ();
#endif

#define GRAD_IF(RANK, WIDTH)                                                                       \
  if (plan->rank == RANK && plan->width == WIDTH)                                                  \
    return gt_tuned_kernel<Grad<RANK, WIDTH, false>> ();
  GT_COMMON_WINDOW_SHAPES (GRAD_IF)
  GRAD_IF (1, 2)
  return {};
}
