if python.found()
  test(
    'suite',
    python,
    args: ['-m', 'pytest', meson.current_source_dir()],
    env: uninstalled_env,
    timeout: 900,
  )
endif
