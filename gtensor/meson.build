# The folders below add to these lists.

core_headers = files(
  'gtensor-buffer.h',
  'gtensor-device.h',
  'gtensor-dtype.h',
  'gtensor-enums.h',
  'gtensor-error.h',
  'gtensor-image.h',
  'gtensor-operator.h',
  'gtensor-tensor.h',
)
public_header_dirs = {'.': core_headers}

# Sources that document public API, and the others.
api_sources = files(
  'gtensor-buffer.c',
  'gtensor-device.c',
  'gtensor-dtype.c',
  'gtensor-error.c',
  'gtensor-image.c',
  'gtensor-operator.c',
  'gtensor-tensor-contents.c',
  'gtensor-tensor-views.c',
  'gtensor-tensor.c',
)
private_sources = files(
  'gtensor-backend.c',
  'gtensor-debug.c',
  'gtensor-dlpack.c',
  'gtensor-job-copy.c',
  'gtensor-job.c',
  'gtensor-view.c',
)
private_dependencies = [
  dependency('gmodule-no-export-2.0'),
  dependency('openmp'),
  dependency('threads'),
  dependency('dl'),
  cc.find_library('m'),
]
private_arguments = []

subdir('ops')
subdir('io')
subdir('cpu')
subdir('cuda')

header_dir = 'gtensor-1' / 'gtensor'
public_headers = []
includes = ['#include <gtensor/gtensor-dlpack.h>', '#include <gtensor/gtensor-enum-types.h>']
foreach folder, headers : public_header_dirs
  public_headers += headers
  foreach header : headers
    path = folder == '.' ? fs.name(header) : folder / fs.name(header)
    includes += f'#include <gtensor/@path@>'
  endforeach
  if not in_wheel and headers.length() > 0
    install_headers(headers, subdir: header_dir / folder)
  endif
endforeach

configure_file(
  input: 'gtensor.h.in',
  output: 'gtensor.h',
  configuration: {'VERSION': meson.project_version(), 'INCLUDES': '\n'.join(includes)},
  install: not in_wheel,
  install_dir: get_option('includedir') / header_dir,
)

enum_types = gnome.mkenums_simple(
  'gtensor-enum-types',
  sources: public_headers,
  install_header: not in_wheel,
  install_dir: get_option('includedir') / header_dir,
)

exports = files('exports.map')
export_arguments = [
  '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
  '-Wl,-Bsymbolic-functions',
]

libgtensor = shared_library(
  'gtensor-1',
  api_sources + private_sources + enum_types,
  # The generated enum types include each header by its bare name.
  include_directories: [root_include, include_directories(public_header_dirs.keys())],
  c_args: private_arguments,
  dependencies: [gio] + private_dependencies,
  link_whole: hot_libraries,
  link_args: export_arguments + '-Wl,-z,nodelete',
  link_depends: exports,
  # A wheel cannot hold the links that go with a version.
  kwargs: in_wheel ? {} : {'soversion': 0},
  install: true,
  install_dir: library_dir,
)

gtensor_dep = declare_dependency(
  link_with: libgtensor,
  include_directories: root_include,
  dependencies: gio,
  sources: enum_types[1],
)

# The core looks for backend modules in its own folder.
if nvcc.found()
  shared_module(
    'gtensor-1-cuda',
    cuda_inputs,
    dependencies: [gtensor_dep, cuda_runtime],
    link_args: export_arguments,
    link_depends: exports,
    install: true,
    install_dir: library_dir,
    install_rpath: '$ORIGIN',
  )
endif

gtensor_gir = gnome.generate_gir(
  libgtensor,
  sources: public_headers + api_sources + enum_types,
  namespace: 'Gtensor',
  nsversion: '1.0',
  symbol_prefix: 'gtensor',
  identifier_prefix: 'Gtensor',
  header: 'gtensor/gtensor.h',
  export_packages: 'gtensor-1',
  includes: 'Gio-2.0',
  include_directories: root_include,
  extra_args: ['--warn-all', '--quiet'],
  fatal_warnings: true,
  install: true,
  install_gir: not in_wheel,
  install_dir_typelib: library_dir / 'girepository-1.0',
)

if not in_wheel
  install_headers('gtensor-dlpack.h', subdir: header_dir)
  import('pkgconfig').generate(
    libgtensor,
    name: 'gtensor-1',
    description: 'Tensors, spline resampling and coordinate hashing on CPUs and GPUs',
    requires: gio,
    subdirs: 'gtensor-1',
  )
endif
