gi_docgen = find_program('gi-docgen')

namespaces = {
  'Gtensor-1.0': [gtensor_gir[0], 'Tensors, spline resampling, indexing and coordinate hashing'],
}
if gtk.found()
  namespaces += {'GtensorGtk-1.0': [gtensor_gtk_gir[0], 'GTK 4 widgets that show tensors and volumes']}
endif

foreach name, namespace : namespaces
  config = configure_file(
    input: 'config.toml.in',
    output: name + '.toml',
    configuration: {'VERSION': meson.project_version(), 'DESCRIPTION': namespace[1]},
  )
  custom_target(
    input: namespace[0],
    output: name,
    command: [
      gi_docgen, 'generate', '--quiet', '--fatal-warnings', '--no-namespace-dir',
      '--config', config,
      '--content-dir', meson.current_source_dir(),
      '--add-include-path', meson.project_build_root() / 'gtensor',
      '--output-dir', '@OUTPUT@',
      '@INPUT@',
    ],
    depend_files: 'urlmap.js',
    install: true,
    install_dir: get_option('datadir') / 'doc',
  )
endforeach
