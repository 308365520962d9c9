public_header_dirs += {'ops/resample': files('gtensor-resampler.h', 'gtensor-spline.h')}
api_sources += files(
  'gtensor-resampler-affine.c',
  'gtensor-resampler-grad.c',
  'gtensor-resampler-grid.c',
  'gtensor-resampler-image.c',
  'gtensor-resampler.c',
  'gtensor-spline.c',
  'reorient.c',
)
private_sources += files(
  'aligned.c',
  'alignment.c',
  'grid.c',
  'idle.c',
  'matrices.c',
  'prefilter.c',
  'resize-adjoint.c',
  'sampling.c',
  'separable.c',
  'source.c',
  'sums.c',
  'thin.c',
)
