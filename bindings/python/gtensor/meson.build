python_sources = files(
  '__init__.py',
  '_chunked.py',
  '_compare.py',
  '_coordinates.py',
  '_device.py',
  '_errors.py',
  '_exchange.pyi',
  '_files.py',
  '_image.py',
  '_index.py',
  '_library.py',
  '_ndimage.py',
  '_operator.py',
  '_resample.py',
  '_splines.py',
  '_system.py',
  '_tensor.py',
  '_torch_autograd.py',
  '_torch_calls.py',
  '_voxels.py',
  '_windows.py',
  'dask.py',
  'ndimage.py',
  'py.typed',
  'torch.py',
)
python.install_sources(python_sources, subdir: 'gtensor')

# The build folder gets a whole package, so that tests need no installation.
foreach source : python_sources
  fs.copyfile(source)
endforeach

python_headers = python.dependency(required: false)
if not python_headers.found()
  error('Python.h is missing. On Debian or Ubuntu: apt install python3-dev')
endif

shared_module(
  '_exchange',
  'exchange.c',
  'interrupt.c',
  gnu_symbol_visibility: 'hidden',
  name_prefix: '',
  name_suffix: 'abi3.so',
  c_args: '-DPy_LIMITED_API=0x030b0000',
  dependencies: [gtensor_dep, python_headers],
  install: true,
  install_dir: python.get_install_dir() / 'gtensor',
  install_rpath: in_wheel ? '$ORIGIN/lib' : get_option('prefix') / library_dir,
)
