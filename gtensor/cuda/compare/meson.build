cuda_sources += files('levels.cu', 'summaries.cu', 'tests.cu')
