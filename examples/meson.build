executable('rotate', 'rotate.c', dependencies: [gtensor_dep, cc.find_library('m')])
