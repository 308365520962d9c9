private_sources += files('batches.c', 'kernels.c', 'move.c', 'regions.c')
hot_sources += files('compact.c', 'places.c')
