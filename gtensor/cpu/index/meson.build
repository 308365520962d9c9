private_sources += files('kernels.c', 'move.c', 'regions.c')
hot_sources += files('compact.c', 'places.c')
