cuda_sources += files('byte-tables.cu', 'bytes.cu', 'dispatch.cu', 'nearest.cu')
cuda_real_sources += files(
  'elementwise.cu',
  'exact-push.cu',
  'filter.cu',
  'grad.cu',
  'pull.cu',
  'push.cu',
  'sample.cu',
  'separable.cu',
  'windows.cu',
)
cuda_float_sources += files('channels.cu', 'pick.cu', 'pixels.cu', 'pooled.cu')
