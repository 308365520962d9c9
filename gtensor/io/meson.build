public_header_dirs += {'io': files('gtensor-files.h', 'gtensor-point-cloud.h')}
api_sources += files('gtensor-files.c', 'gtensor-point-cloud.c')
private_sources += files('deflate.c', 'host.c', 'npy.c', 'paths.c', 'picture.c', 'reader.c', 'writer.c')
private_sources += files('ply-binary.c', 'ply-header.c', 'ply-load.c', 'ply-save.c', 'ply-text.c')
private_dependencies += dependency('libisal')

# nifti_clib has no pkg-config file, and its headers include each other by their bare names.
nifti = cc.find_library('nifti2', has_headers: 'nifti/nifti2.h', required: get_option('nifti'))
if nifti.found()
  foreach prefix : ['/usr', '/usr/local', get_option('prefix')]
    if fs.is_dir(prefix / 'include/nifti')
      private_arguments += '-isystem' + prefix / 'include/nifti'
    endif
  endforeach
endif

optional_formats = {
  'NIFTI': [nifti, files('nifti-geometry.c', 'nifti-header.c', 'nifti.c')],
  'PNG': [dependency('libpng', version: '>= 1.6.32', required: get_option('png')), files('png.c')],
  'JPEG': [dependency('libjpeg', version: '>= 2.0', required: get_option('jpeg')), files('jpeg.c')],
  'TIFF': [
    dependency('libtiff-4', version: '>= 4.5', required: get_option('tiff')),
    files('tiff-axes.c', 'tiff-file.c', 'tiff-load.c', 'tiff-page.c', 'tiff-save.c'),
  ],
}
foreach name, format : optional_formats
  if format[0].found()
    private_dependencies += format[0]
    private_sources += format[1]
    private_arguments += f'-DGT_HAVE_@name@'
  endif
  summary(name, format[0].found(), bool_yn: true, section: 'File formats')
endforeach
