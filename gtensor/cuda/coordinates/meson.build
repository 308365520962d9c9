cuda_sources += files('groups.cu', 'insert.cu', 'look-up.cu', 'marks.cu', 'points.cu')
cuda_real_sources += files('blend.cu')
