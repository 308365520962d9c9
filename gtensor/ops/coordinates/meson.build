public_header_dirs += {
  'ops/coordinates': files(
    'gtensor-coordinate-map.h',
    'gtensor-hasher.h',
    'gtensor-stencil.h',
    'gtensor-voxelizer.h',
    'gtensor-voxels.h',
  ),
}
api_sources += files(
  'gtensor-coordinate-map-neighbors.c',
  'gtensor-coordinate-map-points.c',
  'gtensor-coordinate-map.c',
  'gtensor-hasher.c',
  'gtensor-stencil.c',
  'gtensor-voxelizer.c',
  'gtensor-voxels.c',
)
private_sources += files('key-set-look-up.c', 'key-set.c', 'points.c', 'rows.c')
