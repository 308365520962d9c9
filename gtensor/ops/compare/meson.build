public_header_dirs += {'ops/compare': files('gtensor-comparator.h', 'gtensor-levels.h')}
api_sources += files('gtensor-comparator.c', 'gtensor-levels.c')
private_sources += files('scalars.c')
