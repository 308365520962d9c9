project(
  'gtensor',
  'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0.0',
  default_options: ['c_std=gnu11', 'buildtype=release', 'warning_level=2'],
)

fs = import('fs')
gnome = import('gnome')
cc = meson.get_compiler('c')

add_project_arguments(
  '-D_GNU_SOURCE',
  '-DG_LOG_DOMAIN="Gtensor"',
  '-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_74',
  '-DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_74',
  # Kernels read the same memory as elements, words and vectors.
  '-fno-strict-aliasing',
  '-fno-math-errno',
  '-fno-trapping-math',
  '-fno-semantic-interposition',
  '-Wno-unused-parameter',
  # gt_fail() is an expression that is also used as a statement.
  '-Wno-unused-value',
  '-Wshadow',
  '-Wmissing-prototypes',
  '-Wvla',
  language: 'c',
)

# Names all that is missing, before a bare "not found" stops at the first.
missing = []
foreach module, need : {
  'gio-2.0': ['libglib2.0-dev', true],
  'gobject-introspection-1.0': ['gobject-introspection libgirepository1.0-dev', true],
  'libisal': ['libisal-dev', true],
  'libpng': ['libpng-dev', get_option('png').enabled()],
  'libjpeg': ['libjpeg-dev', get_option('jpeg').enabled()],
  'libtiff-4': ['libtiff-dev', get_option('tiff').enabled()],
}
  if need[1] and not dependency(module, required: false).found()
    missing += need[0]
  endif
endforeach
if get_option('nifti').enabled() and not cc.has_header('nifti/nifti2.h')
  missing += 'libnifti2-dev'
endif
if missing.length() > 0
  error('System libraries are missing. On Debian or Ubuntu: apt install pkg-config', ' '.join(missing))
endif

# Clang warns of the SIMD loops that it leaves scalar, and of the `&` that keeps branches out of them.
add_project_arguments(
  cc.get_supported_arguments('-Wno-pass-failed', '-Wno-bitwise-instead-of-logical'),
  language: 'c',
)

root_include = include_directories('.')
gio = dependency('gio-2.0', version: '>= 2.74')
python = import('python').find_installation(
  get_option('python_interpreter'),
  required: get_option('python'),
  pure: false,
)

# A wheel keeps everything inside the Python package.
in_wheel = get_option('wheel')
library_dir = in_wheel ? python.get_install_dir() / 'gtensor' / 'lib' : get_option('libdir')
gtk = dependency('gtk4', version: '>= 4.8', required: get_option('gtk').require(not in_wheel))
has_vala = add_languages('vala', native: false, required: get_option('vala').require(not in_wheel))

# The environment in which programs find what was built here.
uninstalled_env = environment({'G_DEBUG': 'fatal-criticals'})
foreach folder : ['gtensor', 'gtensor' / 'gtk']
  uninstalled_env.prepend('GI_TYPELIB_PATH', meson.project_build_root() / folder)
  uninstalled_env.prepend('LD_LIBRARY_PATH', meson.project_build_root() / folder)
endforeach
uninstalled_env.prepend('PYTHONPATH', meson.project_build_root() / 'bindings' / 'python')
uninstalled_env.set('GTENSOR_BUILD_DIR', meson.project_build_root())
meson.add_devenv(uninstalled_env)

subdir('gtensor')
subdir('gtensor/cli')
if python.found()
  subdir('bindings/python')
endif
if gtk.found()
  subdir('gtensor/gtk')
endif
if has_vala
  subdir('bindings/vala')
  subdir('examples/vala')
endif
if get_option('reference')
  subdir('docs/reference')
endif
if not in_wheel
  subdir('benchmarks')
  subdir('bindings/gjs')
  subdir('examples')
  subdir('tests')
endif

summary(
  {'CUDA': nvcc.found(), 'GTK': gtk.found(), 'Python': python.found(), 'Vala': has_vala},
  bool_yn: true,
)
