public_header_dirs += {'io': files('gtensor-files.h')}
api_sources += files('gtensor-files.c')
private_sources += files('deflate.c', 'host.c', 'npy.c', 'paths.c', 'picture.c', 'reader.c', 'writer.c')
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
}
foreach name, format : optional_formats
  if format[0].found()
    private_dependencies += format[0]
    private_sources += format[1]
    private_arguments += f'-DGT_HAVE_@name@'
  endif
  summary(name, format[0].found(), bool_yn: true, section: 'File formats')
endforeach
