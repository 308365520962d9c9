private_sources += files('walk.c')

subdir('resample')
subdir('compare')
subdir('index')
subdir('coordinates')
subdir('async')
