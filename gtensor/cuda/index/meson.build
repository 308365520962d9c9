cuda_sources += files('compact.cu', 'move.cu', 'reduce.cu', 'regions.cu', 'scatter.cu')
