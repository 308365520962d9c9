# The suite needs pytest and its oracles, which scripts/setup puts in .venv.
venv = find_program(meson.project_source_root() / '.venv/bin/python', required: false)
suite_python = disabler()
foreach candidate : python.found() ? [venv, python] : []
  needs = 'import gi, hypothesis, nibabel, PIL, pytest, scipy, skimage, tifffile, torch'
  if candidate.found() and run_command(candidate, '-c', needs, check: false).returncode() == 0
    suite_python = candidate
  endif
endforeach
if is_disabler(suite_python)
  message('For the whole test suite, run "scripts/setup test" and configure again.')
endif

test(
  'suite',
  suite_python,
  args: ['-m', 'pytest', meson.current_source_dir()],
  env: uninstalled_env,
  timeout: 900,
)

gjs = find_program('gjs', required: false, disabler: true)
test('resample from GJS', gjs, args: ['-m', files('gjs/test-resample.js')], env: uninstalled_env)
test('devices', gtensor_command, args: 'devices', env: uninstalled_env)
