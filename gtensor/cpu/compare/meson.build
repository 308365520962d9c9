private_sources += files('kernels.c')
hot_sources += files('levels.c', 'tests.c')
