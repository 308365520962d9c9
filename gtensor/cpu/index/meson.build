private_sources += files('kernels.c', 'move.c')
hot_sources += files('compact.c', 'places.c')
