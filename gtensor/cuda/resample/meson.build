cuda_sources += files('dispatch.cu')
cuda_real_sources += files(
  'elementwise.cu',
  'filter.cu',
  'grad.cu',
  'pull.cu',
  'push.cu',
  'sample.cu',
  'separable.cu',
)
