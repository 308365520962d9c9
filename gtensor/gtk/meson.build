gtk_headers = files(
  'gtensor-gtk-enums.h',
  'gtensor-gtk-paintable.h',
  'gtensor-gtk-scene.h',
  'gtensor-gtk-slice-view.h',
)
gtk_api_sources = files(
  'gtensor-gtk-paintable.c',
  'gtensor-gtk-scene-sampling.c',
  'gtensor-gtk-scene.c',
  'gtensor-gtk-slice-view.c',
)
gtk_private_sources = files(
  'layer.c',
  'pixels.c',
  'slice-view-drawing.c',
  'slice-view-input.c',
  'space.c',
)
install_headers(gtk_headers, 'gtensor-gtk.h', subdir: header_dir / 'gtk')

gtk_enum_types = gnome.mkenums_simple(
  'gtensor-gtk-enum-types',
  sources: 'gtensor-gtk-enums.h',
  identifier_prefix: 'GtensorGtk',
  symbol_prefix: 'gtensor_gtk',
  install_header: true,
  install_dir: get_option('includedir') / header_dir / 'gtk',
)

libgtensor_gtk = shared_library(
  'gtensor-gtk-1',
  gtk_api_sources + gtk_private_sources + gtk_enum_types,
  dependencies: [gtensor_dep, gtk, cc.find_library('m')],
  link_args: export_arguments,
  link_depends: exports,
  soversion: 0,
  install: true,
  install_rpath: '$ORIGIN',
)

gtensor_gtk_dep = declare_dependency(
  link_with: libgtensor_gtk,
  dependencies: [gtensor_dep, gtk],
  sources: gtk_enum_types[1],
)

gtensor_gtk_gir = gnome.generate_gir(
  libgtensor_gtk,
  sources: gtk_headers + gtk_api_sources + gtk_enum_types,
  namespace: 'GtensorGtk',
  nsversion: '1.0',
  symbol_prefix: 'gtensor_gtk',
  identifier_prefix: 'GtensorGtk',
  header: 'gtensor/gtk/gtensor-gtk.h',
  export_packages: 'gtensor-gtk-1',
  includes: [gtensor_gir[0], 'Gtk-4.0'],
  dependencies: gtensor_dep,
  extra_args: ['--warn-all', '--quiet'],
  fatal_warnings: true,
  install: true,
)

import('pkgconfig').generate(
  libgtensor_gtk,
  name: 'gtensor-gtk-1',
  description: 'GTK 4 widgets that show tensors and volumes',
  requires: [libgtensor, gtk],
  subdirs: 'gtensor-1',
)
