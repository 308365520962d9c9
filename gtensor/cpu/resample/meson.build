private_sources += files('dispatch.c', 'shares.c')
hot_real_sources += files(
  'accumulate.c',
  'elementwise.c',
  'filter.c',
  'gradient.c',
  'linear.c',
  'locate.c',
  'pick.c',
  'push.c',
  'reader.c',
  'sample.c',
  'separable.c',
  'spread.c',
  'strays.c',
  'vote.c',
  'walk.c',
  'weigh.c',
)
