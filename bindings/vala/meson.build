gtensor_vapi = gnome.generate_vapi(
  'gtensor-1',
  sources: gtensor_gir[0],
  packages: 'gio-2.0',
  install: true,
)

if gtk.found()
  gnome.generate_vapi(
    'gtensor-gtk-1',
    sources: gtensor_gtk_gir[0],
    packages: [gtensor_vapi, 'gtk4'],
    gir_dirs: meson.project_build_root() / 'gtensor',
    install: true,
  )
endif
