private_sources += files('kernels.c')
hot_sources += files('insert.c', 'look-up.c', 'marks.c', 'points.c', 'rows.c', 'totals.c')
hot_real_sources += files('blend.c')
