cli_sources = files(
  'arguments.c',
  'devices.c',
  'info.c',
  'main.c',
  'matrix.c',
  'progress.c',
  'resample.c',
  'threshold.c',
  'voxelize.c',
)

# In a wheel the program sits beside the library, and a script on the PATH finds it.
gtensor_command = executable(
  'gtensor',
  cli_sources,
  dependencies: [gtensor_dep, dependency('threads'), cc.find_library('m')],
  install: true,
  install_dir: in_wheel ? library_dir : get_option('bindir'),
  install_rpath: in_wheel ? '$ORIGIN' : get_option('prefix') / library_dir,
)

if in_wheel
  install_data(
    'launcher.py',
    rename: 'gtensor',
    install_dir: get_option('bindir'),
    install_mode: 'rwxr-xr-x',
  )
else
  install_man('gtensor.1')
endif
