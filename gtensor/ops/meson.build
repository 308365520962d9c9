private_sources += files('fill.c', 'walk.c')

subdir('resample')
subdir('compare')
subdir('index')
subdir('coordinates')
subdir('async')
