cuda_sources += files('byte-tables.cu', 'bytes.cu', 'dispatch.cu')
cuda_real_sources += files(
  'elementwise.cu',
  'exact-push.cu',
  'filter.cu',
  'grad.cu',
  'pull.cu',
  'push.cu',
  'sample.cu',
  'separable.cu',
)
cuda_float_sources += files('pick.cu', 'pooled.cu')
