executable('calls', 'measurements/programs/calls.c', dependencies: gtensor_dep)
