private_sources += files('dispatch.c')
hot_real_sources += files(
  'accumulate.c',
  'elementwise.c',
  'filter.c',
  'locate.c',
  'push.c',
  'sample.c',
  'separable.c',
)
