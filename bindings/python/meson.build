subdir('gtensor')

python.install_sources('overrides/Gtensor.py', subdir: 'gi/overrides')
