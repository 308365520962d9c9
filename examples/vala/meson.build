executable(
  'resample',
  'resample.vala',
  # The C that valac writes is not ours to tidy.
  c_args: '-w',
  dependencies: [gtensor_dep, gtensor_vapi],
)
