private_sources += custom_target(
  input: api_sources + files('../../io/gtensor-files.c', '../../io/gtensor-point-cloud.c'),
  output: 'gtensor-methods.c',
  command: [find_program('list-methods.py'), '@INPUT@'],
  capture: true,
)
public_header_dirs += {'ops/async': files('gtensor-call.h')}
api_sources += files('gtensor-call-arguments.c', 'gtensor-call.c')
