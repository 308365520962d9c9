# The second list is compiled once per precision, and the third only for floats. See math/real.h.
cuda_sources = files('copy.cu')
cuda_real_sources = []
cuda_float_sources = []

subdir('resample')
subdir('compare')
subdir('index')
subdir('coordinates')

nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc', required: get_option('cuda'))
if not nvcc.found()
  subdir_done()
endif

toolkit = fs.parent(fs.parent(nvcc.full_path()))
cuda_runtime = declare_dependency(
  compile_args: toolkit == '/usr' ? [] : ['-isystem', toolkit / 'include'],
  dependencies: [
    cc.find_library('cudart_static', dirs: [toolkit / 'lib64', toolkit / 'lib']),
    cc.find_library('stdc++'),
    cc.find_library('rt'),
    cc.find_library('m'),
    dependency('dl'),
    dependency('threads'),
  ],
)

archs = get_option('gpu_archs')
if archs.length() == 0
  query = find_program('__nvcc_device_query', dirs: toolkit / 'bin', required: false)
  local = query.found() ? run_command(query, check: false) : false
  archs = query.found() and local.returncode() == 0 ? local.stdout().strip().split(',') : ['90']
endif

# Meson's own CUDA support tracks no headers and links the shared runtime, hence a generator.
nvcc_arguments = [
  '-c', '@INPUT@', '-o', '@OUTPUT@', '-MD', '-MF', '@DEPFILE@',
  '-I@SOURCE_DIR@',
  '-std=c++17', '-O3', '-Xcompiler', '-fPIC,-fno-strict-aliasing',
  # PTX lets the driver serve GPUs newer than those listed. ccache takes -gencode for -g.
  '--generate-code', 'arch=compute_@0@,code=compute_@0@'.format(archs[-1]),
] + get_option('nvcc_args')
if get_option('werror')
  nvcc_arguments += ['-Werror', 'all-warnings']
endif
foreach arch : archs
  nvcc_arguments += ['--generate-code', f'arch=compute_@arch@,code=sm_@arch@']
endforeach

# Meson does this by itself for C.
ccache = find_program('ccache', required: false)
if ccache.found()
  nvcc_arguments = [nvcc.full_path()] + nvcc_arguments
endif

cuda_inputs = files('backend.c', 'memory.c', 'transfer.c')
foreach bits, sources : {'32': cuda_real_sources + cuda_float_sources, '64': cuda_real_sources + cuda_sources}
  compiler = generator(
    ccache.found() ? ccache : nvcc,
    arguments: nvcc_arguments + f'-DGT_REAL_BITS=@bits@',
    output: '@BASENAME@.f' + bits + '.o',
    depfile: '@BASENAME@.f' + bits + '.d',
  )
  if sources.length() > 0
    cuda_inputs += compiler.process(sources, preserve_path_from: meson.current_source_dir())
  endif
endforeach
