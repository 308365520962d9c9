cuda_sources += files('levels.cu', 'tests.cu')
