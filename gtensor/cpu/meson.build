private_sources += files('backend.c', 'bits.c', 'copy.c', 'isa.c', 'memory.c', 'parallel.c')

# Compiled once per instruction set; the second list also once per precision. See isa.h.
hot_sources = files('blocks.c', 'flags.c', 'walker.c')
hot_real_sources = files('runs.c')

subdir('resample')
subdir('compare')
subdir('index')
subdir('coordinates')

instruction_sets = {'baseline': []}
if host_machine.cpu_family() == 'x86_64'
  instruction_sets += {
    'avx2': ['-march=x86-64-v3', '-mprfchw'],
    'avx512': ['-march=x86-64-v4', '-mprfchw', '-mprefer-vector-width=512'],
  }
endif

isa_choice = []
if get_option('isa') != 'all' or instruction_sets.keys().length() == 1
  only = get_option('isa') == 'all' ? 'baseline' : get_option('isa')
  instruction_sets = {only: instruction_sets[only]}
  isa_choice = [f'-DGT_ONLY_ISA=@only@']
endif
private_arguments += isa_choice

# Threading jumps turns a clamp before a conversion into masks, which triples its cost.
hot_arguments = ['-fopenmp-simd', '-falign-loops=32'] + isa_choice
hot_arguments += cc.get_supported_arguments('-Wno-psabi', '-fno-thread-jumps')

hot_libraries = []
foreach isa, isa_arguments : instruction_sets
  foreach bits, sources : {'32': hot_real_sources, '64': hot_real_sources + hot_sources}
    hot_libraries += static_library(
      f'hot-@isa@-f@bits@',
      sources,
      include_directories: root_include,
      c_args: isa_arguments + hot_arguments + [f'-DGT_ISA_SUFFIX=@isa@', f'-DGT_REAL_BITS=@bits@'],
      pic: true,
    )
  endforeach
endforeach
