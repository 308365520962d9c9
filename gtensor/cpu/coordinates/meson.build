private_sources += files('kernels.c')
hot_sources += files(
  'cells.c',
  'insert.c',
  'look-up.c',
  'marks.c',
  'points.c',
  'rows.c',
  'survey.c',
  'totals.c',
)
hot_real_sources += files('blend.c')
