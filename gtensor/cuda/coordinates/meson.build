cuda_sources += files('insert.cu', 'look-up.cu', 'marks.cu', 'points.cu', 'totals.cu')
cuda_real_sources += files('blend.cu')
