public_header_dirs += {'ops/index': files('gtensor-indexer.h')}
api_sources += files('gtensor-indexer.c', 'gtensor-nonzero.c')
private_sources += files('compaction.c', 'places.c', 'selection.c', 'transfer.c')
