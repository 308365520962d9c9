subdir('resample')
subdir('compare')
subdir('index')
subdir('coordinates')
