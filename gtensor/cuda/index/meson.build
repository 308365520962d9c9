cuda_sources += files('compact.cu', 'move.cu', 'reduce.cu', 'scatter.cu')
